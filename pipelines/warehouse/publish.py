"""The last step of write, audit, publish."""

from pathlib import Path
from uuid import uuid4

from pipelines.errors import CloseoutError
from pipelines.times import utc_now
from pipelines.warehouse.builds import reasons_not_to_publish
from pipelines.warehouse.connection import Connection, identifier, literal, transaction
from pipelines.warehouse.drafts import drafted
from pipelines.warehouse.format import format_version
from pipelines.warehouse.tables import Part


def publish(connection: Connection, part: Part, target: Path) -> list[str]:
    """Copy the part's published tables to a new file, rename it into place, and name them."""
    if reasons := reasons_not_to_publish(connection, part):
        more = f" (and {len(reasons) - 3} more)" if len(reasons) > 3 else ""
        raise CloseoutError(
            f"Not published: {'; '.join(reasons[:3])}{more}. Materialise the whole graph."
        )
    names = [table.name for table in part.tables if table.is_published]
    target.parent.mkdir(parents=True, exist_ok=True)
    with drafted(target) as draft:
        _write(connection, names, draft)
    return names


def _write(connection: Connection, names: list[str], draft: Path) -> None:
    connection.execute(f"attach {literal(draft)} as draft")
    try:
        with transaction(connection):
            for name in map(identifier, names):
                connection.execute(f"create table draft.{name} as select * from {name}")
            connection.execute(
                "create table draft.snapshot_info as"
                " select ? as snapshot_id, ? as format_version, ? as published_at",
                [uuid4().hex, format_version(), utc_now()],
            )
        connection.execute("checkpoint draft")
    finally:
        connection.execute("detach draft")
