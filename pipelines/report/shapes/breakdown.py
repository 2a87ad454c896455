"""The report's ``breakdown``."""

from typing import Annotated, NotRequired, TypedDict

from pipelines.report.shapes.common import Day, Named, Quantiles, Share, about
from pipelines.report.shapes.usage import Spend, WithoutRun


class Rest(TypedDict):
    otherValues: NotRequired[Annotated[int, about("On a last row, for this many smaller values.")]]


class BreakdownRow(Named, Quantiles, Spend, Rest):
    value: Annotated[str, about("`not recorded` for the runs without one.")]
    runs: int
    runSuccessRate: Share
    durationRuns: Annotated[int, about("The successes that have a duration.")]
    whollyPricedRuns: Annotated[int, about("The runs that `dollarsPerSuccess` rests on.")]
    dollarsPerSuccess: Annotated[
        float | None, about("The cost of all wholly priced runs, over the successes among them.")
    ]


class SpendDay(TypedDict):
    day: Day
    dollars: float | None
    byValue: Annotated[dict[str, float], about("The dollars of the costliest few values.")]
    others: Annotated[float, about("The dollars of all other values.")]
    withoutRun: NotRequired[WithoutRun]


class Breakdown(TypedDict):
    by: Annotated[str, about("The field or label of `breakdown` and `spendByDay`.")]
    breakdown: Annotated[list[BreakdownRow], about("The rows add up to the whole.")]
    spendByDay: list[SpendDay]
    valueOrder: Annotated[
        dict[str, dict[str, int]],
        about("For `by` and `surface`: each charted value's place by first use, for its colour."),
    ]
