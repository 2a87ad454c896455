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
from pipelines.report.run_list import NEWEST_FIRST, RUN_FILTERS, SORTS, Order, RunList, page_count
from pipelines.report.scope import excluded_values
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
        name: narrowing.title + (f": {', '.join(narrowing.words)}." if narrowing.words else ".")
        for name, narrowing in RUN_FILTERS.items()
    },
    "sort": f"One of {', '.join(SORTS)}; descending after a `-`. By default `-finished`.",
}

router = Routes()


@router.page("/runs", _LIST | PAGE)
def runs(site: Dashboard) -> Response:
    """The runs behind a figure."""
    with site.runs() as snapshot:
        listed, asked = _list(site, snapshot), site.asked
        view = Links(site.root_path, asked.without("page")).pinned_to(listed.scope.span)
        page, fresh = runs_page(listed, asked.count("page"), view), freshness(snapshot)
    scope, goals = listed.scope, (f"{kind} {name}" for kind, name in asked.only(_GOALS).items())
    chosen = filters_in_words(scope.filters, listed.names, labels=scope.label_filters)
    return site.show(
        page,
        fresh=fresh,
        filters=site.form({**scope.span, **scope.filters}),
        selected=", ".join([chosen, *goals]),
        as_json=view.to("/runs.json", page=asked.get("page")),
    )


@router.reads("/runs.json", _LIST | PAGE)
def runs_as_json(site: Dashboard) -> object:
    """A page of that list, with the totals of all its pages."""
    with site.runs() as snapshot:
        listed, number = _list(site, snapshot), site.asked.count("page")
        totals, no_run = listed.totals(), listed.without_run()
        pages, rows = page_count(totals["size"], number), listed.page(number)
    return {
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


@router.reads("/runs.csv", _LIST, kind=StreamingResponse)
def runs_as_csv(site: Dashboard) -> Response:
    """Every page of that list, as CSV."""
    with ExitStack() as stack:
        listed = _list(site, stack.enter_context(site.runs()))
        lines = csv_lines(*listed.everything())
        held_open = stack.pop_all()

    def body() -> Iterator[str]:
        with held_open:
            yield from iter(lambda: "".join(islice(lines, 2000)), "")

    name = "runs-{from}-to-{to}.csv".format_map(listed.scope.span)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(body(), media_type="text/csv", headers=headers)


@router.page("/runs/{run_id:path}", _LIST | PAGE, has_form=False)
def run(site: Dashboard, run_id: str) -> Response:
    """The story that `closeout explain` tells. The parameters are those of the list it was in."""
    links = replace(site.links(), carried=site.asked)
    with site.own_snapshot() as snapshot:
        story, fresh = explain_run(snapshot, run_id, links.zone), freshness(snapshot)
    in_api = Links(site.root_path).run(run_id, under="/api/runs")
    return site.show(story_page(story, links), fresh=fresh, as_json=in_api)


@router.reads("/api/runs/{run_id:path}", answer=Story)
def run_as_json(site: Dashboard, run_id: str) -> Story:
    """That story, as `closeout explain --json` gives it."""
    with site.own_snapshot() as snapshot:
        return explain_run(snapshot, run_id)


def _list(site: Dashboard, snapshot: Readable) -> RunList:
    settings, asked = site.settings, site.asked
    scope = asked.selection().scope_in(snapshot, settings)
    for kind, goals in (("objective", settings.objectives), ("budget", settings.budgets)):
        if kind in asked:
            scope = narrow_to_goal(scope, goals, kind, asked[kind])
    named = excluded_values(split_values(asked.get("except")), snapshot, settings)
    excluded = tuple((USED_MODEL if name == "model" else name, value) for name, value in named)
    order = Order.parse(asked["sort"], SORTS) if "sort" in asked else NEWEST_FIRST
    scope = replace(scope, excluded=excluded)
    return RunList(snapshot, scope, asked.only(RUN_FILTERS), settings.report, order, settings.names)
