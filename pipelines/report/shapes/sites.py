"""What a report over all sites has besides."""

from typing import Annotated, TypedDict

from pipelines.report.shapes.common import about


class SiteState(TypedDict):
    site: str
    refreshedAt: Annotated[str, about("The clock of the refresh that it last sent.")]


class SharedRun(TypedDict):
    runId: str
    sites: list[str]


class SharedRuns(TypedDict):
    """Run ids of the range that several sites hold. Each site's run is counted."""

    count: int
    first: list[SharedRun]


class SitesSection(TypedDict, total=False):
    sites: Annotated[list[SiteState], about("Only from ClickHouse.")]
    sharedRuns: SharedRuns
