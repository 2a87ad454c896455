"""Read the YAML that documents a table, and build the checks that it declares."""

from collections.abc import Collection, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Literal

import msgspec
import yaml

from pipelines.warehouse.connection import Connection, identifier, literal, records, scalar
from pipelines.warehouse.sandbox import as_subquery
from pipelines.warehouse.tables import Check, Column, Finding, Holds, Table

EXAMPLES_SHOWN = 20
Vocabularies = Mapping[str, Collection[str]]


class AcceptedValues(msgspec.Struct, forbid_unknown_fields=True):
    accepted_values: list[str] | str  # The values, or the name of a vocabulary.


class ColumnEntry(msgspec.Struct, forbid_unknown_fields=True):
    type: str = "unknown"
    description: str = ""
    tests: list[Literal["not_null", "unique"] | AcceptedValues] = []
    holds: Holds | None = None  # For a raw column that can name a person.
    compressed: bool = True


class Audit(msgspec.Struct, forbid_unknown_fields=True):
    query: str
    description: str = ""
    severity: Literal["error", "warn"] = "error"


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    description: str = ""
    grain: list[str] | None = None  # An empty grain means one row at most.
    materialized: Literal["table", "view", "incremental"] = "table"
    published: bool = True
    added_in: int = 1  # The warehouse format that brought the table.
    columns: dict[str, ColumnEntry] = {}
    audits: dict[str, Audit] = {}
    # The inputs that its rows come from. When all of them are empty, the query is not even planned.
    rows_from: list[str] = []


@cache
def read_entry(path: Path) -> Entry:
    return msgspec.convert(read_yaml(path) or {}, Entry)


@cache
def read_entries(path: Path) -> dict[str, Entry]:
    """Read a YAML file that documents many tables, each under its name."""
    return msgspec.convert(read_yaml(path), dict[str, Entry])


def read_yaml(path: Path) -> object:
    return yaml.load(path.read_bytes(), yaml.CSafeLoader)


def documented_table(name: str, entry: Entry, group: str, *kinds: str) -> Table:
    """Make a ``Table`` from its YAML entry, without checks or a way to build it."""
    return Table(
        name=name,
        description=entry.description.strip(),
        group=group,
        kinds=frozenset({*kinds, "duckdb"}),
        grain=tuple(entry.grain or ()),
        columns=tuple(
            Column(column, spec.type, spec.description, spec.holds, spec.compressed)
            for column, spec in entry.columns.items()
        ),
        is_published=entry.published,
        added_in=entry.added_in,
    )


def declared_checks(name: str, entry: Entry, vocabularies: Vocabularies) -> tuple[Check, ...]:
    """Return one check for each kind of column test in the entry, and one for each audit."""
    keys = [] if entry.grain is None else [entry.grain]
    keys += [[column] for column, spec in entry.columns.items() if "unique" in spec.tests]
    required = [column for column, spec in entry.columns.items() if "not_null" in spec.tests]
    accepted = {
        column: _accepted_values(test.accepted_values, vocabularies)
        for column, spec in entry.columns.items()
        for test in spec.tests
        if isinstance(test, AcceptedValues)
    }
    table = identifier(name)
    checks = {}

    def add(check: str, description: str, query: str) -> None:
        checks[check] = Check(check, description, run=partial(find_rows, query), needs_rows=True)

    if keys:
        summary = " and for each ".join(", ".join(key) or "refresh" for key in keys)
        query = " union all by name ".join(_duplicates_query(table, key) for key in keys)
        add("unique", f"One row for each {summary}.", query)
    if required:
        missing = " or ".join(f"{identifier(column)} is null" for column in required)
        add("not_null", f"Never null: {', '.join(required)}.", f"from {table} where {missing}")
    if accepted:
        is_unlisted = " or ".join(
            f"{identifier(column)} not in ({', '.join(map(literal, values))})"
            for column, values in accepted.items()
        )
        summary = f"Only accepted values in: {', '.join(accepted)}."
        add("accepted_values", summary, f"from {table} where {is_unlisted}")
    for title, audit in entry.audits.items():
        is_blocking, run = audit.severity == "error", partial(_run_audit, audit.query)
        checks[title] = Check(title, audit.description, is_blocking, run=run)
    return tuple(checks.values())


def find_rows(query: str, connection: Connection) -> Finding:
    """Run a query that selects bad rows, and return their count with some examples."""
    count = scalar(connection, f"select count(*) from ({query})")
    if not count:
        return Finding(0)
    return Finding(count, records(connection, f"from ({query}) limit {EXAMPLES_SHOWN}"))


def _run_audit(query: str, connection: Connection) -> Finding:
    """Run an audit's query. A user may have written it, so it is refused unless it only reads."""
    return find_rows(as_subquery(connection, query), connection)


def _duplicates_query(table: str, key: list[str]) -> str:
    selected = ", ".join([*map(identifier, key), "count(*) as copies"])
    return f"(select {selected} from {table} group by all having count(*) > 1)"


def _accepted_values(declared: list[str] | str, vocabularies: Vocabularies) -> Collection[str]:
    if isinstance(declared, list):
        return declared
    if declared not in vocabularies:
        raise ValueError(f"accepted_values names `{declared}`, which is not a known vocabulary")
    return vocabularies[declared]
