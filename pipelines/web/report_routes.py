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
from pipelines.answers.senders import senders_page, silent_notice
from pipelines.answers.usage import usage_page
from pipelines.answers.widgets import Banner, Page
from pipelines.core.errors import NotFoundError
from pipelines.core.json import Json
from pipelines.report import gauges
from pipelines.report.aggregates import Aggregates
from pipelines.report.data_quality import LISTS, Freshness, data_quality
from pipelines.report.quality import KINDS, merged_pull_requests
from pipelines.report.run_list import Order
from pipelines.report.scope import FILTERS, MAX_DAYS_BY_HOUR, FilterName, TooLongForHoursError
from pipelines.report.senders import Senders
from pipelines.report.shapes.report import Report
from pipelines.warehouse.formats import to_json_value
from pipelines.warehouse.last_refresh import read_last_refresh
from pipelines.web.dashboard import Dashboard
from pipelines.web.parameters import BY, INTERVAL, PAGE, REPORT, SELECTION
from pipelines.web.routing import Routes

_SORT = {"sort": f"One of {', '.join(SORTS)}; descending after a `-`."}
_QUALITY = PAGE | {"list": f"The pull requests to list: {', '.join(KINDS)}."}
_DATA = PAGE | {"list": f"The list that `page` applies to: {', '.join(LISTS)}."}

router = Routes()


def _show_tab(
    dashboard: Dashboard,
    build: Callable[[Report, Links], Page],
    filtered_by: Collection[FilterName] = FILTERS,
    **defaults: str,
) -> Response:
    """Read the requested report, and render the tab that ``build`` makes from it."""
    query, notices = dashboard.query, []
    try:
        report = dashboard.answer(query.selection(**defaults)).report
    except TooLongForHoursError:  # The form keeps the interval while the reader widens the range.
        del query["interval"]
        report = dashboard.answer(query.selection(**defaults)).report
        why = f"Hourly charts cover {MAX_DAYS_BY_HOUR} days at most."
        notices.append(Banner("info", "Shown by day.", why))
    links, labels = dashboard.links(), report["labels"] if filtered_by == FILTERS else []
    tab_parameters = {dashboard.path: query.without(*SELECTION, *PAGE)}
    page = build(report, replace(links, by_page={**links.by_page, **tab_parameters}))
    return dashboard.show(
        replace(page, banners=[*notices, *page.banners]),
        fresh=report,
        filters=dashboard.form({**report["range"], **report["filters"]}),
        selected=filters_in_words(report["filters"], report["names"], filtered_by, labels),
        as_json=Links(dashboard.root_path, defaults | query.only(REPORT)).to("/metrics.json"),
    )


@router.page("/metrics/overview", SELECTION | BY)
def overview(dashboard: Dashboard) -> Response:
    """The Overview tab: problems and cost."""
    labels, shows_senders = dashboard.choices.label_names, dashboard.shows_senders

    def page(report: Report, links: Links) -> Page:
        silent = silent_notice(dashboard.senders(), report, links) if shows_senders else None
        return overview_page(report, links, dashboard.problems(report, links.zone), labels, silent)

    return _show_tab(dashboard, page, by="team" if "team" in labels else "agent")


@router.page("/metrics", REPORT | _SORT)
def usage(dashboard: Dashboard) -> Response:
    """The Usage tab."""
    order = Order.parse(dashboard.query["sort"], SORTS) if "sort" in dashboard.query else None
    labels = dashboard.choices.label_names
    return _show_tab(dashboard, lambda report, links: usage_page(report, links, order, labels))


@router.page("/metrics/health", SELECTION | INTERVAL)
def system_health(dashboard: Dashboard) -> Response:
    """The System health tab."""
    return _show_tab(dashboard, health_page)


@router.page("/metrics/quality", SELECTION | _QUALITY)
def review_quality(dashboard: Dashboard) -> Response:
    """What became of the pull requests that were reviewed."""
    number, kind = dashboard.query.count("page"), dashboard.query.choice("list", KINDS, "reverted")
    with dashboard.runs() as snapshot:
        scope = dashboard.query.selection().scope_in(snapshot, dashboard.settings)
        has_any = dashboard.choices.has_review_quality
        pulls = merged_pull_requests(Aggregates(snapshot, scope)) if has_any else []

    def page(report: Report, links: Links) -> Page:
        return quality_page(report, links, kind, list(filter(KINDS[kind], pulls)), number)

    return _show_tab(dashboard, page, ["agent", "repository"])


@router.page("/metrics/delivery", SELECTION)
def delivery(dashboard: Dashboard) -> Response:
    """The Delivery tab, when delivery is set up."""
    dashboard.require_own_folder()
    if not dashboard.settings.shows_delivery:
        raise NotFoundError("Delivery is off. Add [delivery] to closeout.toml to turn it on.")
    return _show_tab(dashboard, delivery_page, ["repository"])


@router.page("/metrics/data", SELECTION | _DATA, has_form=False)
def data(dashboard: Dashboard) -> Response:
    """The Data tab, about the whole history."""
    quality = _data_quality(dashboard)
    fresh = Freshness(refreshedAt=quality["refreshedAt"], newestRunAt=quality["newestRunAt"])
    as_json = Links(dashboard.root_path, dashboard.query.only(_DATA)).to("/metrics/data.json")
    return dashboard.show(data_page(quality, dashboard.links()), fresh=fresh, as_json=as_json)


@router.reads("/metrics/data.json", _DATA)
def data_as_json(dashboard: Dashboard) -> object:
    """The Data tab's lists, whose rows have the published tables' column names."""
    return to_json_value(_data_quality(dashboard))


def _data_quality(dashboard: Dashboard) -> Json:
    with dashboard.own_snapshot() as snapshot:
        return data_quality(
            snapshot, dashboard.query.get("list", "badLines"), dashboard.query.count("page")
        )


@router.page("/senders", SELECTION, has_form=False)
def senders(dashboard: Dashboard) -> Response:
    """The Senders tab: whose data is arriving, and who is silent."""
    links = Links(dashboard.root_path, zone=dashboard.links().zone)
    page = senders_page(dashboard.senders(), links)
    return dashboard.show(page, as_json=links.to("/senders.json"))


@router.reads("/senders.json", answer=Senders)
def senders_as_json(dashboard: Dashboard) -> Senders:
    """Each sender and person, as `closeout senders --json` lists them."""
    return dashboard.senders()


@router.reads("/metrics.json", REPORT, Report)
def report(dashboard: Dashboard) -> Response:
    """The report, as `closeout report --json` gives it. Send its ETag back to get a 304."""
    answer = dashboard.answer(dashboard.query.selection())
    client_etags = dashboard.request.headers.get("if-none-match", "")
    if {tag.strip().removeprefix("W/") for tag in client_etags.split(",")} & {answer.etag, "*"}:
        return Response(status_code=304, headers={"ETag": answer.etag})
    return Response(answer.body, media_type="application/json", headers={"ETag": answer.etag})


@router.reads("/metrics/prometheus", kind=Response)
def prometheus(dashboard: Dashboard) -> Response:
    """Each agent's last 7 days, objectives, budgets, freshness, quarantine and the backlog."""
    last = read_last_refresh(dashboard.folder)
    has_failed = gauges.Gauge("last_refresh_failed", bool(last and last.failures))
    folder_gauges = [] if dashboard.shows_all_sites else [has_failed]  # Meaningless across sites.
    registry, families = CollectorRegistry(), {}
    for name, value, labels in (*dashboard.published_metrics(), *folder_gauges):
        if name not in families:
            families[name] = Gauge(f"closeout_{name}", gauges.HELP[name], labels, registry=registry)
        (families[name].labels(**labels) if labels else families[name]).set(value or 0)
    return Response(generate_latest(registry), media_type="text/plain; version=0.0.4")
