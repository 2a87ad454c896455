"""The last step of write, audit, publish."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread
from uuid import uuid4

from pipelines.core.errors import CloseoutError
from pipelines.core.times import utc_now
from pipelines.warehouse.atomic_files import atomic_write
from pipelines.warehouse.building import Builds
from pipelines.warehouse.connection import (
    Connection,
    drop_all_but,
    identifier,
    literal,
    scalar,
    table_names,
    transaction,
)
from pipelines.warehouse.tables import Part, Table


def publish(connection: Connection, part: Part, target: Path, builds: Builds) -> list[str]:
    """Copy the part's build file, rename the copy into place, and list the published tables."""
    if reasons := list(_reasons_not_to_publish(part, builds)):
        more = f" (and {len(reasons) - 3} more)" if len(reasons) > 3 else ""
        raise CloseoutError(
            f"Not published: {'; '.join(reasons[:3])}{more}. Materialise the whole graph."
        )
    names = [table.name for table in part.tables if table.is_published]
    target.parent.mkdir(parents=True, exist_ok=True)
    with _deleted_in_background(target), atomic_write(target) as draft:
        _copy_build_file(connection, draft)
        _keep_only(connection, part, names, draft)
    for table in part.built_tables:
        builds[table.name].is_published = True
    return names


def _reasons_not_to_publish(part: Part, builds: Builds) -> Iterator[str]:
    """Yield a reason for each table that is stale or has not passed its blocking checks."""
    for table in part.tables:
        if (build := builds.get(table.name)) is None:
            yield f"{table.name} has not been built"
            continue
        for name in table.depends_on:
            if name not in builds or build.inputs.get(name) != builds[name].id:
                yield f"{table.name} is older than its input {name}"
        for check in table.checks:
            if check.is_blocking and check.name not in build.passed_checks:
                yield f"{table.name} has not passed its check {check.name}"


@contextmanager
def _deleted_in_background(path: Path) -> Iterator[None]:
    """Hold a file open while it is replaced, so that a thread does the slow work of freeing it."""
    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(path.open("rb"))
        yield
        Thread(target=held.pop_all().close).start()


def _copy_build_file(connection: Connection, draft: Path) -> None:
    query = "select path from duckdb_databases() where database_name = current_database()"
    connection.execute("checkpoint")
    shutil.copyfile(scalar(connection, query), draft)


def _views_to_keep(part: Part, tables: set[str]) -> set[str]:
    """Name the published SQL models that are views, and the views that those read."""
    kept: list[Table] = []
    for model in reversed(part.built_tables):
        is_read = model.is_published or any(model.name in view.depends_on for view in kept)
        if model.sql and is_read and model.name not in tables:
            kept.append(model)
    return {view.name for view in kept}


def _keep_only(connection: Connection, part: Part, names: list[str], draft: Path) -> None:
    """Drop the unpublished tables and views from the copy, and add `snapshot_info`."""
    tables = table_names(connection)
    kept = tables.intersection(names) | _views_to_keep(part, tables)
    connection.execute(f"attach {literal(draft)} as draft")
    try:
        with transaction(connection):
            drop_all_but(connection, "draft", kept)
            # Any other view may read the warehouse, so it is published as its rows.
            for name in map(identifier, set(names) - kept):
                connection.execute(f"create table draft.{name} as from {name}")
            connection.execute(
                "create table draft.snapshot_info as"
                " select ? as snapshot_id, version as format_version, ? as published_at"
                " from warehouse.warehouse_format",
                [uuid4().hex, utc_now()],
            )
        connection.execute("checkpoint draft")
    finally:
        connection.execute("detach draft")
