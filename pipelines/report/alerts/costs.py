"""Alert when the cost of a success jumps above that of the days before.

A one-sided z-test on the logarithm of a ratio of sums, whose variance comes by the delta method.
Ordinary day-to-day variation is added to it. docs/performance.md has the figures.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from statistics import fmean
from typing import Final

from pipelines.core.settings import Settings
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.models.sql_files import macro_sql
from pipelines.report.aggregates import Aggregates
from pipelines.report.alerts.findings import BASELINE_DAYS, DAYS_TO_BECOME_USUAL, Cause, History
from pipelines.report.cost import dollars
from pipelines.report.figures import group_rows, total
from pipelines.report.scope import label_names

COST_OF_A_SUCCESS: Final = "dollarsPerSuccess"
MIN_BASELINE_DAYS = 7
MIN_SUCCESSES = 10
MIN_JUMP = 1.3
RECOVERED_UNDER = 1.1  # Well under the jump, so one cheaper day does not end an incident.
MIN_DAILY_VARIATION = 0.08
Z_COMPLETE_DAY = 3.3
Z_PARTIAL_DAY = 4.2
MIN_SHARE = 0.4
MIN_GAIN = 0.15  # A label that all runs have, before and after, explains nothing.
MAX_LABELS = 16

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


@dataclass(frozen=True)
class CostDay:
    """One day's sums over wholly priced runs. The last three use each weight's square."""

    day: date
    dollars: float
    successes: float
    squared_dollars: float
    dollars_of_successes: float
    squared_successes: float

    @property
    def per_success(self) -> float:
        return self.dollars / self.successes

    @property
    def size(self) -> float:
        """The effective sample size: how many unsampled successes are as informative."""
        return self.successes**2 / self.squared_successes if self.successes else 0

    @property
    def variance(self) -> float:
        """The variance of the logarithm of ``per_success``."""
        residuals = (
            self.squared_dollars
            - 2 * self.per_success * self.dollars_of_successes
            + self.per_success**2 * self.squared_successes
        )
        return max(residuals, 0) / self.dollars**2


class CostBaseline:
    def __init__(self, days: Sequence[CostDay]) -> None:
        self.days = days
        self.per_success = sum(day.dollars for day in days) / sum(day.successes for day in days)

    def has_jumped(self, day: CostDay, *, is_partial: bool) -> bool:
        """Return whether the day's cost per success is significantly above the baseline."""
        if day.per_success < MIN_JUMP * self.per_success:
            return False
        spread = fmean(math.log(other.per_success / self.per_success) ** 2 for other in self.days)
        sampling = fmean(other.variance for other in self.days)
        daily = max(spread - sampling, MIN_DAILY_VARIATION**2)
        # One expensive run makes its own day uncertain, and a few runs make any day so.
        own = max(day.variance, fmean(o.variance * o.size for o in self.days) / day.size)
        variance = own + daily + (sampling + daily) / len(self.days)
        z = math.log(day.per_success / self.per_success) / math.sqrt(variance)
        return z >= (Z_PARTIAL_DAY if is_partial else Z_COMPLETE_DAY)


def watch_cost(
    days: Iterable[CostDay], today: date, agent: str | None = None
) -> tuple[History, dict[date, CostBaseline]]:
    """Return the history of cost alerts, and each incident's baseline by its first day."""
    history = History(COST_OF_A_SUCCESS, agent)
    baselines: dict[date, CostBaseline] = {}
    healthy: deque[CostDay] = deque(maxlen=BASELINE_DAYS)
    costly: list[CostDay] = []
    for day in (day for day in days if day.dollars > 0 and day.size >= MIN_SUCCESSES):
        if len(healthy) < MIN_BASELINE_DAYS:
            healthy.append(day)
            continue
        usual = CostBaseline(list(healthy))
        is_high = day.per_success >= RECOVERED_UNDER * usual.per_success
        if len(costly) >= DAYS_TO_BECOME_USUAL and is_high:
            history.note_healthy(day.day, day.per_success, is_near_usual=False)
            healthy, costly = deque([*costly, day], BASELINE_DAYS), []
        elif (costly and is_high) or usual.has_jumped(day, is_partial=day.day == today):
            since = history.note_alert(day.day, day.per_success, usual.per_success)["since"]
            baselines.setdefault(date.fromisoformat(since), usual)
            costly.append(day)
        elif not (costly and day.day == today):  # A few cheap hours are no recovery yet.
            history.note_healthy(day.day, day.per_success, is_near_usual=not is_high)
            healthy.append(day)
            costly = []
    return history, baselines


def cost_causes(
    all_time: Aggregates,
    agent: str,
    days: Sequence[CostDay],
    usual: CostBaseline,
    settings: Settings,
) -> list[Cause]:
    """Return the two models and the two labels that explain most of a jump in cost."""
    agent_runs = all_time.of(all_time.scope.over(usual.days[0].day, days[-1].day), agent=agent)
    spent, spent_before = (sum(day.dollars for day in period) for period in (days, usual.days))
    scale = sum(day.successes for day in days) / sum(day.successes for day in usual.days)
    recent_days, usual_days = ({day.day for day in period} for period in (days, usual.days))

    def suspects(label: str | None) -> Iterator[Cause]:
        """Yield the label's values, or the models, that cost more per success than usual."""
        query, kind = (_BY_LABEL, "label") if label else (_BY_MODEL, "model")
        for value, rows in group_rows(agent_runs.ask(query, label), "value").items():
            recent = [row for row in rows if row["day"] in recent_days]
            now = dollars(recent) or 0
            before = dollars([row for row in rows if row["day"] in usual_days]) or 0
            share = min((now - before * scale) / (spent - spent_before * scale), 1.0)
            has_gained = not label or now / spent - before / spent_before >= MIN_GAIN
            if share >= MIN_SHARE and has_gained and value != NOT_RECORDED:
                name = f"{label}:{value}" if label else value
                yield {"kind": kind, "name": name, "runs": int(total(recent)), "share": share}

    labels = label_names(all_time.snapshot, settings)[:MAX_LABELS]
    return _top_two(suspects(None)) + _top_two(chain.from_iterable(map(suspects, labels)))


def _top_two(suspects: Iterable[Cause]) -> list[Cause]:
    return sorted(suspects, key=lambda cause: (-round(cause["share"], 6), cause["name"]))[:2]
