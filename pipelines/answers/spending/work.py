"""The page of `closeout work`: spend by fate, the cost of a change, and the costliest work."""

from collections.abc import Callable, Sequence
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
from pipelines.core.wording import dollars, join_present, number, percent, spend_caveat
from pipelines.report.placing import PLACED
from pipelines.report.scope import ALL_TIME
from pipelines.report.spending.work import MIN_PLACED_SHARE, Unpriced, Work, WorkGroup

_MAX_GROUPS = 25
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
    "beforeLoaded": (
        "The run predates the loaded pull requests",
        "Load older pull requests.",
    ),
    "noRun": ("The spend has no run", "Load the whole transcript or trace."),
}


def work_page(result: Work, links: Links, _settings: Settings) -> Page:
    title = "What the spend bought"
    if not (result["dollars"] or any(result["runsByFate"].values()) or result["merged"]):
        advice = "Choose another range, or load your agents' files with `closeout refresh`."
        return Page("work", title, cards=[Card.of_notes("No spend in this view", advice)])
    cards = drop_empty(
        _fate_card(result, links),
        _days_card(result, links),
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
    if share >= MIN_PLACED_SHARE:
        return []
    reason, advice = _REASONS[max(_REASONS, key=result["unknownBecause"].__getitem__)]
    title = f"Only {percent(share)} of the spend can be traced, so a change's cost is not known."
    return [Banner("warning", title, f"The main reason: {reason.lower()}. {advice}")]


def _caveat(unpriced: Unpriced, without_run: float = 0) -> str:
    no_run = {"dollars": without_run}
    return spend_caveat(unpriced["unpricedTokens"], unpriced["runsWithoutCost"], no_run)


def _cost_cell(spent: float | None, href: str | None, unpriced: Unpriced) -> Cell:
    """Without links, as in a terminal, each row would get a footnote. The tiles say it once."""
    return figure_cell(spent, dollars, href, _caveat(unpriced) if href else "")


def _fate_cell(result: Work, fate: str, links: Links) -> Cell:
    """The dollars of a fate, or of a reason why the fate is unknown."""
    spent = result["byFate"] | result["unknownBecause"]
    caveat = _caveat(
        result["unpricedByFate"][fate], spent["noRun"] * (fate in ("unknown", "noRun"))
    )
    return figure_cell(spent[fate], dollars, links.runs(fate=fate, sort="-cost"), caveat)


def _merged_runs(result: Work, links: Links) -> str | None:
    """Link to the runs, of any day, of the pull requests that were merged in the range."""
    every_day = {"from": ALL_TIME, "to": None}
    return links.runs(mergedFrom=result["fromAt"], mergedBefore=result["untilAt"], **every_day)


def _if_known(cost: float | None) -> str:
    return "not known" if cost is None else dollars(cost)


def _tiles(result: Work, links: Links) -> list[Tile]:
    merged, lasting = result["mergedPullRequest"], result["lastingChange"]
    placed = f"{percent(result['placedShare'])} of the spend"
    unpriced = result["runsWithoutCost"]
    changes = (
        "includes discarded work;"
        f" {pluralize(lasting['changes'], 'pull request')} merged and not reverted"
    )
    of_merged = join_present(
        "; ",
        "" if merged["mean"] is None else f"median; the mean is {dollars(merged['mean'])}",
        f"agents worked on {merged['withRuns']:,} of {result['merged']:,} merged",
        f"{merged['priced']:,} have a cost" * (merged["priced"] < merged["withRuns"]),
        f"based on {placed}",
        _caveat(merged),
    )
    return [
        Tile(
            "dollars",
            "Cost",
            dollars(result["dollars"] if result["dollars"] or not unpriced else None),
            join_present(
                "; ",
                f"{dollars(result['byFate']['unknown'])} could not be traced",
                _caveat(result, result["unknownBecause"]["noRun"]),
            ),
            links.runs(sort="-cost"),
        ),
        Tile(
            "lastingChange",
            "Cost of a change that lasted",
            _if_known(lasting["dollarsEach"]),
            join_present("; ", changes, f"based on {placed}", _caveat(lasting)),
            aside=Cell(
                f"from a total of {dollars(lasting['placedDollars'])}", links.runs(fate=PLACED)
            ),
        ),
        Tile(
            "mergedPullRequest",
            "Cost of a merged pull request",
            _if_known(merged["median"]),
            of_merged,
            aside=Cell(f"from a total of {dollars(merged['dollars'])}", _merged_runs(result, links))
            if merged["priced"]
            else None,
        ),
    ]


def _fate_card(result: Work, links: Links) -> Card:
    def bar(fate: str) -> Cell:
        share = result["byFate"][fate] / (result["dollars"] or 1)
        return Cell(percent(share), tone=_FATES[fate].tone, share=share, room=len("100.0%"))

    columns: Columns[str] = {
        "The pull request": lambda fate: _FATES[fate].label,
        "Share": bar,
        "Cost": lambda fate: _fate_cell(result, fate, links),
        "Runs": lambda fate: figure_cell(result["runsByFate"][fate], number, links.runs(fate=fate)),
    }
    subtitle = (
        "Each run's cost, by what has become of its pull request so far."
        " Rounding can move a row by a cent."
    )
    table = Table.of(_FATES, columns, stacks=True)
    return Card("fates", "What became of the work", subtitle, [table], True)


def _days_card(result: Work, links: Links) -> Card | None:
    shown = [fate for fate in _FATES if result["byFate"][fate]]
    if not shown or links.is_offline:  # In a terminal the chart would be a table of every day.
        return None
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
    by_day = chart("columns", "Day", [_FATES[fate] for fate in shown], days, dollars)
    caveat = _caveat(result, result["unknownBecause"]["noRun"])
    subtitle = caveat and f"In this range: {caveat}."
    return Card("spend", "Spend each day, by what became of the work", subtitle, [by_day], True)


def _unknown_card(result: Work, links: Links) -> Card | None:
    if not (reasons := [key for key, spent in result["unknownBecause"].items() if spent]):
        return None
    columns: Columns[str] = {
        "Reason": lambda reason: _REASONS[reason][0],
        "What to do": lambda reason: _REASONS[reason][1],
        "Cost": lambda reason: _fate_cell(result, reason, links),
    }
    missing = ", ".join(result["repositoriesToLoad"])
    subtitle = f"Load the pull requests of {missing}." if missing else ""
    table = Table.of(reasons, columns, text_columns=2, stacks=True)
    return Card("unplaced", "Spend that could not be traced", subtitle, [table], True)


def _groups_card(result: Work, name: str, groups: list[WorkGroup], links: Links) -> Card | None:
    if (result["placedShare"] or 0) < MIN_PLACED_SHARE or not is_recorded(
        g["value"] for g in groups
    ):
        return None

    def cells(group: WorkGroup) -> list[Cell | str]:
        own = links.narrowed(name, group["value"])
        merged, lasting = group["mergedPullRequest"], group["lastingChange"]
        return [
            group.get("name", group["value"]),
            _cost_cell(lasting["placedDollars"], own.runs(fate=PLACED), lasting),
            number(lasting["changes"]),
            dollars(lasting["dollarsEach"]),
            number(merged["withRuns"]),
            _cost_cell(merged["dollars"], _merged_runs(result, own), merged),
            dollars(merged["median"]),
            dollars(merged["mean"]),
        ]

    headers = [name.title(), "Traced spend", "Changes that lasted", "Cost of each"]
    headers += ["All merged", "Their cost", "Median", "Mean"]
    table = Table(
        headers,
        [cells(group) for group in groups[:_MAX_GROUPS]],
        caption=truncation_caption(_MAX_GROUPS, len(groups), "costliest"),
        fold_after=ROWS_UNFOLDED,
        stacks=True,
    )
    whose = "main model" if name == "model" else name
    subtitle = (
        f"Each {whose} is charged for its own runs, so a pull request can be in several rows."
        f" Based on {percent(result['placedShare'])} of the spend."
    )
    return Card(f"by-{name}", f"The cost of a change, by {name}", subtitle, [table], True)


def _costliest_cards(result: Work, links: Links) -> list[Card | None]:
    def card(
        heading: str, plural: str, entries: Sequence[Any], name: Callable[[Any], Cell]
    ) -> Card | None:
        columns: Columns[Any] = {
            heading: name,
            "Runs": lambda entry: figure_cell(entry["runs"], number, name(entry).href),
            "Cost": lambda entry: _cost_cell(entry["dollars"], name(entry).href, entry),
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
