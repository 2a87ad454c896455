"""The report's ``system``."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.core.settings import ReasonClass
from pipelines.report.shapes.common import Day, Hour, Share, Span, about

TileKey = Literal["runSuccessRate", "warmStartShare", "lostAtSetup", "reviewsWithVerdict"]


class Tiles(TypedDict):
    runSuccessRate: Annotated[Share, about("Of runs with an outcome other than `cancellation`.")]
    warmStartShare: Annotated[Share, about("Of warm and cold starts.")]
    lostAtSetup: Annotated[Share, about("Runs that got no workspace, of all runs.")]
    reviewsWithVerdict: Annotated[Share, about("Reviews over runs. It can pass 1.")]


class Health(TypedDict):
    byWorkspace: Annotated[dict[str, int], about("Runs by workspace.")]
    warmStartShare: Share
    runSuccessRate: Share


class SystemDay(Health):
    day: Day


class SystemHour(Health):
    at: Hour


SetupReason = TypedDict("SetupReason", {"reason": str, "class": ReasonClass, "runs": int})


class ErrorType(TypedDict):
    errorType: str
    runs: int


class Timing(TypedDict):
    runs: int
    p50Ms: Annotated[int | None, about("The median duration, over all outcomes.")]
    p50ReadyMs: Annotated[int | None, about("The median time to get ready.")]


class WorkspaceTiming(Timing):
    workspace: str


class ColdStartCost(TypedDict):
    """A cold start's two medians, less those of `coldStartBaseline`."""

    workspace: str
    runs: int
    extraMs: int | None
    extraReadyMs: int | None
    totalExtraMs: Annotated[int | None, about("`extraMs` times `runs`.")]


class WarmStarts(Span, Timing):
    """The warm starts of the range or, when it has under 20, the latest ones."""

    isInRange: bool


class ColdStarts(TypedDict):
    coldStartCost: list[ColdStartCost]
    coldStartBaseline: WarmStarts | None


class FailedWrites(TypedDict):
    """The producer's newest counts of the rows that it failed to write, whatever the range."""

    run: int | None
    review: int | None


class SystemHours(TypedDict):
    byHour: NotRequired[Annotated[list[SystemHour], about("With `interval=hour`.")]]


class System(ColdStarts, SystemHours):
    tiles: Tiles
    unclassified: Annotated[int, about("Errors of unknown cause.")]
    outcomeNotRecorded: int
    firstFullyRecordedDay: Annotated[Day | None, about("From then on, every run has an outcome.")]
    outcomes: Annotated[dict[str, int], about("Runs by outcome.")]
    byDay: list[SystemDay]
    setupReasons: Annotated[list[SetupReason], about("Why runs got a cold start, or no workspace.")]
    errorTypes: list[ErrorType]
    byWorkspace: list[WorkspaceTiming]
    failedWrites: FailedWrites | None
