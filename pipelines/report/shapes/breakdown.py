"""The report's ``breakdown``."""

from typing import Annotated, NotRequired, TypedDict

from pipelines.report.shapes.common import Day, Named, Quantiles, Share, about
from pipelines.report.shapes.usage import Spend


class Rest(TypedDict):
    otherValues: NotRequired[Annotated[int, about("On a last row, for this many smaller values.")]]


class BreakdownRow(Named, Quantiles, Spend, Rest):
    value: Annotated[str, about("`not recorded` for the runs without one.")]
    runs: int
    runSuccessRate: Share
    dollarsPerSuccess: Annotated[
        float | None, about("The cost of all wholly priced runs, over the successes among them.")
    ]


class SpendDay(TypedDict):
    day: Day
    dollars: float | None
    byValue: Annotated[dict[str, float], about("The dollars of the costliest few values.")]
    others: Annotated[float, about("The dollars of all other values.")]


class Breakdown(TypedDict):
    by: Annotated[str, about("The field or label of `breakdown` and `spendByDay`.")]
    breakdown: Annotated[list[BreakdownRow], about("The rows add up to the whole.")]
    spendByDay: list[SpendDay]
