"""The list of runs behind a figure, and the story of one run."""

import math
from collections.abc import Mapping

from pipelines.core.errors import BadParameterError
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.times import iso
from pipelines.core.vocabulary import (
    EVERY_AGENT,
    NOT_RECORDED,
    OUTCOMES,
    SEVERITIES,
    SWITCHBOARD,
    WORKSPACES,
)
from pipelines.core.wording import TOKEN_TITLES, dollars, duration, label, moment, number
from pipelines.report.run_list import NARROWINGS, PAGE_SIZE, RunList
from pipelines.report.scope import Scope
from pipelines.web.links import Links
from pipelines.web.pages.common import tone, without_columns
from pipelines.web.widgets import Banner, Card, Cell, Choices, Page, Rows, Table, Tile

# A column is left out where no run on the page has a value for it.
_OPTIONAL = {
    "Repository": "repository",
    "Requester": "requester",
    "Workspace": "workspace",
    "Verdict": "verdict",
}
_LONGEST_ID = 32


def runs_page(
    runs: RunList,
    scope: Scope,
    narrowed: Mapping[str, str],
    page: int,
    names: Mapping[str, str],
    links: Links,
) -> Page:
    totals = runs.totals()
    size, weighted = totals["size"], totals["runs"]
    pages = max(math.ceil(size / PAGE_SIZE), 1)
    if page > pages:
        raise BadParameterError("page", f"is {page}, but the last page is {pages}")
    headers = [
        "Run",
        "Agent",
        "Repository",
        "Requester",
        "Outcome",
        "Workspace",
        "Verdict",
        "Duration",
        "Cost",
    ]
    listed = runs.page(page)
    unused = [header for header, column in _OPTIONAL.items() if not any(r[column] for r in listed)]
    unused += ["Agent"] * (scope.agent != EVERY_AGENT)
    rows = [_row(run, names, links) for run in listed]
    table = without_columns(Table(headers, rows, 7, "No runs match.", stacks=True), *unused)
    paging = Choices(
        "Pages",
        [
            ("← Newer", links.runs(**narrowed, page=page - 1) if page > 1 else None, False),
            (f"Page {page:,} of {pages:,}", None, True),
            ("Older →", links.runs(**narrowed, page=page + 1) if page < pages else None, False),
        ],
    )
    removable = [
        (
            f"{NARROWINGS[name].title}: {label(value) if NARROWINGS[name].words else value} ✕",
            links.runs(**{**narrowed, name: None}),
            True,
        )
        for name, value in narrowed.items()
    ]
    subtitle = f"{scope.days[0]} to {scope.days[-1]}, UTC."
    if size:
        subtitle += f" {_review_sums(totals) if runs.of_reviews else _run_sums(totals)}"
    sampled = Banner(
        "info", "Sampled rows.", f"The list has {counted(size, 'row')}; some stand for several."
    )
    return Page(
        "runs",
        counted(weighted, "review" if runs.of_reviews else "run"),
        subtitle,
        banners=[sampled] * (size != weighted),
        actions=[
            *([Choices("Narrowed by", removable)] if removable else []),
            Choices("Download", [("Download CSV", links.to("/runs.csv", **narrowed), False)]),
        ],
        cards=[
            Card(
                "runs",
                "",
                "",
                [table, *[paging] * (pages > 1)],
                True,
            )
        ],
    )


def _run_sums(totals: Json) -> str:
    return f"Total time: {duration(totals['wall_ms'])}. Cost: {dollars(totals['cost_usd'])}."


def _review_sums(totals: Json) -> str:
    """Pull requests and findings lead here too, so their figures must be found again."""
    severities = ", ".join(f"{number(totals[f'{word}_findings'])} {word}" for word in SEVERITIES)
    return (
        f"On {counted(totals['pull_requests'], 'pull request')},"
        f" with {counted(totals['findings'], 'finding')}: {severities}."
    )


def _row(run: Json, names: Mapping[str, str], links: Links) -> list[Cell | str]:
    def word(column: str, note: str) -> Cell:
        value = run[column]
        return Cell(
            label(value or NOT_RECORDED), note=run[note] and label(run[note]), tone=tone(value)
        )

    def name(column: str) -> str:
        return str(names.get(run[column], run[column] or NOT_RECORDED))

    weight = f", stands for {run['weight']:,}" if run["weight"] > 1 else ""
    finish = "about " * bool(run["is_time_estimated"]) + moment(iso(run["finished_at"]))
    pull_request = run["pull_request"] or run["pull_request_number"]
    return [
        Cell(_short(run["run_id"]), links.run(run["run_id"]), finish + weight),
        Cell(name("agent"), note=run["model"]),
        Cell(name("repository"), note=pull_request and f"#{pull_request}"),
        Cell(name("requester"), note=run["surface"]),
        word("outcome", "error_type"),
        word("workspace", "setup_reason"),
        Cell(label(run["verdict"]), note=counted(run["findings"], "finding"))
        if run["verdict"]
        else "",
        duration(run["wall_ms"]),
        dollars(run["cost_usd"]),
    ]


def _short(run_id: str) -> str:
    """Its start and its end, since the runs of one thread or trace share the start."""
    is_long = ":" in run_id and len(run_id) > _LONGEST_ID
    return f"{run_id[: _LONGEST_ID - 12]}…{run_id[-6:]}" if is_long else run_id


def story_page(story: Json) -> Page:
    events = [
        [
            Cell(event["kind"].replace("_", " "), note=event["status"]),
            Cell(event["why"], tone="success" if event["counted"] else None),
            event["writtenAt"] or event["finishedAt"] or NOT_RECORDED,
            f"{event['file']}:{event['line']}",
        ]
        for event in story["events"]
    ]
    quarantined = [
        [f"{entry['file']}:{entry['line']}", entry["reason"], entry["resolvedAt"] or "no"]
        for entry in story["quarantined"]
    ]
    table = Table(
        ["Kind", "What became of it", "Written", "Where"],
        events,
        4,
        "None was accepted.",
        stacks=True,
    )
    cards = [Card("events", "Events", "In order of arrival.", [table], True)]
    if quarantined:
        table = Table(["Where", "Reason", "Resolved"], quarantined, 3, stacks=True)
        cards.append(Card("quarantined", "Quarantined", "", [table], True))
    if story["usage"]:
        cards.append(_usage_card(story["usage"]))
    for key, title in (("run", "Run row"), ("review", "Review row"), ("labels", "Labels")):
        if key != "run" and not story[key]:
            continue
        recorded = [[name, str(v)] for name, v in (story[key] or {}).items() if v is not None]
        table = Table(["Column", "Value"], recorded, 2, "It has none.", fold_after=14)
        cards.append(Card(key, title, "", [table]))
    conflict = Banner("warning", "A conflict.", "A later terminal close has another outcome.")
    return Page(
        "story",
        f"Run {story['runId']}",
        story["why"],
        _story_tiles(story["run"]) if story["run"] else [],
        cards,
        [conflict] * story["conflict"],
    )


def _usage_card(usage: list[Json]) -> Card:
    rows: Rows = [
        [
            used["model"] or NOT_RECORDED,
            *(number(used[key]) for key in TOKEN_TITLES),
            Cell(dollars(used["costUsd"]), note=used["costBasis"]),
        ]
        for used in usage
    ]
    table = Table(["Model", *TOKEN_TITLES.values(), "Cost"], rows, stacks=True)
    return Card("usage", "Tokens and cost", "", [table], True)


def _story_tiles(run: Json) -> list[Tile]:
    outcome, workspace = run["outcome"], run["workspace"]
    ready = f"time to ready: {duration(run['gettingReadyMs'] or None)}"
    is_switchboards = run["producer"] == SWITCHBOARD
    return [
        Tile(
            "outcome",
            "Outcome",
            OUTCOMES.get(outcome, NOT_RECORDED),
            label(run["errorType"] or ""),
            tone=tone(outcome),
        ),
        Tile(
            "workspace",
            "Workspace",
            WORKSPACES.get(workspace, NOT_RECORDED),
            label(run["setupReason"] or ""),
            tone=tone(workspace),
        )
        if is_switchboards
        else Tile("agent", "Agent", run["agent"] or NOT_RECORDED, run["model"] or ""),
        Tile("duration", "Duration", duration(run["wallMs"]), ready * is_switchboards),
        Tile(
            "cost",
            "Cost",
            dollars(run["costUsd"]),
            f"{number(run['unpricedTokens'] or 0)} tokens unpriced",
        ),
    ]
