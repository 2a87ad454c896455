"""The aggregates of a scope: stored for a standard window, else from the same SQL files."""

from dataclasses import asdict
from typing import Any

from pipelines.report.scope import Scope
from pipelines.warehouse.connection import Connection, records, scalar
from pipelines.warehouse.sql_files import model_sql

Rows = list[dict[str, Any]]

_SCOPE_ROW = """
    select
        'custom' as scope, $from_at::timestamp as from_at, $until_at::timestamp as until_at,
        $agent::varchar as agent, $repository::varchar as repository,
        $requester::varchar as requester, $surface::varchar as surface
"""


def scoped_query(query: str) -> str:
    """Put a query after CTEs that stand in for the scope's models. Bind ``asdict(scope)``."""
    return f"""
        with report_scope as not materialized ({_SCOPE_ROW}),
        scoped_runs as not materialized ({model_sql("reports", "scoped_runs")}),
        scoped_reviews as not materialized ({model_sql("reports", "scoped_reviews")})
        select * from ({query})
    """


class Aggregates:
    def __init__(self, connection: Connection, scope: Scope) -> None:
        self.scope = scope
        self._connection = connection
        self._rows: dict[tuple[str, str], Rows] = {}
        same = " and ".join(f"{name} is not distinct from ${name}" for name in asdict(scope))
        self.standard_window: str | None = scalar(
            connection, f"select scope from report_scope where {same}", asdict(scope)
        )

    def rows(self, model: str, query: str = "select * from model") -> Rows:
        """A query's rows, where ``model`` is the aggregate's rows for this scope."""
        if (model, query) not in self._rows:
            if self.standard_window:
                source = f"select * from {model} where scope = $scope"
                parameters: dict[str, Any] = {"scope": self.standard_window}
            else:
                source, parameters = scoped_query(model_sql("reports", model)), asdict(self.scope)
            self._rows[model, query] = records(
                self._connection, f"with model as ({source}) {query}", parameters
            )
        return self._rows[model, query]
