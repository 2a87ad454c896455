"""The report's ``usage``."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.core.vocabulary import COST_BASES, REVIEW_VERDICTS, SEVERITIES
from pipelines.report.shapes.common import Day, Hour, Named, Quantiles, Share, about

TokenKey = Literal["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"]
WallMs = Annotated[int | None, about("The durations of all its runs, added up.")]


class WithoutRun(TypedDict):
    """The part of the spend that belongs to no run. No figure for each run includes it."""

    dollars: float | None
    tokens: int


class Spend(TypedDict):
    dollars: float | None
    withoutRun: NotRequired[WithoutRun]
    runsWithoutCost: NotRequired[Annotated[int, about("In a table's row, when there are any.")]]
    unpricedTokens: Annotated[int, about("Tokens that have no price, and are not in `dollars`.")]


class Cost(Spend):
    dollarsPerReview: Annotated[float | None, about("Reviewers' dollars, over priced reviews.")]
    unpricedReviews: int
    dollarsPerRun: Annotated[float | None, about("It leaves out `unpricedRuns`.")]
    unpricedRuns: int


class CostWithBases(Cost):
    byBasis: Annotated[
        dict[str, float | None], about("`dollars`, by where the price is from.", keys=COST_BASES)
    ]


class Duration(Quantiles):
    runs: Annotated[int, about("The successes that have a duration.")]


class _Counts(TypedDict):
    runs: int
    succeeded: int
    wallMs: WallMs
    duration: Duration
    pullRequests: Annotated[int, about("Those that had a review.")]
    verdicts: Annotated[dict[str, int], about("Reviews by verdict.", keys=REVIEW_VERDICTS)]
    findings: Annotated[dict[str, int], about("By severity.", keys=("total", *SEVERITIES))]


class UsageTotals(_Counts):
    cost: Cost


class Tokens(TypedDict):
    inputTokens: int | None
    outputTokens: int | None
    cacheReadTokens: int | None
    cacheWriteTokens: int | None


class ModelSpend(Named, Tokens, Spend):
    """A model's own tokens and dollars. A run that used two models counts under both."""

    model: str
    runs: int


class UsageDay(TypedDict):
    day: Day
    runs: int
    bySurface: Annotated[dict[str, int], about("Runs by surface.")]


class UsageHour(TypedDict):
    at: Hour
    runs: int
    bySurface: Annotated[dict[str, int], about("Runs by surface.")]
    dollars: float | None


class Stage(TypedDict):
    p50Ms: int | None
    p95Ms: int | None


class Queue(TypedDict):
    """Of the runs that say when they were asked for, whatever their outcome."""

    runs: int
    queued: Annotated[Stage, about("From the request to the start.")]
    worked: Annotated[Stage, about("From the start to the finish.")]


class Times(Named, Quantiles):
    runs: int
    succeeded: int
    wallMs: WallMs
    runsWithoutDuration: Annotated[int, about("Of any outcome. `wallMs` leaves them out.")]
    durationRuns: Annotated[int, about("The successes that have a duration.")]
    cost: Spend


class RequesterUsage(Times):
    requester: str


class SurfaceUsage(Times):
    surface: str


class Rates(Named):
    runs: int
    runSuccessRate: Share
    warmStartShare: Share
    cost: Spend


class RepositoryUsage(Rates):
    repository: str


class ModelUsage(Rates):
    model: Annotated[str, about("The main model, under which a run counts wholly.")]


class HistogramBar(TypedDict):
    minute: Annotated[int, about("A duration in whole minutes; 30 holds anything longer.")]
    runs: int


class ReviewCount(TypedDict):
    reviews: int
    pullRequests: Annotated[int, about("Those that had this many reviews.")]


class UsageHours(TypedDict):
    byHour: NotRequired[Annotated[list[UsageHour], about("With `interval=hour`.")]]


class Usage(_Counts, UsageHours):
    cost: CostWithBases
    spendByModel: list[ModelSpend]
    byDay: list[UsageDay]
    queue: Queue
    byRequester: list[RequesterUsage]
    bySurface: list[SurfaceUsage]
    byRepository: list[RepositoryUsage]
    byModel: list[ModelUsage]
    histogram: list[HistogramBar]
    reviewsPerPullRequest: Annotated[list[ReviewCount] | None, about("Null with sampled rows.")]
