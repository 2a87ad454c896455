"""What the report's pages share."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from pipelines.report import wording
from pipelines.report.figures import Json
from pipelines.runs.vocabulary import NOT_RECORDED
from pipelines.times import from_ms, parse_ms
from pipelines.warehouse.snapshots import STALE_AFTER
from pipelines.web.charts import Datum
from pipelines.web.links import Links
from pipelines.web.pages.alerts import alert_banners
from pipelines.web.widgets import Banner, Card, Cell, Change, Note, Page, Table


def tone(word: str | None) -> str:
    """The name of a word's colour in the style sheet."""
    return "unknown" if word in (None, NOT_RECORDED) else str(word)


def short_day(day: str) -> str:
    parsed = date.fromisoformat(day[:10])
    return f"{parsed:%b} {parsed.day}"


def day_datum(report: Json, day: str, values: Sequence[float | None], **more: Any) -> Datum:
    return Datum(day, short_day(day), values, is_partial=day == report["partialDay"], **more)


def bar(value: float, entries: Sequence[float], colour: str, href: str | None = None) -> Cell:
    most = max(entries)
    room = len(wording.number(most))
    return Cell(wording.number(value), href, tone=colour, share=value / (most or 1), room=room)


def named(entry: Json, key: str, href: str | None) -> Cell:
    return Cell(entry.get("name") or entry[key], href, note=entry[key] if "name" in entry else None)


def change(report: Json, key: str, *, is_share: bool, up_is: str = "neutral") -> Change:
    """A share changes by points, and anything else by a percentage."""
    amount = report["previous"]["change"][key]
    if amount is None:
        return Change("nothing to compare with")
    size = f"{abs(amount) * 100:,.1f}"
    if size == "0.0":
        return Change("no change")
    text = f"{size} points" if is_share else f"{size}%"
    direction: Any = "up" if amount > 0 else "down"
    if up_is == "neutral":
        return Change(text, direction)
    return Change(text, direction, "better" if (amount > 0) == (up_is == "better") else "worse")


def stale_banners(freshness: Json, now: datetime) -> list[Banner]:
    """Old data must not look like good health."""
    advice = {
        "refreshedAt": ("The last refresh", "Run `closeout refresh`, and check the schedule."),
        "newestRunAt": ("The newest run", "The producer may have gone silent."),
    }
    return [
        Banner("warning", f"{what} is over 36 hours old.", f"It was at {wording.moment(at)}. {act}")
        for key, (what, act) in advice.items()
        if (at := freshness[key]) and now - from_ms(parse_ms(at)) > STALE_AFTER
    ]


def report_page(page: Page, report: Json, links: Links) -> Page:
    """Add what every tab of the report says, and stand in for it when there is nothing to show."""
    span, before = report["range"], report["previous"]
    subtitle = f"{span['from']} to {span['to']}, UTC."
    page = replace(page, banners=alert_banners(report, links))
    if not (report["usage"]["runs"] or any(report["usage"]["verdicts"].values())):
        return replace(page, subtitle=subtitle, tiles=(), cards=[_nothing_here(report, links)])
    if before["isCutShort"]:
        until = wording.moment(before["range"]["until"])
        subtitle += (
            f" Changes are against equal elapsed time: {before['range']['from']} to {until}."
        )
    else:
        subtitle += f" Changes are against {before['range']['from']} to {before['range']['to']}."
    sampled = wording.sampling_notice(report)
    banners = [*page.banners, *([Banner("info", "Sampled rows.", sampled)] if sampled else [])]
    return replace(page, subtitle=subtitle, banners=banners)


def _nothing_here(report: Json, links: Links) -> Card:
    if not report["available"]:
        advice = Note("Put event files in the inbox, then run `closeout refresh`.")
        return Card("empty", "No runs yet", "", [advice], is_wide=True)
    unfiltered = replace(links, carried={})
    rows = [
        [
            Cell(entry["agent"], unfiltered.to("/metrics", agent=entry["agent"], to=entry["to"])),
            entry["from"],
            entry["to"],
            wording.number(entry["runs"]),
        ]
        for entry in report["available"]
    ]
    table = Table(["Agent", "From", "To", "Runs"], rows, texts=3)
    return Card("empty", "No runs match", "These agents and days have runs.", [table], is_wide=True)
