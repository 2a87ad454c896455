"""Both tabs as one file that needs no server."""

from pipelines.report.figures import Json
from pipelines.times import utc_now
from pipelines.web.links import Links
from pipelines.web.pages.common import stale_banners
from pipelines.web.pages.health import health_page
from pipelines.web.pages.usage import usage_page
from pipelines.web.render import Frame, render


def offline_page(report: Json) -> str:
    links = Links(is_offline=True)
    pages = [health_page(report, links), usage_page(report, links)]
    frame = Frame(
        tabs=[(page.title, f"#{page.key}", False) for page in pages],
        banners=stale_banners(report, utc_now()),
        refreshed_at=report["refreshedAt"],
        selected=", ".join(f"{key} {value}" for key, value in report["filters"].items() if value),
    )
    return render(frame, *pages)
