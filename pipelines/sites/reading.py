"""Presents all sites' rows in ClickHouse as one snapshot that reports can query."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.models.lineage import tables_in
from pipelines.models.sql_files import model_sql
from pipelines.sites import dialect
from pipelines.sites.client import open_clickhouse
from pipelines.sites.manifests import Pointer, read_pointers, stored_rows
from pipelines.sites.tables import KEY_SEPARATOR, TABLES, TIME, stored_columns
from pipelines.warehouse.connection import Result, literal
from pipelines.warehouse.snapshots import NothingPublishedError

if TYPE_CHECKING:
    import pyarrow
    from clickhouse_connect.driver import Client

MAX_IDS_SHOWN = 5
_BY_AGENT, _CLOCK = "runs_by_agent", "refresh_clock"
# What a query calls each table, and its columns under that name.
_VIEWS = {
    name: (table, tuple(column for column in table.columns if column not in table.run_columns))
    for name, table in TABLES.items()
} | {"usage_with_its_run": (TABLES["run_usage"], tuple(TABLES["run_usage"].columns))}
_SCHEMA: dialect.Schema = (
    *((name, ("site", *columns)) for name, (_, columns) in _VIEWS.items()),
    (_CLOCK, ("clock_at",)),
)
_TYPES = {
    bool: "Bool",
    int: "Int64",
    float: "Float64",
    date: "Date32",
    datetime: TIME,
    str: "String",
}
# Where two sites have loaded a pull request, the latest version wins. As on one site, a version
# without its branches does not erase them.
_KEPT_BRANCHES = ", ".join(
    f"argMax(v.{name}, (v.updated_at, coalesce(v.{name}, '')))"
    f" over (partition by repository, number) as {name}"
    for name in ("head_branch", "head_repository", "default_branch")
)
_LATEST_VERSION = (
    f"select * replace ({_KEPT_BRANCHES}) from ({{}}) as v"
    " order by updated_at desc, merged_at nulls last, closed_at nulls last, site"
    " limit 1 by repository, number"
)


@dataclass
class _Rows:
    description: Sequence[Sequence[Any]]
    rows: Iterator[tuple[Any, ...]]

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self.rows)

    def fetchmany(self, size: int, /) -> list[tuple[Any, ...]]:
        return list(islice(self.rows, size))


@contextmanager
def open_sites(settings: Settings, *, checks_rows: bool = True) -> Iterator["Sites"]:
    """Open all sites as of their current pointers. Later sends do not change the results."""
    with open_clickhouse(settings) as client:
        if not (pointers := read_pointers(client)):
            raise NothingPublishedError("No site has sent its rows to this ClickHouse yet.")
        sites = Sites(client, pointers)
        if checks_rows:
            sites.require_complete()
        yield sites
        if checks_rows:
            sites.require_complete()


class Sites:
    """Runs DuckDB queries on ClickHouse, over the current slices of every site."""

    def __init__(self, client: "Client", pointers: dict[str, Pointer]) -> None:
        self.client, self.pointers = client, pointers
        self.folder_counts = [pointer.manifest.counts for pointer in pointers.values()]
        self.clock = max(pointer.manifest.clock for pointer in pointers.values())
        self._stored = stored_columns(client)
        self._cache: dict[str, tuple[list[str], list[tuple[Any, ...]]]] = {}

    def execute(self, query: str, parameters: object = None, /) -> Result:
        sql, bound = self.compile_query(query, parameters)
        if (key := repr((sql, bound))) not in self._cache:  # The rows cannot change.
            result = self.client.query(sql, bound)
            names = list(result.column_names)
            self._cache[key] = names, list(_with_plain_ids(names, result.result_rows))
        names, rows = self._cache[key]
        return _Rows([(name,) for name in names], iter(rows))

    def stream_rows(
        self, query: str, parameters: object
    ) -> tuple[list[str], Iterator[Sequence[Any]]]:
        """Return a query's column names and a stream of its rows."""
        empty = self.client.query(
            *self.compile_query(f"select * from ({query}) limit 0", parameters)
        )
        names = list(empty.column_names)
        stream = self.client.query_rows_stream(*self.compile_query(query, parameters))

        def rows() -> Iterator[Sequence[Any]]:
            with stream:
                yield from _with_plain_ids(names, stream)

        return names, rows()

    def arrow(self, query: str, parameters: object) -> "pyarrow.Table":
        return self.client.query_arrow(*self.compile_query(query, parameters), use_strings=True)

    def compile_query(self, query: str, parameters: object = None) -> tuple[str, dict[str, Any]]:
        """Return a DuckDB query as ClickHouse SQL, with the values to bind."""
        types, values = bound_values(parameters)
        if _BY_AGENT in query and _BY_AGENT in tables_in(query):  # Parsing is slow.
            query = f"with {_BY_AGENT} as ({model_sql('data_quality', _BY_AGENT)}) {query}"
        result = dialect.translate_query(query, _SCHEMA, types)
        is_ranged = "from_at" in values
        tables = ", ".join(
            f"{dialect.prefixed_table_name(name)}"
            f" as ({self._table_sql(name, is_ranged, name in result.joined)})"
            for name in sorted(result.tables)
        )
        body = result.sql.removeprefix("WITH ")
        sql = f"with {tables}{' ' if body == result.sql else ', '}{body}"
        return sql, {name: v for name, v in values.items() if f"{{{name}:" in sql}

    def shared_run_ids(
        self, from_at: datetime, until_at: datetime
    ) -> tuple[int, dict[str, list[str]]]:
        """Count the run ids in this range that more than one site has, and list the first few."""
        if len(self.pointers) < 2:
            return 0, {}
        source = f"from runs where {self._live_filter('runs')} and {_range_filter(0)}"
        duplicates = f"select cityHash64(run_id) as hash {source} group by hash having count() > 1"
        rows = self.client.query(
            f"select run_id, arraySort(groupArray(site)), count() over () {source}"
            f" and cityHash64(run_id) in ({duplicates})"
            f" group by run_id having count() > 1 order by run_id limit {MAX_IDS_SHOWN}",
            {"from_at": _bindable(from_at), "until_at": _bindable(until_at)},
        ).result_rows
        return (rows[0][2] if rows else 0), {row[0]: row[1] for row in rows}

    def require_complete(self) -> None:
        """Raise if a slice lacks rows, as after replica lag, a dropped partition or a forget."""
        for table in TABLES:
            stored = stored_rows(self.client, table)
            for site, pointer in self.pointers.items():
                for month, expected in pointer.manifest.slices.get(table, {}).items():
                    if stored.get(expected.id) != expected.rows:
                        raise CloseoutError(
                            f"ClickHouse does not have {table} of {month} as {site} sent it. Try"
                            " again. If the error persists, that site's next refresh fixes it, or"
                            f" `closeout sites remove {site}` leaves the site out."
                        )

    def _live_filter(self, table: str) -> str:
        manifests = (pointer.manifest for pointer in self.pointers.values())
        ids = (str(part.id) for m in manifests for part in m.slices.get(table, {}).values())
        return f"slice in ({', '.join(ids) or 0})"

    def _table_sql(self, name: str, is_ranged: bool, is_joined: bool) -> str:
        """Return the SQL that selects a table's current rows from all sites."""
        if name == _CLOCK:
            return f"select toDateTime64('{self.clock}', 6, 'UTC') as clock_at"
        table, names = _VIEWS[name]
        # If only sites of an earlier release have sent, a table or a column may not exist.
        absent = {
            column: f"defaultValueOfTypeName({literal(kind)}) as {column}"
            for column, kind in {"site": "String", **table.columns}.items()
            if (table.name, column) not in self._stored
        }
        if "site" in absent:
            return f"select {', '.join(absent.values())} where 0"
        columns = ", ".join({**absent, "run_id": "run_key as run_id"}.get(c, c) for c in names)
        rows = f"select site, {columns} from {table.name} where {self._live_filter(table.name)}"
        # These tables are only joined to the range's runs. Unfiltered, a join reads all history.
        if is_ranged and table.has_run_id and (table.run_columns or is_joined):
            gap = max(pointer.manifest.review_gap_days for pointer in self.pointers.values())
            rows += f" and {_range_filter(0 if table.run_columns else gap)}"
        return _LATEST_VERSION.format(rows) if name == "pull_requests" else rows


def _range_filter(days_beyond: int) -> str:
    return (
        f"finished_at >= {{from_at:{TIME}}} - interval {days_beyond} day"
        f" and finished_at < {{until_at:{TIME}}} + interval {days_beyond} day"
    )


def bound_values(parameters: Any) -> tuple[tuple[tuple[str, str], ...], dict[str, Any]]:
    """Convert DuckDB's named or positional parameters to ClickHouse's types and values."""
    if not isinstance(parameters, Mapping):
        parameters = {f"p{index}": value for index, value in enumerate(parameters or ())}
    types = tuple((name, _type_of(value)) for name, value in parameters.items())
    return types, {name: _bindable(value) for name, value in parameters.items()}


def _type_of(value: object) -> str:
    if value is None:
        return "Nullable(String)"
    return _TYPES.get(type(value), "Array(String)")


def _bindable(value: object) -> object:
    """Convert a value for the driver. Times become text, or it would assume the local zone."""
    if isinstance(value, date):
        return str(value)
    return value if _type_of(value) != "Array(String)" else list(value)  # type: ignore[call-overload]


def _with_plain_ids(names: list[str], rows: Any) -> Iterator[tuple[Any, ...]]:
    """Yield the rows with the site suffix removed from `run_id`."""
    for row in rows:
        yield tuple(
            value.rpartition(KEY_SEPARATOR)[0] if name == "run_id" and value else value
            for name, value in zip(names, row, strict=True)
        )
