"""What the report's pages share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any, Literal

from pipelines.answers.alerts import alert_banners
from pipelines.answers.charts import Datum
from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Card, Cell, Change, Choices, Note, Page, Rows, Table
from pipelines.core.folder import DataFolder
from pipelines.core.times import iso
from pipelines.core.vocabulary import NOT_RECORDED, OUTCOMES, SURFACES, WORKSPACES
from pipelines.core.wording import moment, number, percent
from pipelines.core.zones import UTC_ZONE
from pipelines.report import wording
from pipelines.report.scope import ALL_TIME
from pipelines.report.shapes.common import Named, Share
from pipelines.report.shapes.previous import Figure, WhyWithheld
from pipelines.report.shapes.report import AgentHistory, Report, UnknownFilter
from pipelines.report.shapes.sites import SiteState
from pipelines.report.sites import LEFT_OUT, shared_runs_notice, silent_sites
from pipelines.warehouse.last_refresh import read_last_refresh

ROWS_UNFOLDED = 8
SERIES_COLOURS = 12
_COLOURED = {*OUTCOMES, *SURFACES, *WORKSPACES}
_NOT_COMPARED: dict[WhyWithheld, str] = {
    "beforeHistory": "too little history",
    "outcomesMissing": "outcomes are missing in one period",
    "setupsMissing": "setups are missing in one period",
    "costsMissing": "costs are missing in one period",
}
Show = Callable[[float | None], str]


def tone(word: str | None) -> str:
    """The name of a word's colour in the style sheet."""
    if word in (None, NOT_RECORDED):
        return "unknown"
    return word if word in _COLOURED else "volume"  # A team's own word has no colour.


def short_day(day: str) -> str:
    parsed = date.fromisoformat(day[:10])
    return f"{parsed:%b} {parsed.day}"


def day_datum(report: Report, day: str, values: Sequence[float | None], **more: Any) -> Datum:
    return Datum(day, short_day(day), values, is_partial=day == report["partialDay"], **more)


def bar(value: float, entries: Iterable[float], colour: str, href: str | None = None) -> Cell:
    most = max(entries)
    share, room = value / (most or 1), len(number(most))
    return replace(figure(value, number, href), tone=colour, share=share, room=room)


def count_row(what: Cell, count: float, entries: Iterable[float], colour: str) -> list[Cell]:
    """A name and its bar, which lead to the same runs."""
    return [what, bar(count, entries, colour, what.href)]


def figure(value: float | None, show: Show, href: str | None = None, note: str = "") -> Cell:
    """``note`` says what it rests on, when that is only part of the data."""
    return Cell(show(value), href if value else None, None if value is None else note, rank=value)


def share_cell(share: Share, href: str | None, runs: int) -> Cell:
    return figure(share["ratio"], percent, href, wording.part_of(share["total"], runs, "runs"))


def dollar_tick(value: float) -> str:
    is_whole_cents = round(value, 9) == round(value, 2)
    return f"${value:,.2f}".removesuffix(".00") if is_whole_cents else f"${value:.3g}"


def series_tone(place: int) -> str:
    return f"series-{place % SERIES_COLOURS + 1}"


def named(value: str, entry: Named, href: str | None) -> Cell:
    text = entry.get("name") or value
    return Cell(text, href, note=value if "name" in entry else None, rank=text.lower())


def change(report: Report, key: Figure, *, is_share: bool, up_is: str = "neutral") -> Change:
    """A share changes by points, and anything else by a percentage."""
    if reason := report["previous"]["withheld"].get(key):
        return Change(f"not compared: {_NOT_COMPARED[reason]}")
    amount = report["previous"]["change"][key]
    if amount is None:
        return Change("nothing to compare with")
    size = f"{abs(amount) * 100:,.1f}"
    if size == "0.0":
        return Change("no change")
    text = f"{size} points" if is_share else f"{size}%"
    direction: Literal["up", "down"] = "up" if amount > 0 else "down"
    if up_is == "neutral":
        return Change(text, direction)
    return Change(text, direction, "better" if (amount > 0) == (up_is == "better") else "worse")


def failure_banners(folder: DataFolder, zone: str = UTC_ZONE) -> list[Banner]:
    """It is not of the report, which a failed refresh leaves as it was."""
    last = read_last_refresh(folder)
    broken_models = [Banner("warning", text) for text in last.model_errors] if last else []
    if not (last and last.failures):
        return broken_models
    at = moment(iso(last.failed_at or last.started_at), zone)
    again = " Another is under way." if last.result == "running" else ""
    why = f"{last.failures[0][:500].rstrip('.')}. What is shown may be out of date.{again}"
    return [Banner("alert", f"The last refresh failed, at {at}.", why), *broken_models]


def silent_site_banners(sites: Sequence[SiteState], now: datetime) -> list[Banner]:
    return [Banner("warning", text) for text in silent_sites(sites, now)]


def all_sites_banners(sites: Sequence[SiteState]) -> list[Banner]:
    names = ", ".join(one["site"] for one in sites)
    return [Banner("info", f"All sites: {names}.", LEFT_OUT)] if sites else []


def stale_banners(
    freshness: Mapping[str, Any], now: datetime, zone: str = UTC_ZONE
) -> list[Banner]:
    advice = {
        "refreshedAt": "Run `closeout refresh`, and check the schedule.",
        "newestRunAt": "The producer may have gone silent.",
    }
    return [
        Banner("warning", notice, f"It was at {moment(freshness[key], zone)}. {advice[key]}")
        for key, notice in wording.stale_notices(freshness, now).items()
    ]


def suggestion_banners(unknown: Sequence[UnknownFilter], links: Links, path: str) -> list[Banner]:
    return [
        Banner(
            "info",
            notice,
            more_links=[
                Cell(f"Show {value}", links.narrowed(one["name"], value).to(path))
                for value in one["suggestions"]
            ],
        )
        for one, notice in zip(unknown, wording.unknown_filter_notices(unknown), strict=True)
    ]


def report_page(page: Page, report: Report, links: Links, path: str) -> Page:
    """Add what every tab of the report says, and stand in for it when there is nothing to show."""
    span, before = report["range"], report["previous"]
    subtitle = f"{span['from']} to {span['to']}, {report['timeZone']}."
    shared = shared_runs_notice(report.get("sharedRuns"))
    twice = [Banner("warning", shared)] if shared else []
    suggestions = suggestion_banners(report["unknownFilters"], links, path)
    page = replace(page, banners=[*suggestions, *twice, *alert_banners(report, links)])
    if not wording.has_figures(report):
        return replace(
            page, subtitle=subtitle, tiles=(), actions=(), cards=[nothing_here(report, links, path)]
        )
    if "beforeHistory" in before["withheld"].values():
        subtitle += (
            f" No changes are shown: the period before starts on {before['range']['from']},"
            f" and the history only on {before['historyFrom']}."
        )
    elif before["isCutShort"]:
        until = moment(before["range"]["until"], report["timeZone"])
        subtitle += (
            f" Changes are against equal elapsed time: {before['range']['from']} to {until}."
        )
    else:
        subtitle += f" Changes are against {before['range']['from']} to {before['range']['to']}."
    sampled = wording.sampling_notice(report)
    banners = [*page.banners, *([Banner("info", "Sampled rows.", sampled)] if sampled else [])]
    wider = [
        (wording.other_agents(report), "Show all", links.to(path, agent="*")),
        (wording.runs_outside_notice(report), "Show all time", _all_time(links, path)),
    ]
    offers = [
        Choices(offer, [(f"{text} {offer}", href, False)])
        for text, offer, href in wider
        if text and href
    ]
    return replace(page, subtitle=subtitle, banners=banners, actions=[*page.actions, *offers])


def _all_time(links: Links, path: str) -> str | None:
    return links.to(path, **{"from": ALL_TIME, "to": None, "interval": None})


def without_gaps(cards: list[Card]) -> list[Card]:
    """Narrow cards stand in pairs, so an odd one takes the whole width."""
    narrow = [card for card in cards if not card.is_wide]
    odd = narrow[-1] if len(narrow) % 2 else None
    return [replace(card, is_wide=True) if card is odd else card for card in cards]


def without_columns(table: Table, *headers: str | None) -> Table:
    kept = [at for at, header in enumerate(table.headers) if header not in headers]
    return replace(
        table,
        headers=[table.headers[at] for at in kept],
        rows=[[row[at] for at in kept] for row in table.rows],
        texts=sum(at < table.texts for at in kept),
    )


def nothing_here(report: Report, links: Links, tab: str) -> Card:
    if not report["available"]:
        advice = Note(
            "Run `closeout refresh FILE`, or put files in the inbox and run `closeout refresh`."
        )
        return Card("empty", "No runs yet", "", [advice], is_wide=True)
    offer = []
    if latest := report["latestRange"]:
        text = f"Show the latest range that has runs: {latest['from']} to {latest['to']}"
        options = [
            (text, links.to(tab, **latest), True),
            ("Show all time", _all_time(links, tab), False),
        ]
        offer = [Choices("Latest runs", options)]
    rows: Rows = [
        [
            _agent_with_runs(report, entry, links, tab),
            entry["from"],
            entry["to"],
            number(entry["runs"]),
        ]
        for entry in report["available"]
    ]
    table = Table(["Agent", "From", "To", "Runs"], rows, texts=3)
    return Card(
        "empty", "No runs match", "These agents and days have runs.", [*offer, table], is_wide=True
    )


def _agent_with_runs(report: Report, entry: AgentHistory, links: Links, tab: str) -> Cell:
    """The same tab, as many days and the same filters, unless the agent has no run with those."""
    agent = entry["agent"]
    if latest := report["latestRangeByAgent"].get(agent):
        return Cell(agent, links.to(tab, agent=agent, **latest))
    last = max(min(entry["to"], report["refreshedAt"][:10]), entry["from"])
    first = date.fromisoformat(last) - timedelta(report["range"]["days"] - 1)
    unfiltered = replace(links, carried={"from": str(first), "to": last})
    return Cell(
        agent,
        unfiltered.to(tab, agent=agent, tz=links.carried.get("tz")),
        note="only without these filters",
    )
