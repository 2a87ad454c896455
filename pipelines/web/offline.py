"""Both tabs as one file that needs no server."""

from collections.abc import Sequence
from dataclasses import replace

from pipelines.core.times import utc_now
from pipelines.report.shapes.report import Report
from pipelines.report.wording import chosen_filters
from pipelines.web.links import Links
from pipelines.web.pages.common import all_sites_banners, silent_site_banners, stale_banners
from pipelines.web.pages.goals import goal_cards
from pipelines.web.pages.health import health_page
from pipelines.web.pages.usage import usage_page
from pipelines.web.render import Frame, render
from pipelines.web.widgets import Banner


def offline_page(report: Report, banners: Sequence[Banner] = ()) -> str:
    links = Links(is_offline=True)
    health = health_page(report, links)
    health = replace(health, cards=[*goal_cards(report, links), *health.cards])
    pages = [health, usage_page(report, links)]
    sites, now = report.get("sites", []), utc_now()
    frame = Frame(
        tabs=[(page.title, f"#{page.key}", False) for page in pages],
        banners=[
            *banners,
            *silent_site_banners(sites, now),
            *all_sites_banners(sites),
            *stale_banners(report, now),
        ],
        refreshed_at=report["refreshedAt"],
        selected=chosen_filters(report),
    )
    return render(frame, *pages)
