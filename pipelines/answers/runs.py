"""The list of runs behind a figure."""

from pipelines.answers.common import ROWS_UNFOLDED, suggestion_banners, tone, without_columns
from pipelines.answers.links import Links, several
from pipelines.answers.list_summary import summary_tiles
from pipelines.answers.sorting import with_sorting
from pipelines.answers.spend import spend_cell
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Page, Table
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.times import iso
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, SEVERITIES, SWITCHBOARD
from pipelines.core.wording import dollars, duration, label, moment, number
from pipelines.report.aggregates import Rows
from pipelines.report.cost import spend, token_total
from pipelines.report.run_list import NARROWINGS, NEWEST_FIRST, RunList, page_count
from pipelines.report.suggestions import unknown_filters

# Each header, and what it sorts by.
_COLUMNS = {
    "Run": "finished",
    "Agent": "agent",
    "Repository": "repository",
    "Requester": "requester",
    "Outcome": "outcome",
    "Workspace": "workspace",
    "Verdict": "verdict",
    "Queued": "queued",
    "Duration": "duration",
    "Cost": "cost",
}
# A column is left out where no run on the page has a value for it.
_OPTIONAL = ("Repository", "Requester", "Workspace", "Verdict")
_LONGEST_ID = 32


def runs_page(runs: RunList, page: int, links: Links) -> Page:
    """``links`` carries the whole view but its page."""
    totals, span = runs.totals(), runs.scope.span
    size, weighted = totals["size"], totals["runs"]
    pages = page_count(size, page)
    removable = [
        (
            f"{NARROWINGS[name].title}: {label(value) if NARROWINGS[name].words else value} ✕",
            links.runs(**{name: None}),
            True,
        )
        for name, value in runs.narrowed.items()
    ]
    if excluded := several(links.carried.get("except")):
        removable.append((f"Except {', '.join(excluded)} ✕", links.runs(**{"except": None}), True))
    no_run = runs.without_run()
    is_empty = not (size or no_run)
    subtitle = f"{span['from']} to {span['to']}, {runs.scope.time_zone}."
    if runs.of_reviews:
        subtitle += f" {_review_sums(totals)}"
    elif runs.is_of_models:
        subtitle += " Tokens and dollars are those of the chosen models, not of whole runs."
    unknown = unknown_filters(runs.aggregates, runs.names) if is_empty else []
    sampled = Banner(
        "info", "Sampled rows.", f"The list has {counted(size, 'row')}; some stand for several."
    )
    paging = [_paging(runs, page, pages, links)] * (pages > 1)
    return Page(
        "runs",
        _title(runs, totals),
        subtitle,
        summary_tiles(runs, totals["wall_ms"], no_run),
        banners=[*[sampled] * (size != weighted), *suggestion_banners(unknown, links, "/runs")],
        actions=[
            *([Choices("Narrowed by", removable)] if removable else []),
            Choices("Download", [("Download CSV", links.to("/runs.csv"), False)]),
        ],
        cards=[
            Card("runs", "", "", [_table(runs, page, links), *paging], True),
            *_without_run(no_run),
        ],
    )


def _without_run(rows: Rows) -> list[Card]:
    listed = [
        [
            str(row["day"]),
            row["agent"],
            row["model"] or NOT_RECORDED,
            number(token_total([row])),
            spend_cell(spend([row | {"has_no_run": False}])),
        ]
        for row in rows
    ]
    table = Table(
        ["Day", "Agent", "Model", "Tokens", "Cost"],
        listed,
        3,
        fold_after=ROWS_UNFOLDED,
        stacks=True,
    )
    subtitle = (
        "Model calls that belong to no loaded run, such as a subagent's without its parent."
        " They are in the cost above, and not in the CSV."
    )
    return [
        Card("without-run", "Spend with no run", subtitle, [table], True, is_target=True)
    ] * bool(rows)


def _title(runs: RunList, totals: Json) -> str:
    """It has the count that led here, also when that was one of findings or of pull requests."""
    title = counted(totals["runs"], "review" if runs.of_reviews else "run")
    if "reviewsEach" in runs.narrowed:
        title += f" of {counted(totals['pull_requests'], 'pull request')}"
    if severity := runs.narrowed.get("severity", "").lower():
        noun = f"{severity} finding".removeprefix("any ")
        title += f" with {counted(totals[noun.replace(' ', '_') + 's'], noun)}"
    return title


def _table(runs: RunList, page: int, links: Links) -> Table:
    listed, from_here = runs.page(page), links.carrying({"page": str(page)})
    unused = [
        header
        for header in _OPTIONAL
        if _COLUMNS[header] != runs.order.column and not any(r[_COLUMNS[header]] for r in listed)
    ]
    unused += ["Agent"] * (runs.scope.agent != EVERY_AGENT)
    unused += ["Queued"] * ("queue" not in runs.narrowed and runs.order.column != "queued")
    rows = [_row(run, runs, from_here) for run in listed]
    table = Table(list(_COLUMNS), rows, 7, "No runs match.", stacks=True)
    return with_sorting(
        without_columns(table, *unused), _COLUMNS, runs.order, lambda order: links.runs(sort=order)
    )


def _paging(runs: RunList, page: int, pages: int, links: Links) -> Choices:
    back, on = ("Newer", "Older") if runs.order == NEWEST_FIRST else ("Previous", "Next")
    return Choices(
        "Pages",
        [
            (f"← {back}", links.runs(page=page - 1) if page > 1 else None, False),
            (f"Page {page:,} of {pages:,}", None, True),
            (f"{on} →", links.runs(page=page + 1) if page < pages else None, False),
        ],
    )


def _review_sums(totals: Json) -> str:
    """Pull requests and findings lead here too, so their figures must be found again."""
    severities = ", ".join(f"{number(totals[f'{word}_findings'])} {word}" for word in SEVERITIES)
    return (
        f"On {counted(totals['pull_requests'], 'pull request')},"
        f" with {counted(totals['findings'], 'finding')}: {severities}."
    )


def _row(run: Json, runs: RunList, links: Links) -> list[Cell | str]:
    def word(column: str, note: str) -> Cell:
        value = run[column]
        return Cell(
            label(value or NOT_RECORDED), note=run[note] and label(run[note]), tone=tone(value)
        )

    def name(column: str) -> str:
        return str(runs.names.get(run[column], run[column] or NOT_RECORDED))

    weight = f", stands for {run['weight']:,}" if run["weight"] > 1 else ""
    finish = "about " * bool(run["is_time_estimated"]) + moment(
        iso(run["finished_at"]), runs.scope.time_zone
    )
    pull_request = run["pull_request"] or run["pull_request_number"]
    return [
        # A run's story is on its own site's dashboard.
        Cell(_short_id(run), note=f"{finish}{weight} · {run['site']}")
        if "site" in run
        else Cell(_short_id(run), links.run(run["run_id"]), finish + weight),
        Cell(name("agent"), note=run["model"]),
        Cell(name("repository"), note=pull_request and f"#{pull_request}"),
        Cell(name("requester"), note=run["surface"]),
        word("outcome", "error_type"),
        word("workspace", "setup_reason"),
        Cell(label(run["verdict"]), note=counted(run["findings"], "finding"))
        if run["verdict"]
        else "",
        duration(run["queued_ms"]),
        duration(run["wall_ms"]),
        Cell(dollars(run["cost_usd"]), note=_cost_note(run)),
    ]


def _cost_note(run: Json) -> str:
    if run["unpriced_tokens"]:
        return f"{counted(run['unpriced_tokens'], 'token')} unpriced"
    whole = dollars(run.get("run_cost_usd", run["cost_usd"]))
    return f"of the run's {whole}" * (whole != dollars(run["cost_usd"]))


def _short_id(run: Json) -> str:
    """Its start and its end, since the runs of one thread or trace share the start."""
    run_id: str = run["run_id"]
    is_long = run["producer"] not in (SWITCHBOARD, None) and len(run_id) > _LONGEST_ID
    return f"{run_id[: _LONGEST_ID - 12]}…{run_id[-6:]}" if is_long else run_id
