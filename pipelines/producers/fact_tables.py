"""Each kind of fact as a raw table, and facts as that table's rows."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import polars as pl
import pyarrow as pa
from msgspec import inspect, structs

from pipelines.ingest.tables import ARRIVAL_COLUMNS, EventTable
from pipelines.ingest.tidying import tidy_texts
from pipelines.producers.facts import Call, Close, Fact, Given, Listing, PullRequest, Span
from pipelines.warehouse.tables import Column, Table

_LOWER_CASED = ("agent", "default_agent", "service", "repository", "surface")
ARROW_TYPES = {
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


def _stored_as(kind: Any) -> tuple[str, pa.DataType]:
    """A declared type in DuckDB's words, and in Arrow's."""
    match kind:
        case inspect.Metadata(extra_json_schema={"title": "time"}):
            return "timestamp", ARROW_TYPES["timestamp"]
        case inspect.Metadata():
            return _stored_as(kind.type)
        case inspect.UnionType():
            return _stored_as(kind.types[0])
        case inspect.VarTupleType():
            sql, arrow = _stored_as(kind.item_type)
            return f"{sql}[]", pa.list_(arrow)
        case inspect.NamedTupleType():
            fields = {field.name: _stored_as(field.type) for field in kind.fields}
            listed = ", ".join(f"{name} {sql}" for name, (sql, _) in fields.items())
            return f"struct({listed})", pa.struct({n: arrow for n, (_, arrow) in fields.items()})
    sql = _SQL_TYPES[type(kind)]
    return sql, ARROW_TYPES[sql]


@cache
def _fields(kind: type[Fact]) -> Any:
    return inspect.type_info(kind).fields  # type: ignore[attr-defined]


def columns_of(kind: type[Fact]) -> tuple[Column, ...]:
    return tuple(
        Column(
            field.name,
            _stored_as(field.type)[0],
            field.type.extra_json_schema["description"],
            (field.type.extra or {}).get("holds"),
        )
        for field in _fields(kind)
    )


def _table(
    kind: type[Fact], name: str, key: str, *incidental: str, added_in: int = 3
) -> EventTable:
    kinds, columns = frozenset({"python", "duckdb"}), (*ARRIVAL_COLUMNS, *columns_of(kind))
    table = Table(name, kind.__doc__ or "", "raw", kinds, (), columns, False, added_in=added_in)
    return EventTable(table, key, incidental)


FACT_TABLES: dict[type[Fact], EventTable] = {
    Close: _table(Close, "raw_run_facts", "run_id, seen_at", "file_modified_at"),
    Call: _table(Call, "raw_calls", "call_id"),
    Span: _table(Span, "raw_spans", "trace_id, span_id"),
    PullRequest: _table(PullRequest, "raw_pull_requests", "number, updated_at"),
    Listing: _table(Listing, "raw_listings", "total", added_in=5),
    Given: _table(Given, "raw_pushed_values", "subject, given_at"),
}


def as_frame(kind: type[Fact], facts: Sequence[Fact]) -> pl.DataFrame:
    row = pa.struct({field.name: _stored_as(field.type)[1] for field in _fields(kind)})
    rows = pa.array(map(structs.astuple, facts), row, size=len(facts))
    return tidy_texts(pl.DataFrame(pa.RecordBatch.from_struct_array(rows)), _LOWER_CASED)
