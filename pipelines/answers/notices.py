"""The banners above every page: what is wrong with the data folder or with the sites."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from pipelines.answers.widgets import Banner
from pipelines.core.folder import DataFolder
from pipelines.core.times import from_ms, iso, parse_ms
from pipelines.core.wording import format_time
from pipelines.core.zones import UTC_ZONE
from pipelines.report.sites import PER_SITE_PAGES_NOTICE, SiteState, silent_sites
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.warehouse.snapshots import STALE_AFTER

_STALE = {
    "refreshedAt": ("last refresh", "Run `closeout refresh`, and check the schedule."),
    "newestRunAt": ("newest run", "Check that your agents' files are still arriving."),
}


def failure_banners(folder: DataFolder, zone: str = UTC_ZONE) -> list[Banner]:
    """Report a failed refresh and failed models, which the old snapshot cannot know about."""
    last = read_last_refresh(folder)
    broken_models = [Banner("warning", text) for text in last.model_errors] if last else []
    if not (last and last.failures):
        return broken_models
    at = format_time(iso(last.failed_at or last.started_at), zone)
    again = " Another is under way." if last.result == "running" else ""
    why = f"{last.failures[0][:500].rstrip('.')}. What is shown may be out of date.{again}"
    return [Banner("alert", f"The last refresh failed, at {at}.", why), *broken_models]


def silent_site_banners(sites: Sequence[SiteState], now: datetime) -> list[Banner]:
    return [Banner("warning", text) for text in silent_sites(sites, now)]


def all_sites_banners(sites: Sequence[SiteState]) -> list[Banner]:
    names = ", ".join(site["site"] for site in sites)
    return [Banner("info", f"All sites: {names}.", PER_SITE_PAGES_NOTICE)] if sites else []


def stale_banners(fresh: Mapping[str, Any], now: datetime, zone: str = UTC_ZONE) -> list[Banner]:
    """Warn if the last refresh or newest run is old, so that stale data does not look healthy."""
    too_old = f"is over {STALE_AFTER // timedelta(hours=1)} hours old."
    return [
        Banner("warning", f"The {what} {too_old}", f"It was at {format_time(at, zone)}. {advice}")
        for key, (what, advice) in _STALE.items()
        if (at := fresh[key]) and now - from_ms(parse_ms(at)) > STALE_AFTER
    ]
