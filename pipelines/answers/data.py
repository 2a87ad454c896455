"""The Data tab: what was loaded, and what is missing from the other tabs."""

from collections.abc import Callable
from typing import Any

from pipelines.answers.cells import ROWS_UNFOLDED, bars_table
from pipelines.answers.links import Links
from pipelines.answers.widgets import (
    Banner,
    Card,
    Cell,
    Choices,
    Columns,
    Content,
    Note,
    Page,
    Table,
    Tile,
    drop_empty,
)
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.times import iso
from pipelines.core.vocabulary import STATES
from pipelines.core.wording import format_time, label, number, unattributed_notice
from pipelines.ingest.discovery import ENDINGS

_SWITCHBOARD_STATES = ("fromPoint", "awaitingSuccessor")
_LISTS_WITH_FIGURES = ("quarantine", "unknownWords", "droppedLogs", "files")
_LEDGER_COUNTS = ("accepted", "duplicate", "ignored", "quarantined")
_HOW_TO_CLEAR = (
    "To clear an entry, fix its line and refresh. To give up on the line, run"
    " `closeout quarantine dismiss FILE --line N`. Deleting or emptying the file clears nothing."
)
_REMOVED = (
    "These bad lines named no run, so Closeout cannot tell whether they were fixed or lost."
    " They are not counted as quarantined. To clear one, dismiss it."
)
_AWAITS_ITS_RUN = "The line is no longer in the file, and this run has had no new event."
_FUTURE = (
    "These are dated over a day after the last refresh, perhaps by mistake. They count on that"
    " date."
)
_SKIPPED = f"These files were not loaded. Closeout reads {', '.join(ENDINGS)}, also as .gz or .zst."
# Each list's title and subtitle.
_TITLES = {
    "quarantine": ("Quarantine by reason", "Invalid lines. Identical lines count once."),
    "badLines": ("Lines in quarantine", ""),
    "removedLines": ("No longer in the file", _REMOVED),
    "futureEvents": ("Dated in the future", _FUTURE),
    "unknownWords": ("Unknown values", "Runs with these values still count."),
    "droppedLogs": ("Dropped logs", "Of OpenTelemetry logs, Closeout reads only Claude Code's."),
    "conflicts": ("Conflicts", "These runs reported two outcomes. Only one of them counts."),
    "waiting": ("Not counted yet", "Runs that have not reported an outcome, oldest first."),
    "files": ("File ledger", "What each file held when it was last read."),
    "passedOver": ("Skipped files", _SKIPPED),
}
# The other lists are left out while they are empty.
_WHEN_EMPTY = {
    "quarantine": "Nothing is in quarantine.",
    "unknownWords": "Every value is known.",
    "conflicts": "No conflicts.",
    "waiting": "No run is waiting.",
    "files": "No file has been loaded. Run `closeout refresh FILE`.",
}


def data_page(quality: Json, links: Links) -> Page:
    counts, loaded = quality["data"], quality["pullRequests"]
    tiles = [
        _time_tile("refreshedAt", "Last refresh", quality, links.zone),
        _time_tile("newestRunAt", "Newest run", quality, links.zone),
        Tile("quarantined", "Quarantined", number(counts["quarantined"]), "events, not counted"),
        Tile("conflicts", "Conflicts", number(counts["conflicts"]), "runs with two outcomes"),
    ]
    states = [
        (Cell(title, note=state), counts[state], "volume")
        for state, title in STATES.items()
        if counts[state] or state not in _SWITCHBOARD_STATES
    ]
    table = bars_table(["State", "Runs"], states)
    cards = [
        _list_card(key, quality[key], columns, links)
        for key, columns in _columns(links).items()
        if key in _WHEN_EMPTY or quality[key]["length"]
    ]
    first_narrow = [card.is_wide for card in cards].index(False)
    subtitle = "A run counts once it has closed (reported an outcome) or is swept (stayed silent)."
    cards.insert(first_narrow, Card("states", "Runs by state", subtitle, [table]))
    pull_requests = (
        loaded and f"{pluralize(loaded, 'pull request')} from GitHub: see the Usage tab."
    )
    banners = [
        Banner("info", text) for text in (unattributed_notice(counts), pull_requests) if text
    ]
    subtitle = "What was loaded and what could not be counted, for all time."
    return Page("data", "Data", subtitle, tiles, cards, banners)


def _columns(links: Links) -> dict[str, Columns[Json]]:
    def run(row: Json) -> Cell:
        return Cell(row["run_id"], links.run(row["run_id"])) if row["run_id"] else Cell("")

    def column(name: str, show: Callable[[Any], str] = str) -> Callable[[Json], str]:
        return lambda row: show(row[name])

    def time(name: str) -> Callable[[Json], str]:
        return column(name, lambda at: format_time(iso(at), links.zone))

    place: Columns[Json] = {"File": column("file"), "Line": column("line")}
    return {
        "quarantine": {
            "Reason": column("cause"),
            "Latest": lambda row: Cell(row["place"], note=row["reason"]),
            "Events": column("events", number),
        },
        "badLines": {
            **place,
            "Run": run,
            "Reason": lambda row: Cell(row["reason"], note=row["removed_at"] and _AWAITS_ITS_RUN),
        },
        "removedLines": {**place, "Reason": column("reason"), "Gone since": time("removed_at")},
        "futureEvents": {
            "Place": "{file}:{line}".format_map,
            "Run": run,
            "Dated": time("dated_at"),
        },
        "unknownWords": {
            "Value": column("word"),
            "Field": column("vocabulary", lambda name: name.replace("_", " ")),
            "Times": column("occurrences", number),
        },
        "droppedLogs": {
            "Service": column("service", lambda name: name or "(not named)"),
            "Sender": column("sender", lambda name: name or ""),
            "Records": column("records", number),
            "Latest": lambda row: time("last_seen_at")(row) if row["last_seen_at"] else "",
        },
        "conflicts": {
            "Run": run,
            "Counted": column("outcome", label),
            "Also reported": column("conflicting_outcome", label),
        },
        "waiting": {"Run": run, "State": column("state", label), "Since": time("waiting_since_at")},
        "files": {
            "File": lambda row: Cell(row["file"], note=_file_note(row)),
            "Last read": time("loaded_at"),
            "Events": column("events_read", number),
            **{name.title(): column(name, number) for name in _LEDGER_COUNTS},
        },
        "passedOver": {
            "File": column("file"),
            "Why it was skipped": column("reason", lambda reason: reason[:1].upper() + reason[1:]),
        },
    }


def _list_card(key: str, listing: Json, columns: Columns[Json], links: Links) -> Card:
    card, page, pages = key.replace("Words", "-words"), listing["page"], listing["pages"]
    first, last = listing["skipped"] + 1, listing["skipped"] + len(listing["rows"])
    table = Table.of(
        listing["rows"],
        columns,
        text_columns=2 if key in _LISTS_WITH_FIGURES else len(columns),
        empty=_WHEN_EMPTY.get(key, ""),
        caption=f"{first:,} to {last:,} of {listing['length']:,}." if pages > 1 else None,
        fold_after=None if page > 1 else 20 if key == "badLines" else ROWS_UNFOLDED,
        stacks=key not in ("unknownWords", "conflicts"),
    )
    near = sorted({1, *range(max(page - 2, 1), min(page + 2, pages) + 1), pages})
    hrefs = {n: f"{links.to('/metrics/data', list=key, page=n)}#{card}" for n in near}
    pager = Choices("Page", [(f"{n:,}", href, n == page) for n, href in hrefs.items()])
    contents: list[Content] = drop_empty(
        key == "badLines" and Note(_HOW_TO_CLEAR), table, pages > 1 and pager
    )
    is_wide = key not in ("unknownWords", "conflicts", "waiting")
    return Card(card, *_TITLES[key], contents, is_wide)


def _file_note(file: Json) -> str | None:
    if at := file["unloaded_at"]:
        reason = f"as a copy of {file['copy_of']}" if file["copy_of"] else f"on {at.date()}"
        return f"Unloaded {reason}: it does not count"
    if file["events_read"] > file["ignored"]:
        return str(file["format"] or "")
    return f"{file['format'] or 'No records'}: no events loaded"


def _time_tile(key: str, title: str, quality: Json, zone: str) -> Tile:
    at = format_time(quality[key], zone)
    return Tile(key, title, at[:10], f"at {at[11:]}") if quality[key] else Tile(key, title, at)
