"""The routes of the report."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from itertools import islice

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from pipelines.core.errors import NotFoundError
from pipelines.core.json import Json
from pipelines.report.build import freshness
from pipelines.report.data_quality import data_quality
from pipelines.report.explain import explain_run
from pipelines.report.run_list import NARROWINGS, RunList, whole_number
from pipelines.warehouse.formats import csv_lines
from pipelines.warehouse.snapshots import open_snapshot
from pipelines.web.links import Links
from pipelines.web.pages.data import data_page
from pipelines.web.pages.delivery import delivery_page
from pipelines.web.pages.health import health_page
from pipelines.web.pages.runs import runs_page, story_page
from pipelines.web.pages.usage import usage_page
from pipelines.web.parameters import (
    PAGE,
    RUN_LIST,
    SELECTION,
    documented,
    read_parameters,
    selection_of,
)
from pipelines.web.render import filters_of
from pipelines.web.site import Site
from pipelines.web.widgets import Page

router = APIRouter()


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def report_tab(request: Request, path: str, build: Callable[[Json, Links], Page]) -> HTMLResponse:
    site, parameters = site_of(request), read_parameters(request, SELECTION)
    report, links = site.answer(selection_of(parameters)).report, site.links(parameters)
    filters = filters_of(report, links, path, {})
    return site.show(build(report, links), path, links, fresh=report, filters=filters)


@router.get("/metrics", response_class=HTMLResponse, **documented(SELECTION))
def usage(request: Request) -> HTMLResponse:
    """The Usage tab."""
    return report_tab(request, "/metrics", usage_page)


@router.get("/metrics/health", response_class=HTMLResponse, **documented(SELECTION))
def system_health(request: Request) -> HTMLResponse:
    """The System health tab."""
    return report_tab(request, "/metrics/health", health_page)


@router.get("/metrics/delivery", response_class=HTMLResponse, **documented(SELECTION))
def delivery(request: Request) -> HTMLResponse:
    """The Delivery tab, when delivery is set up."""
    if not site_of(request).settings.shows_delivery:
        raise NotFoundError("Delivery is off. Add [delivery] to closeout.toml to turn it on.")
    return report_tab(request, "/metrics/delivery", delivery_page)


@router.get("/metrics/data", response_class=HTMLResponse)
def data(request: Request) -> HTMLResponse:
    """The Data tab, about the whole history."""
    site = site_of(request)
    links = site.links(read_parameters(request, SELECTION))
    with open_snapshot(site.folder) as snapshot:
        quality = data_quality(snapshot)
    return site.show(data_page(quality, links), "/metrics/data", links, fresh=quality)


@router.get("/metrics.json", **documented(SELECTION))
def report(request: Request) -> Response:
    """The report, as `closeout report --json` gives it. Send its ETag back to get a 304."""
    answer = site_of(request).answer(selection_of(read_parameters(request, SELECTION)))
    held = {
        tag.strip().removeprefix("W/")
        for tag in request.headers.get("if-none-match", "").split(",")
    }
    if held & {answer.etag, "*"}:
        return Response(status_code=304, headers={"ETag": answer.etag})
    return Response(answer.body, media_type="application/json", headers={"ETag": answer.etag})


@router.get("/runs", response_class=HTMLResponse, **documented(RUN_LIST | PAGE))
def runs(request: Request) -> HTMLResponse:
    """The runs behind a figure, newest first."""
    site, parameters = site_of(request), read_parameters(request, RUN_LIST | PAGE)
    settings, links, narrowed = site.settings, site.links(parameters), _narrowed(parameters)
    number = whole_number("page", parameters.get("page", "1"), least=1)
    selection = selection_of(parameters)
    with open_snapshot(site.folder) as snapshot:
        scope = selection.scope_in(snapshot, settings)
        listed = RunList(snapshot, scope, narrowed, settings.report)
        pinned = site.links({**parameters, "from": str(scope.days[0]), "to": str(scope.days[-1])})
        page = runs_page(listed, scope, narrowed, number, settings.names, pinned)
        fresh = freshness(snapshot)
    filters = filters_of(site.answer(selection).report, links, "/runs", narrowed)
    return site.show(page, "/runs", links, fresh=fresh, filters=filters)


@router.get("/runs.csv", response_class=StreamingResponse, **documented(RUN_LIST))
def runs_as_csv(request: Request) -> StreamingResponse:
    """Every page of that list, as CSV."""
    site, parameters = site_of(request), read_parameters(request, RUN_LIST)
    with ExitStack() as stack:
        snapshot = stack.enter_context(open_snapshot(site.folder))
        scope = selection_of(parameters).scope_in(snapshot, site.settings)
        listed = RunList(snapshot, scope, _narrowed(parameters), site.settings.report)
        lines = csv_lines(*listed.everything())
        held_open = stack.pop_all()

    def body() -> Iterator[str]:
        with held_open:
            yield from iter(lambda: "".join(islice(lines, 2000)), "")

    name = f"runs-{scope.days[0]}-to-{scope.days[-1]}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(body(), media_type="text/csv", headers=headers)


@router.get("/runs/{run_id:path}", response_class=HTMLResponse)
def run(request: Request, run_id: str) -> HTMLResponse:
    """The story that `closeout explain` tells."""
    site = site_of(request)
    with open_snapshot(site.folder) as snapshot:
        page, fresh = story_page(explain_run(snapshot, run_id)), freshness(snapshot)
    return site.show(page, "", site.links(read_parameters(request, SELECTION)), fresh=fresh)


def _narrowed(parameters: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in parameters.items() if name in NARROWINGS}
