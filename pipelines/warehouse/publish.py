"""The last step of write, audit, publish."""

import shutil
from pathlib import Path
from uuid import uuid4

from pipelines.core.errors import CloseoutError
from pipelines.core.times import utc_now
from pipelines.warehouse.builds import reasons_not_to_publish, record_publish
from pipelines.warehouse.connection import (
    Connection,
    drop_all_but,
    identifier,
    literal,
    scalar,
    table_names,
    transaction,
)
from pipelines.warehouse.drafts import drafted
from pipelines.warehouse.tables import Part, Table


def publish(connection: Connection, part: Part, target: Path) -> list[str]:
    """Make a snapshot of the part's build file, rename it into place, and name its tables."""
    if reasons := reasons_not_to_publish(connection, part):
        more = f" (and {len(reasons) - 3} more)" if len(reasons) > 3 else ""
        raise CloseoutError(
            f"Not published: {'; '.join(reasons[:3])}{more}. Materialise the whole graph."
        )
    names = [table.name for table in part.tables if table.is_published]
    target.parent.mkdir(parents=True, exist_ok=True)
    with drafted(target) as draft:
        _copy_build_file(connection, draft)
        _keep_only(connection, names, _views_to_keep(connection, part), draft)
    record_publish(connection)
    return names


def _copy_build_file(connection: Connection, draft: Path) -> None:
    query = "select path from duckdb_databases() where database_name = current_database()"
    connection.execute("checkpoint")
    shutil.copyfile(scalar(connection, query), draft)


def _views_to_keep(connection: Connection, part: Part) -> list[Table]:
    """The published SQL models that are views, each after the views that it reads."""
    tables, kept = table_names(connection), list[Table]()
    for model in reversed(part.built_tables):
        is_read = model.is_published or any(model.name in view.depends_on for view in kept)
        if model.sql and is_read and model.name not in tables:
            kept.insert(0, model)
    return kept


def _keep_only(connection: Connection, names: list[str], views: list[Table], draft: Path) -> None:
    connection.execute(f"attach {literal(draft)} as draft")
    try:
        with transaction(connection):
            drop_all_but(connection, "draft", names)
            # Any other view may read the warehouse, so it is published as its rows.
            for name in map(identifier, set(names) - {view.name for view in views}):
                connection.execute(f"create table if not exists draft.{name} as from {name}")
            for view in views:
                connection.execute(f"create view draft.{identifier(view.name)} as {view.sql}")
            connection.execute(
                "create table draft.snapshot_info as"
                " select ? as snapshot_id, version as format_version, ? as published_at"
                " from warehouse.warehouse_format",
                [uuid4().hex, utc_now()],
            )
        connection.execute("checkpoint draft")
    finally:
        connection.execute("detach draft")
