"""The aggregates of a scope: stored for a standard window, else from the same SQL files."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, datetime
from functools import cached_property
from typing import Any

from pipelines.core.package import SQL_DIR
from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.core.zones import UTC_ZONE
from pipelines.models.sql_files import model_sql
from pipelines.report.engines import DUCKDB, engine_of
from pipelines.report.history import agent_histories
from pipelines.report.scope import Scope
from pipelines.report.scoped_sql import SCOPED, ScopedSql, window_of
from pipelines.warehouse.connection import Connection, Readable, identifier, records, scalar
from pipelines.warehouse.snapshots import refresh_clock

Rows = list[dict[str, Any]]
WHOLE = "select * from model"
AT_ONCE = 2
_FOLDERS = {
    path.stem: folder
    for folder in ("aggregates", "reports", "analyses")
    for path in (SQL_DIR / folder).glob("*.sql")
}
# A refresh stores the standard windows of the eight aggregates, and of two that are slow as views.
_STORED = {name for name, folder in _FOLDERS.items() if folder == "aggregates"}
_STORED |= {"spend_by_model", "duration_by_agent"}


class Aggregates:
    def __init__(self, connection: Readable, scope: Scope) -> None:
        self.scope = scope
        self._connection = connection
        self._rows: dict[tuple[str, str], Rows] = {}
        self.standard_window: str | None = None
        self.engine = engine_of(connection)
        self._is_plain = not (scope.labels or scope.match or scope.excluded)
        if self._is_plain and scope.time_zone == UTC_ZONE and self.engine == DUCKDB:
            window = window_of(scope)
            same = " and ".join(f"{name} is not distinct from ${name}" for name in window)
            query = f"select scope from report_scope where {same}"
            self.standard_window = scalar(connection, query, window)

    @cached_property
    def agents(self) -> Rows:
        """Every agent of the whole history, whatever the scope."""
        return agent_histories(self._connection)

    @property
    def chosen_agents(self) -> Rows:
        return [row for row in self.agents if self.scope.agent in (EVERY_AGENT, row["agent"])]

    @cached_property
    def clock(self) -> datetime:
        return refresh_clock(self._connection)

    @property
    def today(self) -> date:
        return self.scope.day_of(self.clock)

    def of(self, scope: Scope) -> "Aggregates":
        """Those of another scope, in the same snapshot."""
        return Aggregates(self._connection, scope)

    def rows(self, model: str, query: str = WHOLE) -> Rows:
        """A query's rows, where ``model`` is this scope's rows of an aggregate or ``scoped_*``."""
        if (model, query) not in self._rows:
            self._rows[model, query] = records(self._connection, *self.query_of(model, query))
        return self._rows[model, query]

    def ask(self, query: str, by: str | None = None, /, **values: object) -> Rows:
        """Any query on ``scoped_runs`` and ``scoped_reviews``, with its parameters' ``values``."""
        sql = ScopedSql(self.scope, by, self.engine)
        return records(self._connection, sql.query(query), sql.parameters | values)

    def ask_without_run(self, query: str, by: str | None = None, /, **values: object) -> Rows:
        """Any query on ``scoped_spend``, the spend that belongs to no run."""
        key = (str(by), f"{query} {values}")
        if key not in self._rows:
            sql = ScopedSql(self.scope, by, self.engine, without_run=True)
            self._rows[key] = records(self._connection, sql.query(query), sql.parameters | values)
        return list(self._rows[key])

    @contextmanager
    def fetching_ahead(self, queries: Mapping[str, str]) -> Iterator[None]:
        """While the block runs: one query alone leaves cores idle as it is planned and fetched."""
        if not isinstance(self._connection, Connection):  # ClickHouse keeps its own cores busy.
            yield
            return
        catalog = identifier(scalar(self._connection, "select current_database()"))

        def fetch(cursor: Connection, model: str, query: str) -> Rows:
            with cursor:
                return records(cursor.execute(f"use {catalog}"), *self.query_of(model, query))

        cursors = [self._connection.cursor() for _ in queries]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            fetched = pool.map(fetch, cursors, queries, queries.values())
            yield
            self._rows |= zip(queries.items(), fetched, strict=True)

    def query_of(self, model: str, query: str = WHOLE) -> tuple[str, dict[str, Any]]:
        """What ``rows`` runs, with its parameters."""
        if self.standard_window and model in _STORED:
            source = f"with model as (select * from {model} where scope = $scope)"
            return f"{source} {query}", {"scope": self.standard_window}
        folder, sql = _FOLDERS[model], ScopedSql(self.scope, engine=self.engine)
        rows = f"select * from {model}"
        if model not in SCOPED:
            rows = model_sql(folder, model, is_one_scope=self._is_plain, engine=self.engine)
        return f"with {sql.ctes}, model as ({rows}) {query}", sql.parameters
