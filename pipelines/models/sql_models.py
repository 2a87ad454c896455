"""A ``.sql`` file and the YAML beside it, as a table with its dependencies and lineage."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer.scope import traverse_scope

from pipelines.models.catalog import (
    Entry,
    Vocabularies,
    declared_checks,
    documented_table,
    read_entry,
)
from pipelines.models.compiler import compile_sql
from pipelines.warehouse.connection import Connection, identifier
from pipelines.warehouse.incremental import incremental
from pipelines.warehouse.tables import Lineage, Table


def with_sql_models(
    tables: Iterable[Table],
    folders: Mapping[Path, str],
    vocabularies: Vocabularies,
    parameters: Mapping[str, object] | None = None,
) -> tuple[Table, ...]:
    """The given tables, and the models of each folder in the asset group it is mapped to."""
    known = {table.name: table for table in tables}
    for folder, group in folders.items():
        for path in sorted(folder.glob("*.sql")):
            entry = read_entry(path.with_suffix(".yml"))
            model = sql_model(path.stem, path, entry, group, vocabularies, known, parameters)
            if entry.materialized == "incremental":
                model = incremental(model, partial(_insert, model.name, path))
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
    query = compile_sql(path.read_text(encoding="utf-8-sig"), is_users=is_users)
    sql, bound = query.sql, query.bind(parameters or {})
    inputs = tables_in(sql)
    return replace(
        documented_table(name, entry, group, "sql"),
        checks=declared_checks(name, entry, vocabularies),
        depends_on=inputs,
        build=partial(_build, name, entry.materialized, sql, bound),
        lineage=lambda: column_lineage(
            sql, {n: [c.name for c in known[n].columns] for n in inputs}
        ),
        sql=sql,
    )


@cache
def _parse(sql: str) -> exp.Expr:
    # A comment after the closing semicolon parses as a second statement.
    parsed = sqlglot.parse_one(sql, dialect="duckdb")
    return parsed.expressions[0] if isinstance(parsed, exp.Block) else parsed


@cache
def tables_in(sql: str) -> tuple[str, ...]:
    return tables_read(_parse(sql))


def tables_read(query: exp.Expr) -> tuple[str, ...]:
    names = {
        source.name.lower()
        for scope in traverse_scope(query)
        for source in scope.sources.values()
        if isinstance(source, exp.Table) and source.name
    }
    return tuple(sorted(names))


def _build(
    name: str,
    kind: str,
    sql: str,
    bound: Mapping[str, object],
    connection: Connection,
    _clock: datetime,
) -> None:
    connection.execute(f"create or replace {kind} {identifier(name)} as\n{sql}", bound)


def _insert(name: str, path: Path, connection: Connection, runs: str) -> None:
    sql = compile_sql(path.read_text(encoding="utf-8"), is_run_to_build=runs).sql
    connection.execute(f"insert into {identifier(name)} from (\n{sql}\n) where {runs}")


def column_lineage(sql: str, inputs: Mapping[str, Iterable[str]]) -> Lineage:
    """``inputs`` are the columns of the tables that the query reads."""
    return _lineage(sql, tuple((name, tuple(columns)) for name, columns in inputs.items()))


@cache
def _lineage(sql: str, inputs: tuple[tuple[str, tuple[str, ...]], ...]) -> Lineage:
    query = _parse(sql)
    schema: dict[str, object] = {n: dict.fromkeys(columns, "unknown") for n, columns in inputs}
    return {
        column: sorted(
            {
                (leaf.source.name, leaf.name.rpartition(".")[2].strip('"'))
                for leaf in node.walk()
                if isinstance(leaf.source, exp.Table) and leaf.source.name in schema
            }
        )
        for column, node in lineage(
            None, query, schema=schema, dialect="duckdb", trim_selects=False
        ).items()
    }
