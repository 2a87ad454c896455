"""The model or the label behind a jump in the cost of a success."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates, Rows
from pipelines.report.alerts.costs import CostDay, Usual
from pipelines.report.cost import dollars
from pipelines.report.figures import grouped, total
from pipelines.report.shapes.alerts import Cause

LEAST_SHARE = 0.4
LEAST_GAIN = 0.15  # A label that all runs have, before and after, explains nothing.
MOST_LABELS = 16

_IS_PRICED = f"{macro_sql('usage', 'priced')} = 'whole'"
_BY_LABEL = f"""
    select chosen as value, finished_on as day, sum(weight) as runs,
        {macro_sql("usage", "weighted_dollars")} as cost_usd
    from scoped_runs where {_IS_PRICED} group by all
"""
_BY_MODEL = f"""
    select used.model as value, finished_on as day, sum(weight) as runs,
        {macro_sql("usage", "weighted_dollars", "used.")} as cost_usd
    from run_usage as used
    inner join (select run_id, finished_on, weight from scoped_runs where {_IS_PRICED}) as priced
        on used.run_id = priced.run_id
    group by all
"""


def cost_causes(
    ever: Aggregates, agent: str, days: Sequence[CostDay], usual: Usual, labels: Sequence[str]
) -> list[Cause]:
    own = ever.of(replace(ever.scope.over(usual.days[0].day, days[-1].day), agent=agent))
    found = _suspects("model", "", own.ask(_BY_MODEL), days, usual)
    labelled = [
        cause
        for name in labels[:MOST_LABELS]
        for cause in _suspects("label", f"{name}:", own.ask(_BY_LABEL, name), days, usual)
    ]
    return [*_leading(found), *_leading(labelled)]


def _suspects(
    kind: str, prefix: str, rows: Rows, days: Sequence[CostDay], usual: Usual
) -> list[Cause]:
    """Each value's dollars, less what it would have cost at the usual rate for each success."""
    spent, spent_before = (sum(day.dollars for day in some) for some in (days, usual.days))
    scale = sum(day.successes for day in days) / sum(day.successes for day in usual.days)
    suspects: list[Cause] = []
    for value, own in grouped(rows, "value").items():
        recent = _on(own, {day.day for day in days})
        now, before = dollars(recent) or 0, dollars(_on(own, {d.day for d in usual.days})) or 0
        share = (now - before * scale) / (spent - spent_before * scale)
        has_gained = kind == "model" or now / spent - before / spent_before >= LEAST_GAIN
        if share >= LEAST_SHARE and has_gained and value != NOT_RECORDED:
            name, runs = prefix + value, int(total(recent))
            suspects.append({"kind": kind, "name": name, "runs": runs, "share": min(share, 1.0)})
    return suspects


def _on(rows: Rows, days: Collection[date]) -> Rows:
    return [row for row in rows if row["day"] in days]


def _leading(suspects: list[Cause]) -> list[Cause]:
    return sorted(suspects, key=lambda cause: (-round(cause["share"], 6), cause["name"]))[:2]
