"""The report as a whole."""

from typing import Annotated, Literal, TypedDict

from pipelines.report.shapes.alerts import ReportedAlert
from pipelines.report.shapes.breakdown import Breakdown
from pipelines.report.shapes.common import Day, Instant, Span, about
from pipelines.report.shapes.delivery import DeliverySection
from pipelines.report.shapes.goals import Goals
from pipelines.report.shapes.previous import Previous
from pipelines.report.shapes.quality import Quality
from pipelines.report.shapes.sites import SitesSection
from pipelines.report.shapes.system import System
from pipelines.report.shapes.usage import Usage

FilterName = Literal["agent", "repository", "requester", "surface"]


class Range(Span):
    days: int


class Filters(TypedDict):
    agent: Annotated[str, about("`*` is every agent.")]
    repository: str | None
    requester: str | None
    surface: str | None


class LabelFilter(TypedDict):
    name: str
    value: str


class Freshness(TypedDict):
    refreshedAt: Instant
    newestRunAt: Annotated[Instant | None, about("The latest finish, whatever the filters.")]


class Has(TypedDict):
    """What the chosen agents' runs can have, by their whole history."""

    workspaces: bool
    verdicts: bool


class PullRequests(TypedDict):
    """Those from GitHub, whatever the agent. The two `loaded` counts ignore the range."""

    loaded: int
    loadedMerged: int
    opened: int
    merged: int
    closedUnmerged: int


class DataCounts(TypedDict):
    """Run ids by state, and what is in doubt. Over the whole history, and unweighted."""

    closed: int
    fromPoint: Annotated[int, about("Known from a point, without a close.")]
    swept: Annotated[int, about("Given up, as they never ended.")]
    awaitingSuccessor: int
    provisional: Annotated[int, about("Started, not closed.")]
    conflicts: Annotated[int, about("Runs whose closes disagree.")]
    quarantined: Annotated[int, about("Events that were refused.")]
    unattributedTokens: Annotated[int, about("Of no known run. They are in the spend totals.")]


class AgentHistory(Span):
    """An agent's runs over the whole history, with its first and last day."""

    agent: str
    runs: int


class UnknownFilter(TypedDict):
    """A filter's value that no run ever had."""

    name: str
    value: str
    suggestions: Annotated[list[str], about("Similar values that runs have.")]


class Report(Freshness, Breakdown, Goals, DeliverySection, SitesSection):
    """Days are those of `timeZone`, counts and sums are weighted, and null means no data."""

    range: Range
    timeZone: str
    filters: Filters
    labels: Annotated[list[LabelFilter], about("The labels that narrow it.")]
    names: Annotated[dict[str, str], about("The names of the ids in `filters`.")]
    partialDay: Annotated[Day | None, about("The last refresh's day, when it is in the range.")]
    maxSampleInterval: Annotated[int, about("The greatest weight. Above 1, figures are estimates.")]
    has: Has
    usage: Usage
    pullRequests: PullRequests | None
    quality: Annotated[Quality | None, about("Null when no pull request is loaded.")]
    system: System
    alerts: list[ReportedAlert]
    data: DataCounts
    available: list[AgentHistory]
    allTime: Annotated[Span, about("The range that `from=all` selects.")]
    unknownFilters: Annotated[list[UnknownFilter], about("Only when the report is empty.")]
    latestRange: Annotated[Span | None, about("When the range has no runs, the latest that has.")]
    latestRangeByAgent: Annotated[dict[str, Span], about("The same for each agent, and for `*`.")]
    previous: Previous
