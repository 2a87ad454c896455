"""The report's ``sites`` and ``sharedRuns``, and the notices about them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, TypedDict

from pipelines.core.text import pluralize
from pipelines.core.times import from_ms, iso, parse_ms
from pipelines.core.wording import format_time
from pipelines.report.aggregates import Aggregates
from pipelines.report.engines import sites_of
from pipelines.report.figures import describe
from pipelines.sites.manifests import Pointer
from pipelines.warehouse.connection import Readable
from pipelines.warehouse.snapshots import STALE_AFTER

PER_SITE_PAGES_NOTICE = (
    "A run's events, the quarantine, delivery and flow are on each site's own dashboard."
)


class SiteState(TypedDict):
    site: str
    refreshedAt: Annotated[str, describe("The clock of the site's last sent refresh.")]


class SharedRun(TypedDict):
    runId: str
    sites: list[str]


class SharedRuns(TypedDict):
    """Run ids of the range that more than one site holds. Each site's run is counted."""

    count: int
    first: list[SharedRun]


class SitesSection(TypedDict, total=False):
    sites: Annotated[list[SiteState], describe("Only from ClickHouse.")]
    sharedRuns: SharedRuns


def sites_section(aggregates: Aggregates) -> SitesSection:
    if not (sites := sites_of(aggregates.snapshot)):
        return {}
    count, first = sites.shared_run_ids(aggregates.scope.from_at, aggregates.scope.until_at)
    shared: list[SharedRun] = [
        {"runId": run_id, "sites": holders} for run_id, holders in first.items()
    ]
    return {"sites": site_states(sites), "sharedRuns": {"count": count, "first": shared}}


def site_states(snapshot: Readable) -> list[SiteState]:
    return site_states_from_pointers(sites.pointers if (sites := sites_of(snapshot)) else {})


def site_states_from_pointers(pointers: Mapping[str, Pointer]) -> list[SiteState]:
    return [{"site": name, "refreshedAt": iso(p.manifest.clock)} for name, p in pointers.items()]


def silent_sites(sites: Sequence[SiteState], now: datetime) -> list[str]:
    """Return a notice for each stale site, which the newest site's clock would otherwise hide."""
    return [
        f"The site {site['site']} has sent nothing since {format_time(site['refreshedAt'])}."
        for site in sites
        if now - from_ms(parse_ms(site["refreshedAt"])) > STALE_AFTER
    ]


def shared_runs_notice(shared: SharedRuns | None) -> str | None:
    if not shared or not shared["count"]:
        return None
    named = "; ".join(f"{run['runId']} ({', '.join(run['sites'])})" for run in shared["first"])
    ids = pluralize(shared["count"], "run id")
    return f"Held by more than one site, and counted for each: {ids}, such as {named}."
