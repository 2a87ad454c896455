"""Parse a query to find the tables and columns that it reads."""

from collections.abc import Iterable, Mapping
from functools import cache

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer.scope import traverse_scope

from pipelines.warehouse.tables import Lineage


@cache
def _parse(sql: str) -> exp.Expr:
    # A comment after the closing semicolon parses as a second statement.
    parsed = sqlglot.parse_one(sql, dialect="duckdb")
    return parsed.expressions[0] if isinstance(parsed, exp.Block) else parsed


@cache
def tables_in(sql: str) -> tuple[str, ...]:
    """Return the sorted names of the tables that the SQL text reads."""
    return tables_read(_parse(sql))


def tables_read(query: exp.Expr) -> tuple[str, ...]:
    """Return the sorted names of the tables that a parsed query reads, without its CTEs."""
    names = {
        source.name.lower()
        for scope in traverse_scope(query)
        for source in scope.sources.values()
        if isinstance(source, exp.Table) and source.name
    }
    return tuple(sorted(names))


def column_lineage(sql: str, inputs: Mapping[str, Iterable[str]]) -> Lineage:
    """Map each output column to its source columns. ``inputs`` has each input table's columns."""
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
