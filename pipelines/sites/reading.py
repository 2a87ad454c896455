"""Every site's rows, as one snapshot that a report can be read from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.models.sql_files import model_sql
from pipelines.sites import dialect
from pipelines.sites.client import connected
from pipelines.sites.manifests import Pointer, read_pointers, stored_rows
from pipelines.sites.tables import KEY_SEPARATOR, TABLES, TIME
from pipelines.warehouse.connection import Result, literal
from pipelines.warehouse.snapshots import NothingPublishedError

if TYPE_CHECKING:
    import pyarrow
    from clickhouse_connect.driver import Client

IDS_NAMED = 5
_BY_AGENT, _CLOCK = "runs_by_agent", "refresh_clock"
# What a query calls each table, and its columns under that name.
_VIEWS = {
    name: (table, tuple(column for column in table.columns if column not in table.borrowed))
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
# Where two sites have loaded a pull request, the later sighting stands.
_ONE_OF_EACH = (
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
    """Each site as its pointer stood at the start, whatever is sent meanwhile."""
    with connected(settings) as client:
        if not (pointers := read_pointers(client)):
            raise NothingPublishedError("No site has sent its rows to this ClickHouse yet.")
        sites = Sites(client, pointers)
        if checks_rows:
            sites.require_whole()
        yield sites
        if checks_rows:
            sites.require_whole()


class Sites:
    def __init__(self, client: "Client", pointers: dict[str, Pointer]) -> None:
        self.client, self.pointers = client, pointers
        self.folder_counts = [pointer.manifest.counts for pointer in pointers.values()]
        self.clock = max(pointer.manifest.clock for pointer in pointers.values())
        self._answers: dict[str, tuple[list[str], list[tuple[Any, ...]]]] = {}

    def execute(self, query: str, parameters: object = None, /) -> Result:
        sql, bound = self.compiled(query, parameters)
        if (key := repr((sql, bound))) not in self._answers:  # The rows cannot change.
            result = self.client.query(sql, bound)
            names = list(result.column_names)
            self._answers[key] = names, list(_with_plain_ids(names, result.result_rows))
        names, rows = self._answers[key]
        return _Rows([(name,) for name in names], iter(rows))

    def streamed(self, query: str, parameters: object) -> tuple[list[str], Iterator[Sequence[Any]]]:
        empty = self.client.query(*self.compiled(f"select * from ({query}) limit 0", parameters))
        names = list(empty.column_names)
        stream = self.client.query_rows_stream(*self.compiled(query, parameters))

        def rows() -> Iterator[Sequence[Any]]:
            with stream:
                yield from _with_plain_ids(names, stream)

        return names, rows()

    def arrow(self, query: str, parameters: object) -> "pyarrow.Table":
        return self.client.query_arrow(*self.compiled(query, parameters), use_strings=True)

    def compiled(self, query: str, parameters: object = None) -> tuple[str, dict[str, Any]]:
        """ClickHouse's SQL, and the values that the server binds in it."""
        types, values = bound_values(parameters)
        if _BY_AGENT in dialect.tables_in(query):
            query = f"with {_BY_AGENT} as ({model_sql('data_quality', _BY_AGENT)}) {query}"
        spelt = dialect.translated(query, _SCHEMA, types)
        is_ranged = "from_at" in values
        tables = ", ".join(
            f"{dialect.named(name)} as ({self._rows_of(name, is_ranged, name in spelt.joined)})"
            for name in sorted(spelt.tables)
        )
        own = spelt.sql.removeprefix("WITH ")
        sql = f"with {tables}{' ' if own == spelt.sql else ', '}{own}"
        return sql, {name: v for name, v in values.items() if f"{{{name}:" in sql}

    def shared_run_ids(
        self, from_at: datetime, until_at: datetime
    ) -> tuple[int, dict[str, list[str]]]:
        """How many ids of this range several sites hold, and the first few with their sites."""
        if len(self.pointers) < 2:
            return 0, {}
        own = f"from runs where {self._is_live('runs')} and {_in_range('0')}"
        twice = f"select cityHash64(run_id) as hash {own} group by hash having count() > 1"
        rows = self.client.query(
            f"select run_id, arraySort(groupArray(site)), count() over () {own}"
            f" and cityHash64(run_id) in ({twice})"
            f" group by run_id having count() > 1 order by run_id limit {IDS_NAMED}",
            {"from_at": _bindable(from_at), "until_at": _bindable(until_at)},
        ).result_rows
        return (rows[0][2] if rows else 0), {row[0]: row[1] for row in rows}

    def require_whole(self) -> None:
        """A lagging replica, a dropped partition or a forget must not pass for fewer runs."""
        for table in TABLES:
            stored = stored_rows(self.client, table)
            for site, pointer in self.pointers.items():
                for month, one in pointer.manifest.slices.get(table, {}).items():
                    if stored.get(one.id) != one.rows:
                        raise CloseoutError(
                            f"ClickHouse does not have {table} of {month} as {site} sent it. Try"
                            " again; if it stays so, that site's next refresh mends it, or"
                            f" `closeout sites remove {site}` leaves the site out."
                        )

    def _is_live(self, table: str) -> str:
        manifests = (pointer.manifest for pointer in self.pointers.values())
        ids = (str(one.id) for m in manifests for one in m.slices.get(table, {}).values())
        return f"slice in ({', '.join(ids) or 0})"

    def _rows_of(self, name: str, is_ranged: bool, is_joined: bool) -> str:
        if name == _CLOCK:
            return f"select toDateTime64('{self.clock}', 6, 'UTC') as clock_at"
        table, own = _VIEWS[name]
        if not any(table.name in pointer.manifest.slices for pointer in self.pointers.values()):
            # Only sites of an earlier release have sent, so the table may not exist.
            kinds = {"site": "String", **table.columns}.items()
            empty = (f"defaultValueOfTypeName({literal(kind)}) as {c}" for c, kind in kinds)
            return f"select {', '.join(empty)} where 0"
        columns = ", ".join("run_key as run_id" if c == "run_id" else c for c in own)
        rows = f"select site, {columns} from {table.name} where {self._is_live(table.name)}"
        # These are only ever joined to the range's runs, and a join would read all of history.
        if is_ranged and table.is_of_runs and (table.borrowed or is_joined):
            # A review's point can be dated a little apart from its run's.
            rows += f" and {_in_range('0' if table.borrowed else '31')}"
        return rows + _ONE_OF_EACH if name == "pull_requests" else rows


def _in_range(days_beyond: str) -> str:
    return (
        f"finished_at >= {{from_at:{TIME}}} - interval {days_beyond} day"
        f" and finished_at < {{until_at:{TIME}}} + interval {days_beyond} day"
    )


def bound_values(parameters: Any) -> tuple[tuple[tuple[str, str], ...], dict[str, Any]]:
    """DuckDB's parameters, named or in a row, as ClickHouse's types and values."""
    if not isinstance(parameters, Mapping):
        parameters = {f"p{place}": value for place, value in enumerate(parameters or ())}
    types = tuple((name, _type_of(value)) for name, value in parameters.items())
    return types, {name: _bindable(value) for name, value in parameters.items()}


def _type_of(value: object) -> str:
    if value is None:
        return "Nullable(String)"
    return _TYPES.get(type(value), "Array(String)")


def _bindable(value: object) -> object:
    """The driver would take a time without a zone for this machine's."""
    if isinstance(value, date):
        return str(value)
    return value if _type_of(value) != "Array(String)" else list(value)  # type: ignore[call-overload]


def _with_plain_ids(names: list[str], rows: Any) -> Iterator[tuple[Any, ...]]:
    for row in rows:
        yield tuple(
            value.rpartition(KEY_SEPARATOR)[0] if name == "run_id" and value else value
            for name, value in zip(names, row, strict=True)
        )
