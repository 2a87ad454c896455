"""Turn a ``.sql`` file and the YAML beside it into a table with dependencies and lineage."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from pipelines.models.catalog import (
    Entry,
    Vocabularies,
    declared_checks,
    documented_table,
    read_entry,
)
from pipelines.models.compiler import compile_sql
from pipelines.models.sql_files import built_in_text
from pipelines.warehouse.connection import Connection, has_rows, identifier, scalar
from pipelines.warehouse.incremental import incremental
from pipelines.warehouse.tables import Lineage, Table, Written


def with_sql_models(
    tables: Iterable[Table],
    folders: Mapping[Path, str],
    vocabularies: Vocabularies,
    parameters: Mapping[str, object] | None = None,
) -> tuple[Table, ...]:
    """Return ``tables`` plus the models in ``folders``, which maps a folder to its asset group."""
    known = {table.name: table for table in tables}
    for folder, group in folders.items():
        for path in sorted(folder.glob("*.sql")):
            entry = read_entry(path.with_suffix(".yml"))
            model = sql_model(path.stem, path, entry, group, vocabularies, known, parameters)
            if entry.materialized == "incremental":
                model = incremental(model, partial(_insert_changed_runs, model.name, path, entry))
            known[model.name] = model
    return tuple(known.values())


def sql_model(
    name: str,
    path: Path,
    entry: Entry,
    group: str,
    vocabularies: Vocabularies,
    known: Mapping[str, Table],
    parameters: Mapping[str, object] | None = None,
    *,
    is_users: bool = False,
) -> Table:
    """Compile one SQL file into a ``Table`` that can be built and checked."""
    text = path.read_text(encoding="utf-8-sig") if is_users else built_in_text(path)
    query = compile_sql(text, is_users=is_users)
    sql, bound = query.sql, query.bind(parameters or {})
    inputs = tuple(sorted(query.tables))
    if is_users:  # Only a user's model may name a table without `ref()`.
        from pipelines.models.lineage import tables_in

        inputs = tables_in(sql)

    def lineage() -> Lineage:
        from pipelines.models.lineage import column_lineage  # The parser is slow to load.

        return column_lineage(sql, {n: [c.name for c in known[n].columns] for n in inputs})

    def build(connection: Connection, _clock: datetime) -> Written | None:
        create = f"create or replace {entry.materialized} {identifier(name)} as"
        if _may_have_rows(connection, entry):
            is_empty = scalar(connection, f"{create}\n{sql}", bound) == 0  # A view has no count.
            return "no rows" if is_empty else None
        if entry.materialized == "view":
            nulls = ", ".join(f"null::{c.type} as {identifier(c.name)}" for c in table.columns)
            connection.execute(f"{create} select {nulls} where false")
        else:
            connection.execute(f"create or replace table {table.definition}")
        return "no rows"

    table = documented_table(name, entry, group, "sql")
    return replace(
        table,
        checks=declared_checks(name, entry, vocabularies),
        depends_on=inputs,
        build=build,
        lineage=lineage,
        sql=sql,
    )


def _insert_changed_runs(
    name: str, path: Path, entry: Entry, connection: Connection, runs: str
) -> None:
    if _may_have_rows(connection, entry):
        sql = compile_sql(built_in_text(path), is_run_to_build=runs).sql
        connection.execute(f"insert into {identifier(name)} from (\n{sql}\n) where {runs}")


def _may_have_rows(connection: Connection, entry: Entry) -> bool:
    """Return False if every ``rows_from`` table is empty."""
    return not entry.rows_from or any(has_rows(connection, table) for table in entry.rows_from)
