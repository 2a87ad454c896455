"""The list of runs behind a figure."""

from pipelines.answers.cells import (
    ROWS_UNFOLDED,
    colour_class,
    page_choices,
    spend_cell,
    with_sorting,
)
from pipelines.answers.links import Links, split_values
from pipelines.answers.list_summary import summary_tiles
from pipelines.answers.selection import range_in_words, suggestion_banners
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Columns, Page, Table
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.times import iso
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, SEVERITIES, SWITCHBOARD
from pipelines.core.wording import dollars, duration, format_time, label, number
from pipelines.report.choices import unknown_filters
from pipelines.report.cost import spend, token_total
from pipelines.report.figures import Rows, total
from pipelines.report.run_filters import RUN_FILTERS
from pipelines.report.run_list import NEWEST_FIRST, RunList, page_count

# A column is left out where no run on the page has a value for it.
_OPTIONAL = ("Repository", "Requester", "Workspace", "Verdict")
_MAX_ID_LENGTH = 32


def runs_page(runs: RunList, page: int, links: Links) -> Page:
    """Build one page of the list. ``links`` carries every parameter except the page number."""
    kinds, no_run = [] if runs.of_reviews else runs.kinds(), runs.without_run()
    totals = runs.totals() if runs.of_reviews else {n: total(kinds, n) for n in ("size", "runs")}
    size, subtitle = totals["size"], range_in_words(runs.scope.span, runs.scope.time_zone)
    directions = ("Newer", "Older") if runs.order == NEWEST_FIRST else ("Previous", "Next")
    pager = page_choices(
        page, page_count(size, page), lambda other: links.runs(page=other), *directions
    )
    if runs.of_reviews:
        subtitle += f" {_review_sums(totals)}"
    elif runs.is_of_models:
        subtitle += " Tokens and dollars are those of the chosen models, not of whole runs."
    unknown = [] if size or no_run else unknown_filters(runs.aggregates, runs.names)
    banners = suggestion_banners(unknown, links, "/runs")
    if size != totals["runs"]:
        text = f"The list has {pluralize(size, 'row')}; some represent more than one run."
        banners.insert(0, Banner("info", "Sampled rows.", text))
    cards = [Card("runs", "", "", [_table(runs, page, links), *pager], True)]
    cards += [_without_run_card(no_run)] if no_run else []
    tiles = summary_tiles(runs, kinds, no_run)
    download = Choices.single("Download", "Download CSV", links.to("/runs.csv"))
    actions = [*_filter_buttons(runs, links), download]
    return Page("runs", _title(runs, totals), subtitle, tiles, cards, banners, actions)


def _filter_buttons(runs: RunList, links: Links) -> list[Choices]:
    """Show each active filter as a button that removes it."""
    titles = {
        name: f"{RUN_FILTERS[name].title}: {label(value) if RUN_FILTERS[name].words else value}"
        for name, value in runs.narrowed.items()
    }
    if excluded := split_values(links.carried.get("except")):
        titles["except"] = f"Except {', '.join(excluded)}"
    options = [(f"{text} ✕", links.runs(**{name: None}), True) for name, text in titles.items()]
    return [Choices("Narrowed by", options)] if options else []


def _without_run_card(rows: Rows) -> Card:
    columns: Columns[Json] = {
        "Day": lambda row: str(row["day"]),
        "Agent": lambda row: row["agent"],
        "Model": lambda row: row["model"] or NOT_RECORDED,
        "Tokens": lambda row: number(token_total([row])),
        "Cost": lambda row: spend_cell(spend([row | {"has_no_run": False}])),
    }
    table = Table.of(rows, columns, text_columns=3, fold_after=ROWS_UNFOLDED, stacks=True)
    subtitle = (
        "Model calls that belong to no loaded run, such as a subagent's without its parent."
        " They are in the cost above, and not in the CSV."
    )
    return Card("without-run", "Spend with no run", subtitle, [table], True, is_target=True)


def _title(runs: RunList, totals: Json) -> str:
    """Title the list with the count that linked to it: of runs, findings or pull requests."""
    title = pluralize(totals["runs"], "review" if runs.of_reviews else "run")
    if "reviewsEach" in runs.narrowed:
        title += f" of {pluralize(totals['pull_requests'], 'pull request')}"
    if severity := runs.narrowed.get("severity", "").lower():
        noun = f"{severity} finding".removeprefix("any ")
        title += f" with {pluralize(totals[noun.replace(' ', '_') + 's'], noun)}"
    return title


def _table(runs: RunList, page: int, links: Links) -> Table:
    listed, sorted_by = runs.page(page), runs.order.column
    columns = _columns(runs, links.with_params({"page": str(page)}))
    sorts = {header: header.lower() for header in columns} | {"Run": "finished"}
    for header in _OPTIONAL:
        if sorts[header] != sorted_by and not any(run[sorts[header]] for run in listed):
            del columns[header]
    if runs.scope.agent != EVERY_AGENT:
        del columns["Agent"]
    if "queue" not in runs.narrowed and sorted_by != "queued":
        del columns["Queued"]
    text_columns = len(columns.keys() - {"Queued", "Duration", "Cost"})
    table = Table.of(
        listed, columns, text_columns=text_columns, empty="No runs match.", stacks=True
    )
    return with_sorting(table, sorts, runs.order, lambda order: links.runs(sort=order))


def _review_sums(totals: Json) -> str:
    """Give the totals of pull requests and findings, since those figures link here too."""
    severities = ", ".join(
        f"{number(totals[f'{severity}_findings'])} {severity}" for severity in SEVERITIES
    )
    return (
        f"On {pluralize(totals['pull_requests'], 'pull request')},"
        f" with {pluralize(totals['findings'], 'finding')}: {severities}."
    )


def _columns(runs: RunList, links: Links) -> Columns[Json]:
    def coloured(value: str | None, reason: str | None) -> Cell:
        return Cell(
            label(value or NOT_RECORDED), note=reason and label(reason), tone=colour_class(value)
        )

    def name(value: str | None, note: str | None) -> Cell:
        return Cell(runs.names.get(value or "", value or NOT_RECORDED), note=note)

    def repository(run: Json) -> Cell:
        pull_request = run["pull_request"] or run["pull_request_number"]
        return name(run["repository"], pull_request and f"#{pull_request}")

    def verdict(run: Json) -> Cell:
        return Cell(label(run["verdict"]), note=pluralize(run["findings"], "finding"))

    return {
        "Run": lambda run: _run_cell(run, runs.scope.time_zone, links),
        "Agent": lambda run: name(run["agent"], run["model"]),
        "Repository": repository,
        "Requester": lambda run: name(run["requester"], run["surface"]),
        "Outcome": lambda run: coloured(run["outcome"], run["error_type"]),
        "Workspace": lambda run: coloured(run["workspace"], run["setup_reason"]),
        "Verdict": lambda run: verdict(run) if run["verdict"] else "",
        "Queued": lambda run: duration(run["queued_ms"]),
        "Duration": lambda run: duration(run["wall_ms"]),
        "Cost": lambda run: Cell(dollars(run["cost_usd"]), note=_cost_note(run)),
    }


def _run_cell(run: Json, zone: str, links: Links) -> Cell:
    note = "about " * bool(run["is_time_estimated"]) + format_time(iso(run["finished_at"]), zone)
    note += f", represents {run['weight']:,}" if run["weight"] > 1 else ""
    name = run["run_id"]
    if run["producer"] not in (SWITCHBOARD, None) and len(name) > _MAX_ID_LENGTH:
        name = f"{name[: _MAX_ID_LENGTH - 12]}…{name[-6:]}"  # A thread's runs share the start.
    if "site" in run:  # A run's page is on its own site's dashboard.
        return Cell(name, note=f"{note} · {run['site']}")
    return Cell(name, links.run(run["run_id"]), note)


def _cost_note(run: Json) -> str:
    if run["unpriced_tokens"]:
        return f"{pluralize(run['unpriced_tokens'], 'token')} unpriced"
    run_cost = dollars(run.get("run_cost_usd", run["cost_usd"]))
    return f"of the run's {run_cost}" * (run_cost != dollars(run["cost_usd"]))
