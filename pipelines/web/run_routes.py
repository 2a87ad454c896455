"""The routes of the list of runs, and of one run."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

from fastapi import Response
from fastapi.responses import StreamingResponse

from pipelines.answers.links import Links, split_values
from pipelines.answers.runs import runs_page
from pipelines.answers.selection import filters_in_words
from pipelines.answers.story import story_page
from pipelines.core.vocabulary import TOKEN_COLUMNS
from pipelines.report.aggregates import USED_MODEL
from pipelines.report.data_quality import freshness
from pipelines.report.explain import Story, explain_run
from pipelines.report.goals.matching import narrow_to_goal
from pipelines.report.run_filters import RUN_FILTERS
from pipelines.report.run_list import NEWEST_FIRST, SORTS, Order, RunList, page_count
from pipelines.report.scope import excluded_values, exported_labels
from pipelines.warehouse.connection import Readable
from pipelines.warehouse.formats import as_json, csv_lines
from pipelines.web.dashboard import Dashboard
from pipelines.web.parameters import PAGE, SELECTION
from pipelines.web.routing import Routes

_WITHOUT_RUN = ("day", "agent", "model", *TOKEN_COLUMNS, "cost_usd", "unpriced_tokens")
_GOALS = ("objective", "budget")
_LIST = {
    **SELECTION,
    **{kind: f"Only the runs that the {kind} of this name matches." for kind in _GOALS},
    "except": "A field's or label's value to leave out, such as `team:web`. It can repeat.",
    **{
        name: run_filter.title + (f": {', '.join(run_filter.words)}." if run_filter.words else ".")
        for name, run_filter in RUN_FILTERS.items()
    },
    "sort": f"One of {', '.join(SORTS)}; descending after a `-`. By default `-finished`.",
}

router = Routes()


@router.page("/runs", _LIST | PAGE)
def runs(dashboard: Dashboard) -> Response:
    """The runs behind a figure."""
    with dashboard.runs() as snapshot:
        run_list, query = _run_list(dashboard, snapshot), dashboard.query
        view = Links(dashboard.root_path, query.without("page")).pinned_to(run_list.scope.span)
        page, fresh = runs_page(run_list, query.count("page"), view), freshness(snapshot)
    scope, goals = run_list.scope, (f"{kind} {name}" for kind, name in query.only(_GOALS).items())
    chosen = filters_in_words(scope.filters, run_list.names, labels=scope.label_filters)
    return dashboard.show(
        page,
        fresh=fresh,
        filters=dashboard.form({**scope.span, **scope.filters}),
        selected=", ".join([chosen, *goals]),
        as_json=view.to("/runs.json", page=query.get("page")),
    )


@router.reads("/runs.json", _LIST | PAGE)
def runs_as_json(dashboard: Dashboard) -> object:
    """A page of the list of runs, with the totals of all pages."""
    with dashboard.runs() as snapshot:
        run_list, number = _run_list(dashboard, snapshot), dashboard.query.count("page")
        totals, no_run = run_list.totals(), run_list.without_run()
        pages, rows = page_count(totals["size"], number), run_list.page(number)
    return {
        "range": run_list.scope.span,
        "filters": {**run_list.scope.filters, **run_list.narrowed},
        "labels": run_list.scope.label_filters,
        "timeZone": run_list.scope.time_zone,
        "totals": as_json(totals, *totals),
        "page": number,
        "nextPage": number + 1 if number < pages else None,
        "items": [as_json(row, *row) for row in rows],
        "spendWithoutRun": [as_json(row, *_WITHOUT_RUN) for row in no_run],
    }


@router.reads("/runs.csv", _LIST, kind=StreamingResponse)
def runs_as_csv(dashboard: Dashboard) -> Response:
    """The whole list of runs, as CSV."""
    with ExitStack() as stack:
        run_list = _run_list(dashboard, stack.enter_context(dashboard.runs()), is_export=True)
        lines = csv_lines(*run_list.everything())
        held_open = stack.pop_all()

    def body() -> Iterator[str]:
        with held_open:
            yield from iter(lambda: "".join(islice(lines, 2000)), "")

    name = "runs-{from}-to-{to}.csv".format_map(run_list.scope.span)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(body(), media_type="text/csv", headers=headers)


@router.page("/runs/{run_id:path}", _LIST | PAGE, has_form=False)
def run(dashboard: Dashboard, run_id: str) -> Response:
    """One run, as `closeout explain` shows it. The parameters are for the link back to the list."""
    links = replace(dashboard.links(), carried=dashboard.query)
    with dashboard.own_snapshot() as snapshot:
        story, fresh = explain_run(snapshot, run_id, links.zone), freshness(snapshot)
    in_api = Links(dashboard.root_path).run(run_id, under="/api/runs")
    return dashboard.show(story_page(story, links), fresh=fresh, as_json=in_api)


@router.reads("/api/runs/{run_id:path}", answer=Story)
def run_as_json(dashboard: Dashboard, run_id: str) -> Story:
    """One run, as `closeout explain --json` prints it."""
    with dashboard.own_snapshot() as snapshot:
        return explain_run(snapshot, run_id)


def _run_list(dashboard: Dashboard, snapshot: Readable, *, is_export: bool = False) -> RunList:
    settings, query = dashboard.settings, dashboard.query
    scope = query.selection().scope_in(snapshot, settings)
    for kind, goals in (("objective", settings.objectives), ("budget", settings.budgets)):
        if kind in query:
            scope = narrow_to_goal(scope, goals, kind, query[kind])
    named = excluded_values(split_values(query.get("except")), snapshot, settings)
    excluded = tuple((USED_MODEL if name == "model" else name, value) for name, value in named)
    order = Order.parse(query["sort"], SORTS) if "sort" in query else NEWEST_FIRST
    scope = replace(scope, excluded=excluded)
    labels = exported_labels(snapshot, settings) if is_export else []
    filters = query.only(RUN_FILTERS)
    return RunList(snapshot, scope, filters, settings, order, labels)
