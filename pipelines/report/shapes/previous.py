"""The report's ``previous``."""

from typing import Annotated, Literal, TypedDict

from pipelines.report.shapes.common import Day, Instant, Span, about
from pipelines.report.shapes.system import TileKey, Tiles
from pipelines.report.shapes.usage import UsageTotals

Figure = Literal[
    "runs",
    "succeeded",
    "wallMs",
    "pullRequests",
    "p50Ms",
    "p95Ms",
    "dollars",
    "dollarsPerReview",
    "dollarsPerRun",
    TileKey,
]
WhyWithheld = Literal["beforeHistory", "outcomesMissing", "setupsMissing", "costsMissing"]


class PreviousRange(Span):
    days: int
    until: Annotated[Instant, about("Where it ends, which `isCutShort` makes earlier than `to`.")]


class PreviousSystem(TypedDict):
    tiles: Tiles


class Previous(TypedDict):
    """As many days just before the range."""

    range: PreviousRange
    isCutShort: Annotated[bool, about("Cut to the time that has elapsed of the range.")]
    historyFrom: Annotated[Day | None, about("The day of the chosen agents' first run.")]
    usage: UsageTotals
    system: PreviousSystem
    change: Annotated[
        dict[Figure, float | None], about("A share's difference; any other's relative change.")
    ]
    withheld: Annotated[
        dict[Figure, WhyWithheld], about("The changes that are left null, and why.")
    ]
