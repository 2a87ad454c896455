"""The page of `closeout work`: spend by fate, the cost of a change, and the costliest work."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pipelines.answers.cells import ROWS_UNFOLDED, figure_cell, is_recorded, truncation_caption
from pipelines.answers.charts import chart, short_day
from pipelines.answers.links import Links
from pipelines.answers.widgets import (
    Banner,
    Card,
    Cell,
    Columns,
    Datum,
    Page,
    Series,
    Table,
    Tile,
    drop_empty,
)
from pipelines.core.settings import Settings
from pipelines.core.text import pluralize
from pipelines.core.vocabulary import NOT_RECORDED
from pipelines.core.wording import dollars, join_present, number, percent
from pipelines.report.placing import PLACED
from pipelines.report.scope import ALL_TIME
from pipelines.report.spending.work import Work, WorkCosts, WorkGroup

_MAX_GROUPS = 25
_ENOUGH_PLACED = 0.5
_FATES = {
    "merged": Series("Merged", "success"),
    "reverted": Series("Reverted", "failure"),
    "closed": Series("Closed unmerged", "caution"),
    "open": Series("Still open", "series-5"),
    "noPullRequest": Series("No pull request", "volume"),
    "unknown": Series("Unknown", "unknown"),
}
# Why spend could not be placed, and what would place it.
_REASONS = {
    "noRepository": (
        "The run has no repository",
        "Read or push the files on the machine with the checkout, or give --set repository=NAME.",
    ),
    "noBranch": ("The run has no branch", "Give --set branch=NAME or --set pullRequest=NUMBER."),
    "notLoaded": (
        "Its pull requests are not loaded",
        "Add [sources.github] to closeout.toml, or load gh pr list --json with headRefName.",
    ),
    "beforeLoaded": ("Its pull requests begin over 30 days later", "Load older pull requests."),
    "noRun": ("The spend has no run", "Load the whole transcript or trace."),
}


def work_page(result: Work, links: Links, _settings: Settings) -> Page:
    title = "What the spend bought"
    if not (result["dollars"] or any(result["runsByFate"].values()) or result["merged"]):
        advice = "Choose another range, or load your agents' files with `closeout refresh`."
        return Page("work", title, cards=[Card.of_notes("No spend in this view", advice)])
    cards = drop_empty(
        _fate_card(result, links),
        _unknown_card(result, links),
        _groups_card(result, "team", result["byTeam"], links),
        _groups_card(result, "repository", result["byRepository"], links),
        _groups_card(result, "model", result["byModel"], links),
        *_costliest_cards(result, links),
    )
    return Page("work", title, "", _tiles(result, links), cards, _banners(result))


def _banners(result: Work) -> list[Banner]:
    if (share := result["placedShare"]) is None:
        return [Banner("info", "No run in this view has a cost.", "Load tokens or dollars.")]
    if share >= _ENOUGH_PLACED:
        return []
    reason, advice = _REASONS[max(_REASONS, key=result["unknownBecause"].__getitem__)]
    title = f"Only {percent(share)} of the spend could be placed, so a change's cost is not known."
    return [Banner("warning", title, f"The main reason: {reason.lower()}. {advice}")]


def _merged_runs(result: Work, links: Links) -> str | None:
    """Link to the runs, of any day, of the pull requests that were merged in the range."""
    every_day = {"from": ALL_TIME, "to": None}
    return links.runs(mergedFrom=result["fromAt"], mergedBefore=result["untilAt"], **every_day)


def _tiles(result: Work, links: Links) -> list[Tile]:
    merged, lasting = result["mergedPullRequest"], result["lastingChange"]
    is_known = (result["placedShare"] or 0) >= _ENOUGH_PLACED
    placed = f"{percent(result['placedShare'])} of the spend"
    unpriced = result["runsWithoutCost"]
    of_merged = join_present(
        "; ",
        f"the median, with a mean of {dollars(merged['mean'])}" if merged["priced"] else None,
        f"{merged['withRuns']:,} of {result['merged']:,} merged have runs",
        f"{merged['priced']:,} have a priced run" * (merged["priced"] < merged["withRuns"]),
    )
    return [
        Tile(
            "dollars",
            "Cost",
            dollars(result["dollars"] if result["dollars"] or not unpriced else None),
            join_present(
                "; ",
                f"{dollars(result['byFate']['unknown'])} could not be placed",
                f"leaves out {pluralize(unpriced, 'run')} with no cost" if unpriced else None,
            ),
            links.runs(sort="-cost"),
        ),
        Tile(
            "lastingChange",
            "Cost of a change that lasted",
            dollars(lasting["dollarsEach"]) if is_known else "not known",
            f"{pluralize(lasting['changes'], 'pull request')} merged and not reverted;"
            f" rests on {placed}",
            aside=Cell(f"from {dollars(lasting['placedDollars'])}", links.runs(fate=PLACED)),
        ),
        Tile(
            "mergedPullRequest",
            "Cost of a merged pull request",
            dollars(merged["median"]) if is_known else "not known",
            of_merged if is_known else f"rests on {placed}",
            aside=Cell(f"from {dollars(merged['dollars'])}", _merged_runs(result, links))
            if merged["priced"]
            else None,
        ),
    ]


def _fate_card(result: Work, links: Links) -> Card:
    spent, whole = result["byFate"], result["dollars"]

    def bar(fate: str) -> Cell:
        cell = figure_cell(spent[fate], dollars, links.runs(fate=fate, sort="-cost"))
        share, room = spent[fate] / (max(spent.values()) or 1), len(dollars(whole))
        return replace(cell, tone=_FATES[fate].tone, share=share, room=room)

    columns: Columns[str] = {
        "The pull request": lambda fate: _FATES[fate].label,
        "Cost": bar,
        "Share": lambda fate: percent(spent[fate] / whole if whole else None),
        "Runs": lambda fate: figure_cell(result["runsByFate"][fate], number, links.runs(fate=fate)),
    }
    shown = [fate for fate in _FATES if spent[fate]]
    days = [
        Datum(
            entry["day"],
            short_day(entry["day"]),
            [entry["byFate"][fate] for fate in shown],
            of_day.runs(),
            [of_day.runs(fate=fate) for fate in shown],
        )
        for entry in result["byDay"]
        for of_day in [links.pinned_to({"from": entry["day"], "to": entry["day"]})]
    ]
    has_chart = shown and not links.is_offline  # In a terminal it would be a table of every day.
    by_day = (
        [chart("columns", "Day", [_FATES[f] for f in shown], days, dollars)] if has_chart else []
    )
    subtitle = "Each run's cost, by what has become of its pull request so far."
    return Card("fates", "Spend by fate", subtitle, [Table.of(_FATES, columns), *by_day], True)


def _unknown_card(result: Work, links: Links) -> Card | None:
    if not (reasons := {key: spent for key, spent in result["unknownBecause"].items() if spent}):
        return None
    columns: Columns[str] = {
        "Reason": lambda reason: _REASONS[reason][0],
        "What to do": lambda reason: _REASONS[reason][1],
        "Cost": lambda reason: figure_cell(reasons[reason], dollars, links.runs(fate=reason)),
    }
    missing = ", ".join(result["repositoriesToLoad"])
    subtitle = f"Load the pull requests of {missing}." if missing else ""
    table = Table.of(reasons, columns, text_columns=2, stacks=True)
    return Card("unplaced", "Spend that could not be placed", subtitle, [table], True)


def _groups_card(result: Work, name: str, groups: list[WorkGroup], links: Links) -> Card | None:
    if (result["placedShare"] or 0) < _ENOUGH_PLACED or not is_recorded(g["value"] for g in groups):
        return None

    def cells(group: WorkGroup) -> list[Cell | str]:
        narrowed = links.narrowed(name, group["value"])
        return [group.get("name", group["value"]), *_cost_cells(result, group, narrowed)]

    headers = [name.title(), "Placed spend", "Changes that lasted", "Cost of each"]
    headers += ["Merged, with runs", "Their cost", "Median", "Mean"]
    table = Table(
        headers,
        [cells(group) for group in groups[:_MAX_GROUPS]],
        caption=truncation_caption(_MAX_GROUPS, len(groups), "costliest"),
        fold_after=ROWS_UNFOLDED,
        stacks=True,
    )
    whose = "main model" if name == "model" else name
    subtitle = (
        f"A pull request counts for each {whose} that has runs on it, with those runs' cost."
        f" Rests on {percent(result['placedShare'])} of the spend."
    )
    return Card(f"by-{name}", f"The cost of a change, by {name}", subtitle, [table], True)


def _cost_cells(result: Work, costs: WorkCosts, links: Links) -> list[Cell | str]:
    merged, lasting = costs["mergedPullRequest"], costs["lastingChange"]
    return [
        figure_cell(lasting["placedDollars"], dollars, links.runs(fate=PLACED)),
        number(lasting["changes"]),
        dollars(lasting["dollarsEach"]),
        number(merged["withRuns"]),
        figure_cell(merged["dollars"], dollars, _merged_runs(result, links)),
        dollars(merged["median"]),
        dollars(merged["mean"]),
    ]


def _costliest_cards(result: Work, links: Links) -> list[Card | None]:
    def card(
        heading: str, plural: str, entries: Sequence[Any], name: Callable[[Any], Cell]
    ) -> Card | None:
        columns: Columns[Any] = {
            heading: name,
            "Runs": lambda entry: figure_cell(entry["runs"], number, name(entry).href),
            "Cost": lambda entry: figure_cell(entry["dollars"], dollars, name(entry).href),
        }
        key, title = plural.replace(" ", "-"), f"The costliest {plural}"
        table = Table.of(entries, columns)
        return Card(f"costliest-{key}", title, "", [table], True) if entries else None

    def pull(entry: Any) -> Cell:
        name, fate = f"{entry['repository']}#{entry['number']}", _FATES[entry["fate"]]
        return Cell(name, links.runs(onPullRequest=name), fate.label.lower(), fate.tone)

    def branch(entry: Any) -> Cell:
        runs = links.runs(branch=entry["branch"], repository=entry["repository"] or NOT_RECORDED)
        return Cell(entry["branch"], runs, entry["repository"])

    def session(entry: Any) -> Cell:
        return Cell(entry["session"], links.runs(session=entry["session"]))

    return [
        card("Pull request", "pull requests", result["costliestPullRequests"], pull),
        card("Branch", "branches", result["costliestBranches"], branch),
        card("Session", "sessions", result["costliestSessions"], session),
    ]
