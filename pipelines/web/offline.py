"""Both tabs as one file that needs no server."""

from collections.abc import Sequence
from dataclasses import replace

from pipelines.core.times import utc_now
from pipelines.report.shapes.report import Report
from pipelines.report.sites import LEFT_OUT, silent_sites
from pipelines.report.wording import chosen_filters
from pipelines.web.links import Links
from pipelines.web.pages.common import stale_banners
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
    frame = Frame(
        tabs=[(page.title, f"#{page.key}", False) for page in pages],
        banners=[*banners, *_of_sites(report), *stale_banners(report, utc_now())],
        refreshed_at=report["refreshedAt"],
        selected=chosen_filters(report),
    )
    return render(frame, *pages)


def _of_sites(report: Report) -> list[Banner]:
    if not (sites := report.get("sites")):
        return []
    about = Banner("info", f"All sites: {', '.join(one['site'] for one in sites)}.", LEFT_OUT)
    return [*(Banner("warning", text) for text in silent_sites(sites, utc_now())), about]
