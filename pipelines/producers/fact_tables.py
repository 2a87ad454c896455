"""Derive a raw table from each kind of fact, and convert facts to its rows."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import polars as pl
import pyarrow as pa
from msgspec import Struct, inspect, structs

from pipelines.ingest.tables import ARRIVAL_COLUMNS, EventTable
from pipelines.ingest.tidying import tidy_texts
from pipelines.producers.bills.copies import BillDay
from pipelines.producers.facts import (
    Call,
    Close,
    DroppedLogs,
    Fact,
    Listing,
    PullRequest,
    PushedValues,
    Span,
)
from pipelines.warehouse.tables import Column, Table

_LOWER_CASED = ("agent", "default_agent", "service", "repository", "surface")
_ARROW_TYPES = {
    "varchar": pa.string(),
    "bigint": pa.int64(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "timestamp": pa.timestamp("ms"),
}
_SQL_TYPES: dict[type, str] = {
    inspect.StrType: "varchar",
    inspect.LiteralType: "varchar",
    inspect.IntType: "bigint",
    inspect.FloatType: "double",
    inspect.BoolType: "boolean",
}


def _sql_type(kind: Any) -> str:
    """Return the DuckDB type for a msgspec type."""
    match kind:
        case inspect.Metadata(extra_json_schema={"title": "time"}):
            return "timestamp"
        case inspect.Metadata():
            return _sql_type(kind.type)
        case inspect.UnionType():
            return _sql_type(kind.types[0])
        case inspect.VarTupleType():
            return f"{_sql_type(kind.item_type)}[]"
        case inspect.NamedTupleType():
            return f"struct({', '.join(f'{f.name} {_sql_type(f.type)}' for f in kind.fields)})"
    return _SQL_TYPES[kind.__class__]


@cache
def arrow_type(sql_type: str) -> pa.DataType:
    """Return the Arrow type for a DuckDB type."""
    if sql_type.endswith("[]"):
        return pa.list_(arrow_type(sql_type.removesuffix("[]")))
    if not sql_type.startswith("struct("):
        return _ARROW_TYPES[sql_type]
    fields: list[str] = []
    for part in sql_type.removeprefix("struct(").removesuffix(")").split(", "):
        is_in_inner_struct = fields and fields[-1].count("(") > fields[-1].count(")")
        fields.append(f"{fields.pop()}, {part}" if is_in_inner_struct else part)
    named = (field.split(maxsplit=1) for field in fields)
    return pa.struct({name: arrow_type(field_type) for name, field_type in named})


def arrow_rows(rows: Sequence[tuple[Any, ...]], row_type: pa.DataType) -> pa.RecordBatch:
    return pa.RecordBatch.from_struct_array(pa.array(rows, row_type))


@cache
def columns_of(kind: type[Struct]) -> tuple[Column, ...]:
    return tuple(
        Column(
            field.name,
            _sql_type(field.type),
            field.type.extra_json_schema["description"],
            (field.type.extra or {}).get("holds"),
        )
        for field in inspect.type_info(kind).fields  # type: ignore[attr-defined]
    )


def _fact_table(
    kind: type[Struct], name: str, key: str, *incidental: str, added_in: int = 3
) -> EventTable:
    kinds, columns = frozenset({"python", "duckdb"}), (*ARRIVAL_COLUMNS, *columns_of(kind))
    table = Table(name, kind.__doc__ or "", "raw", kinds, (), columns, False, added_in=added_in)
    return EventTable(table, key, incidental)


FACT_TABLES: dict[type[Fact], EventTable] = {
    Close: _fact_table(Close, "raw_run_facts", "run_id, seen_at", "file_modified_at"),
    Call: _fact_table(Call, "raw_calls", "call_id"),
    Span: _fact_table(Span, "raw_spans", "trace_id, span_id"),
    PullRequest: _fact_table(PullRequest, "raw_pull_requests", "number, updated_at"),
    Listing: _fact_table(Listing, "raw_listings", "total", added_in=5),
    PushedValues: _fact_table(PushedValues, "raw_pushed_values", "subject, given_at"),
    DroppedLogs: _fact_table(DroppedLogs, "raw_dropped_logs", "times_digest", added_in=5),
}
# A bill is not a `Fact`, so that no sender can push one.
BILLS = _fact_table(BillDay, "raw_bills", "copy_digest, starts_at", added_in=5)


def as_frame(kind: type[Struct], facts: Sequence[Struct]) -> pl.DataFrame:
    row_type = pa.struct({column.name: arrow_type(column.type) for column in columns_of(kind)})
    rows = arrow_rows(list(map(structs.astuple, facts)), row_type)
    return tidy_texts(pl.DataFrame(rows), _LOWER_CASED)
