"""The routes of the list of runs, and of one run."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse

from pipelines.answers.links import Links, several
from pipelines.answers.runs import runs_page
from pipelines.answers.story import story_page
from pipelines.core.settings import Settings
from pipelines.core.vocabulary import TOKEN_COLUMNS
from pipelines.report.build import freshness
from pipelines.report.explain import explain_run
from pipelines.report.goals.matching import narrowed_to
from pipelines.report.labels import excluded_values
from pipelines.report.order import Order
from pipelines.report.run_list import (
    NARROWINGS,
    NEWEST_FIRST,
    SORTS,
    RunList,
    page_count,
    whole_number,
)
from pipelines.report.scoped_sql import USED_MODEL
from pipelines.report.shapes.story import Story
from pipelines.report.wording import filters_in_words
from pipelines.warehouse.connection import Readable
from pipelines.warehouse.formats import as_json, csv_lines
from pipelines.warehouse.snapshots import open_snapshot
from pipelines.web.openapi import answering
from pipelines.web.parameters import (
    GOALS,
    PAGE,
    RUN_LIST,
    documented,
    read_parameters,
    selection_of,
)
from pipelines.web.review_routes import site_of

_WITHOUT_RUN = ("day", "agent", "model", *TOKEN_COLUMNS, "cost_usd", "unpriced_tokens")

router = APIRouter()


@router.get("/runs", response_class=HTMLResponse, **documented(RUN_LIST | PAGE))
def runs(request: Request) -> HTMLResponse:
    """The runs behind a figure."""
    site, parameters = site_of(request), read_parameters(request, RUN_LIST | PAGE)
    with site.runs() as snapshot:
        listed, number = _list(snapshot, site.settings, parameters), _page(parameters)
        scope, unpaged = listed.scope, {k: v for k, v in parameters.items() if k not in PAGE}
        view = Links(site.root_path, unpaged).pinned_to(scope.span)
        page, fresh = runs_page(listed, number, view), freshness(snapshot)
    chosen = filters_in_words(scope.filters, listed.names, labels=scope.label_filters)
    return site.show(
        page,
        "/runs",
        site.links(parameters),
        fresh=fresh,
        filters=site.form("/runs", parameters, {**scope.span, **scope.filters}),
        selected=", ".join([chosen, *(f"{k} {v}" for k, v in parameters.items() if k in GOALS)]),
        as_json=view.to("/runs.json", page=parameters.get("page")),
    )


@router.get("/runs.json", **documented(RUN_LIST | PAGE))
def runs_as_json(request: Request) -> JSONResponse:
    """A page of that list, with the totals of all its pages."""
    site, parameters = site_of(request), read_parameters(request, RUN_LIST | PAGE)
    with site.runs() as snapshot:
        listed, number = _list(snapshot, site.settings, parameters), _page(parameters)
        totals = listed.totals()
        pages, rows = page_count(totals["size"], number), listed.page(number)
        no_run = listed.without_run()
    return JSONResponse(
        {
            "range": listed.scope.span,
            "filters": {**listed.scope.filters, **listed.narrowed},
            "labels": listed.scope.label_filters,
            "timeZone": listed.scope.time_zone,
            "totals": as_json(totals, *totals),
            "page": number,
            "nextPage": number + 1 if number < pages else None,
            "items": [as_json(row, *row) for row in rows],
            "spendWithoutRun": [as_json(row, *_WITHOUT_RUN) for row in no_run],
        }
    )


@router.get("/runs.csv", response_class=StreamingResponse, **documented(RUN_LIST))
def runs_as_csv(request: Request) -> StreamingResponse:
    """Every page of that list, as CSV."""
    site, parameters = site_of(request), read_parameters(request, RUN_LIST)
    with ExitStack() as stack:
        listed = _list(stack.enter_context(site.runs()), site.settings, parameters)
        lines = csv_lines(*listed.everything())
        held_open = stack.pop_all()

    def body() -> Iterator[str]:
        with held_open:
            yield from iter(lambda: "".join(islice(lines, 2000)), "")

    name = "runs-{from}-to-{to}.csv".format_map(listed.scope.span)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(body(), media_type="text/csv", headers=headers)


@router.get("/runs/{run_id:path}", response_class=HTMLResponse)
def run(request: Request, run_id: str) -> HTMLResponse:
    """The story that `closeout explain` tells. The parameters are those of the list it was in."""
    site, parameters = site_of(request), read_parameters(request, RUN_LIST | PAGE)
    site.require_own_folder()
    links = site.links(parameters)
    with open_snapshot(site.folder) as snapshot:
        story, fresh = explain_run(snapshot, run_id, links.zone), freshness(snapshot)
    return site.show(
        story_page(story, replace(links, carried=parameters)),
        "",
        links,
        fresh=fresh,
        as_json=Links(site.root_path).run(run_id, under="/api/runs"),
    )


@router.get("/api/runs/{run_id:path}", responses=answering(Story))
def run_as_json(request: Request, run_id: str) -> JSONResponse:
    """That story, as `closeout explain --json` gives it."""
    site_of(request).require_own_folder()
    with open_snapshot(site_of(request).folder) as snapshot:
        return JSONResponse(explain_run(snapshot, run_id))


def _list(snapshot: Readable, settings: Settings, parameters: Mapping[str, str]) -> RunList:
    scope = selection_of(parameters).scope_in(snapshot, settings)
    for kind, goals in (("objective", settings.objectives), ("budget", settings.budgets)):
        if kind in parameters:
            scope = narrowed_to(scope, goals, kind, parameters[kind])
    excluded = excluded_values(several(parameters.get("except")), snapshot, settings)
    scope = replace(
        scope, excluded=tuple((USED_MODEL if n == "model" else n, v) for n, v in excluded)
    )
    narrowed = {name: value for name, value in parameters.items() if name in NARROWINGS}
    order = Order.parse(parameters["sort"], SORTS) if "sort" in parameters else NEWEST_FIRST
    return RunList(snapshot, scope, narrowed, settings.report, order, settings.names)


def _page(parameters: Mapping[str, str]) -> int:
    return whole_number("page", parameters.get("page", "1"), least=1)
