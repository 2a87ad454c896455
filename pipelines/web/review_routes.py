"""The routes of the report."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from pipelines.answers.data import data_page
from pipelines.answers.delivery import delivery_page
from pipelines.answers.health import health_page
from pipelines.answers.links import Links
from pipelines.answers.rankings import SORTS
from pipelines.answers.usage import usage_page
from pipelines.answers.widgets import Banner, Page
from pipelines.core.errors import BadParameterError, NotFoundError
from pipelines.core.json import Json
from pipelines.report.data_quality import LISTS, data_quality
from pipelines.report.hours import MOST_DAYS_BY_HOUR, TooLongForHoursError
from pipelines.report.order import Order
from pipelines.report.quality import KINDS
from pipelines.report.run_list import whole_number
from pipelines.report.scope import FILTERS
from pipelines.report.shapes.report import FilterName, Freshness, Report
from pipelines.report.wording import filters_in_words
from pipelines.warehouse.formats import plain
from pipelines.warehouse.snapshots import open_snapshot
from pipelines.web.access import address_of, caller_of
from pipelines.web.parameters import (
    BY,
    INTERVAL,
    PAGE,
    RUN_LIST,
    SELECTION,
    as_typed,
    documented,
    read_parameters,
    selection_of,
)
from pipelines.web.site import Site

_REPORT, _HEALTH = SELECTION | BY | INTERVAL, SELECTION | INTERVAL
_USAGE = _REPORT | {"sort": f"One of {', '.join(SORTS)}; descending after a `-`."}
_DATA = PAGE | {"list": f"The list that `page` is of: {', '.join(LISTS)}."}
# The pages that have the filter form, and their parameters.
FORMS: dict[str, Mapping[str, str]] = {
    "/metrics": _USAGE,
    "/metrics/overview": SELECTION | BY,
    "/metrics/health": _HEALTH,
    "/metrics/compare": SELECTION
    | BY
    | {"a": "The value to compare with.", "b": "The one judged."},
    "/metrics/quality": SELECTION | PAGE | {"list": f"Which to list: {', '.join(KINDS)}."},
    "/metrics/delivery": SELECTION,
    "/runs": RUN_LIST | PAGE,
}

router = APIRouter()


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site.seen_by(caller_of(request), address_of(request))


def report_tab(
    request: Request,
    path: str,
    build: Callable[[Report, Links], Page],
    filtered_by: Collection[FilterName] = FILTERS,
    **defaults: str,
) -> HTMLResponse:
    site, parameters = site_of(request), read_parameters(request, FORMS[path])
    notices = []
    try:
        report = site.answer(selection_of(defaults | parameters)).report
    except TooLongForHoursError:  # The form keeps the interval while the reader widens the range.
        del parameters["interval"]
        report = site.answer(selection_of(defaults | parameters)).report
        notices = [
            Banner("info", "Shown by day.", f"Hours are for {MOST_DAYS_BY_HOUR} days at most.")
        ]
    links, viewed = site.links(parameters), defaults | parameters
    labels = report["labels"] if filtered_by == FILTERS else []
    shown = Links(site.root_path, {k: v for k, v in viewed.items() if k in _REPORT})
    own = {k: v for k, v in parameters.items() if k not in SELECTION | PAGE}
    page = build(report, replace(links, by_page={**links.by_page, path: own}))
    return site.show(
        replace(page, banners=[*notices, *page.banners]),
        path,
        links,
        fresh=report,
        filters=site.form(path, parameters, {**report["range"], **report["filters"]}),
        selected=filters_in_words(report["filters"], report["names"], filtered_by, labels),
        as_json=shown.to("/metrics.json"),
    )


@router.get("/metrics", response_class=HTMLResponse, **documented(_USAGE))
def usage(request: Request) -> HTMLResponse:
    """The Usage tab."""
    typed = read_parameters(request, _USAGE).get("sort")
    order = Order.parse(typed, SORTS) if typed else None

    def page(report: Report, links: Links) -> Page:
        return usage_page(report, links, order, site_of(request).choices.label_names)

    return report_tab(request, "/metrics", page)


@router.get("/metrics/health", response_class=HTMLResponse, **documented(_HEALTH))
def system_health(request: Request) -> HTMLResponse:
    """The System health tab."""
    return report_tab(request, "/metrics/health", health_page)


@router.get("/metrics/delivery", response_class=HTMLResponse, **documented(SELECTION))
def delivery(request: Request) -> HTMLResponse:
    """The Delivery tab, when delivery is set up."""
    site_of(request).require_own_folder()
    if not site_of(request).settings.shows_delivery:
        raise NotFoundError("Delivery is off. Add [delivery] to closeout.toml to turn it on.")
    return report_tab(request, "/metrics/delivery", delivery_page, filtered_by=["repository"])


@router.get("/metrics/data", response_class=HTMLResponse, **documented(_DATA))
def data(request: Request) -> HTMLResponse:
    """The Data tab, about the whole history."""
    site, parameters = site_of(request), read_parameters(request, SELECTION | _DATA)
    links, quality = site.links(parameters), _quality(site, parameters)
    fresh = Freshness(refreshedAt=quality["refreshedAt"], newestRunAt=quality["newestRunAt"])
    view = Links(site.root_path, {k: v for k, v in parameters.items() if k in _DATA})
    page, as_json = data_page(quality, links), view.to("/metrics/data.json")
    return site.show(page, "/metrics/data", links, fresh=fresh, as_json=as_json)


@router.get("/metrics/data.json", **documented(_DATA))
def data_as_json(request: Request) -> JSONResponse:
    """The Data tab's lists, whose rows have the published tables' column names."""
    return JSONResponse(plain(_quality(site_of(request), read_parameters(request, _DATA))))


def _quality(site: Site, parameters: Mapping[str, str]) -> Json:
    site.require_own_folder()
    page = whole_number("page", parameters.get("page", "1"), least=1)
    with open_snapshot(site.folder) as snapshot:
        return data_quality(snapshot, parameters.get("list", "badLines"), page)


@router.get("/metrics.json", **documented(_REPORT, Report))
def report(request: Request) -> Response:
    """The report, as `closeout report --json` gives it. Send its ETag back to get a 304."""
    answer = site_of(request).answer(selection_of(read_parameters(request, _REPORT)))
    held = {
        tag.strip().removeprefix("W/")
        for tag in request.headers.get("if-none-match", "").split(",")
    }
    if held & {answer.etag, "*"}:
        return Response(status_code=304, headers={"ETag": answer.etag})
    return Response(answer.body, media_type="application/json", headers={"ETag": answer.etag})


def form_with_mistake(request: Request, path: str, mistake: BadParameterError) -> HTMLResponse:
    """The form as it was sent, with the mistake marked, and no figures."""
    site = site_of(request)
    typed = as_typed(request, FORMS[path])
    sound = {name: value for name, value in typed.items() if name != mistake.parameter}
    return site.show(
        Page("empty", "That cannot be shown"),
        path,
        site.links(sound),
        filters=site.form(path, sound, typed, mistake),
        as_json=Links(site.root_path, sound).to("/runs.json") if path == "/runs" else None,
        status=400,
    )
