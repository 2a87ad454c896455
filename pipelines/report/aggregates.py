"""The aggregates of a scope: stored for a standard window, else from the same SQL files."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from functools import cached_property
from typing import Any

from pipelines.core.vocabulary import EVERY_AGENT
from pipelines.models.sql_files import model_sql
from pipelines.report.scope import Scope
from pipelines.warehouse.connection import Connection, identifier, records, scalar
from pipelines.warehouse.snapshots import refresh_clock

Rows = list[dict[str, Any]]
WHOLE = "select * from model"
AT_ONCE = 2
_SCOPED = ("scoped_runs", "scoped_reviews")


def scoped_query(query: str) -> str:
    """Put a query after CTEs that stand in for the scope's models. Bind ``asdict(scope)``."""
    scoped = (
        f"{model} as not materialized ({model_sql('reports', model, is_one_scope=True)})"
        for model in _SCOPED
    )
    return f"with {', '.join(scoped)} select * from ({query})"


class Aggregates:
    def __init__(self, connection: Connection, scope: Scope) -> None:
        self.scope = scope
        self._connection = connection
        self._rows: dict[tuple[str, str], Rows] = {}
        same = " and ".join(f"{name} is not distinct from ${name}" for name in asdict(scope))
        self.standard_window: str | None = scalar(
            connection, f"select scope from report_scope where {same}", asdict(scope)
        )

    @cached_property
    def agents(self) -> Rows:
        """Every agent of the whole history, whatever the scope."""
        return records(self._connection, "select * from runs_by_agent order by runs desc, agent")

    @property
    def chosen_agents(self) -> Rows:
        return [row for row in self.agents if self.scope.agent in (EVERY_AGENT, row["agent"])]

    @cached_property
    def clock(self) -> datetime:
        return refresh_clock(self._connection)

    def of(self, scope: Scope) -> "Aggregates":
        """Those of another scope, in the same snapshot."""
        return Aggregates(self._connection, scope)

    def rows(self, model: str, query: str = WHOLE) -> Rows:
        """A query's rows, where ``model`` is this scope's rows of an aggregate or ``scoped_*``."""
        if (model, query) not in self._rows:
            self._rows[model, query] = self._fetch(self._connection, model, query)
        return self._rows[model, query]

    @contextmanager
    def fetching_ahead(self, queries: Mapping[str, str]) -> Iterator[None]:
        """While the block runs: one query alone leaves cores idle as it is planned and fetched."""
        catalog = identifier(scalar(self._connection, "select current_database()"))

        def fetch(cursor: Connection, model: str, query: str) -> Rows:
            with cursor:
                return self._fetch(cursor.execute(f"use {catalog}"), model, query)

        cursors = [self._connection.cursor() for _ in queries]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            fetched = pool.map(fetch, cursors, queries, queries.values())
            yield
            self._rows |= zip(queries.items(), fetched, strict=True)

    def _fetch(self, connection: Connection, model: str, query: str) -> Rows:
        if self.standard_window and model not in _SCOPED:
            source = f"select * from {model} where scope = $scope"
            parameters: dict[str, Any] = {"scope": self.standard_window}
        else:
            rows = f"from {model}" if model in _SCOPED else model_sql("reports", model)
            source, parameters = scoped_query(rows), asdict(self.scope)
        return records(connection, f"with model as ({source}) {query}", parameters)
