"""The Overview, Usage and System health as one file that needs no server."""

from pipelines.answers import notices
from pipelines.answers.health import health_page
from pipelines.answers.links import NO_LINKS
from pipelines.answers.overview import overview_page
from pipelines.answers.selection import chosen_filters
from pipelines.answers.usage import usage_page
from pipelines.core.folder import DataFolder
from pipelines.core.times import utc_now
from pipelines.report.shapes.report import Report
from pipelines.web.render import Frame, render


def offline_page(report: Report, folder: DataFolder | None = None) -> str:
    sites, now, zone = report.get("sites", []), utc_now(), report["timeZone"]
    problems = notices.failure_banners(folder) if folder else []
    problems += notices.silent_site_banners(sites, now) + notices.stale_banners(report, now, zone)
    overview = overview_page(report, NO_LINKS, problems)
    pages = [overview, usage_page(report, NO_LINKS), health_page(report, NO_LINKS)]
    frame = Frame(
        tabs=[(page.title, f"#{page.key}", False) for page in pages],
        banners=[*problems, *notices.all_sites_banners(sites)],
        zone=zone,
        refreshed_at=report["refreshedAt"],
        selected=chosen_filters(report),
    )
    return render(frame, *pages)
