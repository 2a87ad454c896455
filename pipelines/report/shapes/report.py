"""The report as a whole. Each section's type is beside the code that fills it."""

from typing import Annotated

from pipelines.report.alerts.findings import ReportedAlert
from pipelines.report.breakdown import Breakdown
from pipelines.report.choices import UnknownFilter
from pipelines.report.data_quality import DataCounts, Freshness
from pipelines.report.delivery import DeliverySection
from pipelines.report.figures import Day, Span, describe
from pipelines.report.goals.budgets import ReportedBudget
from pipelines.report.goals.objectives import ReportedObjective
from pipelines.report.previous import Previous
from pipelines.report.quality import PullRequests, Quality
from pipelines.report.scope import ReportedScope
from pipelines.report.sites import SitesSection
from pipelines.report.system import RunFeatures, System
from pipelines.report.usage import Usage


class AgentHistory(Span):
    """An agent's runs over the whole history, with its first and last day."""

    agent: str
    runs: int


class Report(ReportedScope, Freshness, Breakdown, DeliverySection, SitesSection):
    """Days are those of `timeZone`, counts and sums are weighted, and null means no data."""

    names: Annotated[dict[str, str], describe("Display names for the ids in `filters`.")]
    partialDay: Annotated[Day | None, describe("The last refresh's day, when it is in the range.")]
    maxSampleInterval: Annotated[
        int, describe("The greatest weight. Above 1, figures are estimates.")
    ]
    has: RunFeatures
    usage: Usage
    pullRequests: PullRequests | None
    quality: Annotated[Quality | None, describe("Null when no pull request is loaded.")]
    system: System
    alerts: list[ReportedAlert]
    objectives: list[ReportedObjective]
    budgets: list[ReportedBudget]
    data: DataCounts
    available: list[AgentHistory]
    allTime: Annotated[Span, describe("The range that `from=all` selects.")]
    unknownFilters: Annotated[list[UnknownFilter], describe("Filled only for an empty report.")]
    latestRange: Annotated[Span | None, describe("For an empty range, the latest range with runs.")]
    latestRangeByAgent: Annotated[
        dict[str, Span], describe("`latestRange` for each agent, and for `*`.")
    ]
    previous: Previous
