"""What `closeout compare` answers."""

from typing import Annotated, Literal, TypedDict

from pipelines.report.shapes.common import Named, about
from pipelines.report.shapes.report import Filters, Freshness, LabelFilter, Range

ComparedMetric = Literal["runSuccessRate", "p50Ms", "dollarsPerSuccess"]
Verdict = Literal["better", "worse", "unclear"]


class Difference(TypedDict):
    a: float | None
    b: float | None
    difference: Annotated[float | None, about("B less A.")]
    interval: Annotated[list[float] | None, about("Its 95% interval. Null under 30 runs a side.")]
    verdict: Annotated[Verdict, about("Of B.")]


class Compared(Difference):
    """With each repository that both ran on given the same weight on both sides."""

    runsA: Annotated[int, about("The rows that the figure rests on.")]
    runsB: int
    moreRuns: Annotated[int | None, about("If unclear, about how many would settle its size.")]
    sharesNoRepository: Annotated[bool, about("So the figures are plain, and the verdict unclear.")]
    mixChangesVerdict: Annotated[bool, about("`plain` has another verdict.")]
    plain: Annotated[Difference, about("Of all runs, whatever their repositories.")]


class Side(Named):
    value: str
    agents: Annotated[list[str], about("Whose runs they are.")]
    runs: int
    runsElsewhere: Annotated[int, about("On repositories that the other side never ran on.")]


class Comparison(Freshness):
    range: Range
    timeZone: str
    filters: Filters
    labels: list[LabelFilter]
    by: str
    a: Side
    b: Side
    sharedRepositories: int
    runSuccessRate: Compared
    p50Ms: Compared
    dollarsPerSuccess: Compared
    summary: Annotated[str, about("The verdicts in plain words.")]
