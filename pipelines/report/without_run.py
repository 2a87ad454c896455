"""Spend that belongs to no run, such as that of a transcript whose prompt line is missing."""

from pipelines.core.vocabulary import TOKEN_COLUMNS
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates, Rows

_TOKENS = ", ".join(f"sum({column}) as {column}" for column in TOKEN_COLUMNS)
# With no runs and no outcome, these rows can be added to an aggregate's and change only its spend.
_NO_RUN = {"has_no_run": True, "runs": 0, "priced": "none"} | dict.fromkeys(
    ("outcome", "start_kind", "wall_ms", "runs_without_duration")
)


def spend_without_run(
    aggregates: Aggregates,
    by: str | None = None,
    grain: str = "finished_on as day, agent, repository, requester, surface, model, cost_basis",
    where: str = "true",
    **values: object,
) -> Rows:
    """With ``by``, a field or a label, each row has its value as ``chosen``."""
    query = f"""
        select {grain}{", chosen" if by else ""}, {_TOKENS}, {macro_sql("usage", "weighted_spend")}
        from scoped_spend as runs where {where} group by all
    """
    return [row | _NO_RUN for row in aggregates.ask_without_run(query, by, **values)]
