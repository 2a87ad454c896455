"""The Overview, Usage and System health as one file that needs no server."""

from collections.abc import Sequence

from pipelines.answers.common import all_sites_banners, silent_site_banners, stale_banners
from pipelines.answers.health import health_page
from pipelines.answers.links import Links
from pipelines.answers.overview import overview_page
from pipelines.answers.usage import usage_page
from pipelines.answers.widgets import Banner
from pipelines.core.times import utc_now
from pipelines.report.shapes.report import Report
from pipelines.report.wording import chosen_filters
from pipelines.web.render import Frame, render


def offline_page(report: Report, banners: Sequence[Banner] = ()) -> str:
    links = Links(is_offline=True)
    sites, now, zone = report.get("sites", []), utc_now(), report["timeZone"]
    notices = [*banners, *silent_site_banners(sites, now), *stale_banners(report, now, zone)]
    pages = [
        overview_page(report, links, notices),
        usage_page(report, links),
        health_page(report, links),
    ]
    frame = Frame(
        tabs=[(page.title, f"#{page.key}", False) for page in pages],
        banners=[*notices, *all_sites_banners(sites)],
        zone=zone,
        refreshed_at=report["refreshedAt"],
        selected=chosen_filters(report),
    )
    return render(frame, *pages)
