"""The routes of the report's tabs, and of the same figures as JSON and for Prometheus."""

from collections.abc import Callable, Collection
from dataclasses import replace

from fastapi import Response
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from pipelines.answers.breakdown import SORTS
from pipelines.answers.data import data_page
from pipelines.answers.delivery import delivery_page
from pipelines.answers.health import health_page
from pipelines.answers.links import Links
from pipelines.answers.overview import overview_page
from pipelines.answers.quality import quality_page
from pipelines.answers.selection import filters_in_words
from pipelines.answers.usage import usage_page
from pipelines.answers.widgets import Banner, Page
from pipelines.core.errors import NotFoundError
from pipelines.core.json import Json
from pipelines.report import gauges
from pipelines.report.aggregates import Aggregates
from pipelines.report.data_quality import LISTS, Freshness, data_quality
from pipelines.report.quality import KINDS, merged_pull_requests
from pipelines.report.run_list import Order
from pipelines.report.scope import FILTERS, MOST_DAYS_BY_HOUR, FilterName, TooLongForHoursError
from pipelines.report.shapes.report import Report
from pipelines.warehouse.formats import to_json_value
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.web.dashboard import Dashboard
from pipelines.web.parameters import BY, INTERVAL, PAGE, REPORT, SELECTION
from pipelines.web.routing import Routes

_SORT = {"sort": f"One of {', '.join(SORTS)}; descending after a `-`."}
_QUALITY = PAGE | {"list": f"Which to list: {', '.join(KINDS)}."}
_DATA = PAGE | {"list": f"The list that `page` is of: {', '.join(LISTS)}."}

router = Routes()


def _tab(
    site: Dashboard,
    build: Callable[[Report, Links], Page],
    filtered_by: Collection[FilterName] = FILTERS,
    **defaults: str,
) -> Response:
    asked, notices = site.asked, []
    try:
        report = site.answer(asked.selection(**defaults)).report
    except TooLongForHoursError:  # The form keeps the interval while the reader widens the range.
        del asked["interval"]
        report = site.answer(asked.selection(**defaults)).report
        why = f"Hours are for {MOST_DAYS_BY_HOUR} days at most."
        notices.append(Banner("info", "Shown by day.", why))
    links, labels = site.links(), report["labels"] if filtered_by == FILTERS else []
    own = {site.path: asked.without(*SELECTION, *PAGE)}
    page = build(report, replace(links, by_page={**links.by_page, **own}))
    return site.show(
        replace(page, banners=[*notices, *page.banners]),
        fresh=report,
        filters=site.form({**report["range"], **report["filters"]}),
        selected=filters_in_words(report["filters"], report["names"], filtered_by, labels),
        as_json=Links(site.root_path, defaults | asked.only(REPORT)).to("/metrics.json"),
    )


@router.page("/metrics/overview", SELECTION | BY)
def overview(site: Dashboard) -> Response:
    """Is anything wrong, and what does it cost?"""
    labels = site.choices.label_names

    def page(report: Report, links: Links) -> Page:
        return overview_page(report, links, site.problems(report, links.zone), labels)

    return _tab(site, page, by="team" if "team" in labels else "agent")


@router.page("/metrics", REPORT | _SORT)
def usage(site: Dashboard) -> Response:
    """The Usage tab."""
    order = Order.parse(site.asked["sort"], SORTS) if "sort" in site.asked else None
    labels = site.choices.label_names
    return _tab(site, lambda report, links: usage_page(report, links, order, labels))


@router.page("/metrics/health", SELECTION | INTERVAL)
def system_health(site: Dashboard) -> Response:
    """The System health tab."""
    return _tab(site, health_page)


@router.page("/metrics/quality", SELECTION | _QUALITY)
def review_quality(site: Dashboard) -> Response:
    """What became of the pull requests that were reviewed."""
    number, kind = site.asked.count("page"), site.asked.choice("list", KINDS, "reverted")
    with site.runs() as snapshot:
        scope = site.asked.selection().scope_in(snapshot, site.settings)
        has_any = site.choices.has_review_quality
        pulls = merged_pull_requests(Aggregates(snapshot, scope)) if has_any else []

    def page(report: Report, links: Links) -> Page:
        return quality_page(report, links, kind, list(filter(KINDS[kind], pulls)), number)

    return _tab(site, page, ["agent", "repository"])


@router.page("/metrics/delivery", SELECTION)
def delivery(site: Dashboard) -> Response:
    """The Delivery tab, when delivery is set up."""
    site.require_own_folder()
    if not site.settings.shows_delivery:
        raise NotFoundError("Delivery is off. Add [delivery] to closeout.toml to turn it on.")
    return _tab(site, delivery_page, ["repository"])


@router.page("/metrics/data", SELECTION | _DATA, has_form=False)
def data(site: Dashboard) -> Response:
    """The Data tab, about the whole history."""
    quality = _data_quality(site)
    fresh = Freshness(refreshedAt=quality["refreshedAt"], newestRunAt=quality["newestRunAt"])
    as_json = Links(site.root_path, site.asked.only(_DATA)).to("/metrics/data.json")
    return site.show(data_page(quality, site.links()), fresh=fresh, as_json=as_json)


@router.reads("/metrics/data.json", _DATA)
def data_as_json(site: Dashboard) -> object:
    """The Data tab's lists, whose rows have the published tables' column names."""
    return to_json_value(_data_quality(site))


def _data_quality(site: Dashboard) -> Json:
    with site.own_snapshot() as snapshot:
        return data_quality(snapshot, site.asked.get("list", "badLines"), site.asked.count("page"))


@router.reads("/metrics.json", REPORT, Report)
def report(site: Dashboard) -> Response:
    """The report, as `closeout report --json` gives it. Send its ETag back to get a 304."""
    answer, held = (
        site.answer(site.asked.selection()),
        site.request.headers.get("if-none-match", ""),
    )
    if {tag.strip().removeprefix("W/") for tag in held.split(",")} & {answer.etag, "*"}:
        return Response(status_code=304, headers={"ETag": answer.etag})
    return Response(answer.body, media_type="application/json", headers={"ETag": answer.etag})


@router.reads("/metrics/prometheus", kind=Response)
def prometheus(site: Dashboard) -> Response:
    """Each agent's last 7 days, objectives, budgets, freshness, quarantine and the backlog."""
    last = read_last_refresh(site.folder)
    has_failed = gauges.Gauge("last_refresh_failed", bool(last and last.failures))
    own = [] if site.is_of_sites else [has_failed]  # This folder's says nothing of the sites'.
    registry, families = CollectorRegistry(), {}
    for name, value, labels in (*site.published_metrics(), *own):
        if name not in families:
            families[name] = Gauge(f"closeout_{name}", gauges.HELP[name], labels, registry=registry)
        (families[name].labels(**labels) if labels else families[name]).set(value or 0)
    return Response(generate_latest(registry), media_type="text/plain; version=0.0.4")
