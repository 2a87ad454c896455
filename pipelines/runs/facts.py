"""Fill ``runs`` and ``reviews`` from ``resolved_runs``, for every producer but Switchboard."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pipelines.core.vocabulary import SEVERITIES, TOKEN_COLUMNS
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.tables import Lineage

_TOKENS = " + ".join(f"coalesce({name}, 0)" for name in TOKEN_COLUMNS)

# A run's totals, over its rows of `run_usage`. Decimals add up the same in any order.
USAGE_SUMS = {
    **{name: f"sum({name})::bigint" for name in (*TOKEN_COLUMNS, "unpriced_tokens")},
    "cost_usd": "sum(cost_usd::decimal(36, 12))::double",
}
_USAGE_BY_RUN = f"""(
    select
        run_id,
        {", ".join(f"{sql} as {name}" for name, sql in USAGE_SUMS.items())},
        arg_max(model, ({_TOKENS}, model)) as model
    from run_usage
    semi join resolved_runs using (run_id)
    group by run_id
)"""


@dataclass(frozen=True)
class RowMapping:
    """The SQL for each column of a table. Inputs are written ``table.column``, for lineage."""

    table: str
    columns: Mapping[str, str]
    clauses: str = ""

    def fill(self, connection: Connection) -> None:
        """Insert the rows of ``resolved_runs`` into the table."""
        selected = ", ".join(f"{sql} as {name}" for name, sql in self.columns.items())
        connection.execute(
            f"insert into {self.table} by name select {selected} from resolved_runs {self.clauses}"
        )

    def lineage_with(self, other: Lineage) -> Lineage:
        """Return the input columns of each column, combined with those in ``other``."""
        column_pattern = r"\b(resolved_runs|run_usage|runs)\.(\w+)"
        return {
            name: [*other.get(name, ()), *re.findall(column_pattern, self.columns.get(name, ""))]
            for name in {**other, **self.columns}
        }


def _copied_columns(*names: str) -> dict[str, str]:
    return {name: f"resolved_runs.{name}" for name in names}


_IS_PROVISIONAL = "resolved_runs.state = 'provisional'"
_COMMON_COLUMNS = {
    **_copied_columns("run_id", "producer", "finished_at", "repository", "requester", "surface"),
    "finished_on": "resolved_runs.finished_at::date",
    "weight": "1",
}

RUNS = RowMapping(
    "runs",
    {
        **_COMMON_COLUMNS,
        **_copied_columns("state", "agent", "outcome", "error_type", "wall_ms"),
        **_copied_columns("attempt", "is_time_estimated", "queued_ms", "branch"),
        "conversation_id": "resolved_runs.conversation",
        **{name: f"run_usage.{name}" for name in USAGE_SUMS},
        "model": "coalesce(resolved_runs.model, run_usage.model, resolved_runs.default_model)",
        "task_key": "resolved_runs.task",
        "pull_request_number": "resolved_runs.pull_request",
    },
    f"left join {_USAGE_BY_RUN} as run_usage using (run_id) where not {_IS_PROVISIONAL}",
)
REVIEWS = RowMapping(
    "reviews",
    {
        **_COMMON_COLUMNS,
        **_copied_columns("pull_request"),
        **{
            name: f"resolved_runs.review.{name}"
            for name in (
                "verdict",
                "head_revision",
                "findings",
                *(f"{s}_findings" for s in SEVERITIES),
            )
        },
        "source": "'close'",
        "duration_ms": "resolved_runs.wall_ms",
        "reviewer": "resolved_runs.agent",
        "has_cost": "runs.cost_usd is not null",
    },
    "inner join runs using (run_id)"
    " where resolved_runs.state = 'closed' and resolved_runs.review is not null",
)
