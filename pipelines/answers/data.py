"""The Data tab: can the other tabs be trusted?"""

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
    without_empty,
)
from pipelines.core.json import Json
from pipelines.core.text import pluralize
from pipelines.core.times import iso
from pipelines.core.vocabulary import STATES
from pipelines.core.wording import format_time, label, number, unattributed_notice
from pipelines.ingest.discovery import ENDINGS

_ONLY_SWITCHBOARDS = ("fromPoint", "awaitingSuccessor")
_LEDGER_COUNTS = ("accepted", "duplicate", "ignored", "quarantined")
_CLEARING = (
    "To clear an entry, fix its line and refresh. If nobody will, run"
    " `closeout quarantine dismiss FILE --line N`. Deleting or emptying the file clears nothing."
)
_REMOVED = (
    "These bad lines named no run, so Closeout cannot tell whether they were fixed or lost."
    " They are not counted as quarantined. To clear one, dismiss it."
)
_AWAITS_ITS_RUN = "The line is no longer in the file, and nothing has come for this run since."
_AHEAD = (
    "Over a day after the last refresh, as by a mistyped year. They count on the day they name."
)
_PASSED_OVER = f"Nothing in them counts. Closeout reads {', '.join(ENDINGS)}, also as .gz or .zst."
# Each list's title and subtitle.
_TITLES = {
    "quarantine": ("Quarantine by reason", "Equal lines count once."),
    "badLines": ("Lines in quarantine", ""),
    "removedLines": ("No longer in the file", _REMOVED),
    "futureEvents": ("Dated ahead", _AHEAD),
    "unknownWords": ("Unknown words", "Read as a catch-all. The runs still count."),
    "conflicts": ("Conflicts", "The first terminal close counts."),
    "waiting": ("Not counted yet", "Runs that have not closed, oldest first."),
    "files": ("File ledger", "Each file's latest reading."),
    "passedOver": ("Files passed over", _PASSED_OVER),
}
# The other lists are left out while they are empty.
_WHEN_EMPTY = {
    "quarantine": "Nothing is in quarantine.",
    "unknownWords": "Every word is known.",
    "conflicts": "No conflicts.",
    "waiting": "No run is waiting.",
    "files": "No file has been loaded. Run `closeout refresh FILE`.",
}


def data_page(quality: Json, links: Links) -> Page:
    counts, loaded = quality["data"], quality["pullRequests"]
    tiles = [
        _instant("refreshedAt", "Last refresh", quality, links.zone),
        _instant("newestRunAt", "Newest run", quality, links.zone),
        Tile("quarantined", "Quarantined", number(counts["quarantined"]), "events, not counted"),
        Tile("conflicts", "Conflicts", number(counts["conflicts"]), "runs whose closes disagree"),
    ]
    states = [
        (Cell(title, note=word), counts[word], "volume")
        for word, title in STATES.items()
        if counts[word] or word not in _ONLY_SWITCHBOARDS
    ]
    table = bars_table(["State", "Runs"], states)
    cards = [
        _list_card(key, quality[key], columns, links)
        for key, columns in _columns(links).items()
        if key in _WHEN_EMPTY or quality[key]["length"]
    ]
    first_narrow = [card.is_wide for card in cards].index(False)
    cards.insert(first_narrow, Card("states", "Runs by state", "Each run id is in one.", [table]))
    pull_requests = (
        loaded and f"{pluralize(loaded, 'pull request')} from GitHub: see the Usage tab."
    )
    banners = [
        Banner("info", text) for text in (unattributed_notice(counts), pull_requests) if text
    ]
    subtitle = "What was loaded and what is in doubt, over the whole history."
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
            "Word": column("word"),
            "Vocabulary": column("vocabulary", lambda name: name.replace("_", " ")),
            "Times": column("occurrences", number),
        },
        "conflicts": {
            "Run": run,
            "Counted": column("outcome", label),
            "Later close": column("conflicting_outcome", label),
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
            "Why it was skipped": column("reason", lambda why: why[:1].upper() + why[1:]),
        },
    }


def _list_card(key: str, found: Json, columns: Columns[Json], links: Links) -> Card:
    card, page, pages = key.replace("Words", "-words"), found["page"], found["pages"]
    first, last = found["skipped"] + 1, found["skipped"] + len(found["rows"])
    table = Table.of(
        found["rows"],
        columns,
        texts=2 if key in ("quarantine", "unknownWords", "files") else len(columns),
        empty=_WHEN_EMPTY.get(key, ""),
        caption=f"{first:,} to {last:,} of {found['length']:,}." if pages > 1 else None,
        fold_after=None if page > 1 else 20 if key == "badLines" else ROWS_UNFOLDED,
        stacks=key not in ("unknownWords", "conflicts"),
    )
    near = sorted({1, *range(max(page - 2, 1), min(page + 2, pages) + 1), pages})
    hrefs = {n: f"{links.to('/metrics/data', list=key, page=n)}#{card}" for n in near}
    pager = Choices("Page", [(f"{n:,}", href, n == page) for n, href in hrefs.items()])
    contents: list[Content] = without_empty(
        key == "badLines" and Note(_CLEARING), table, pages > 1 and pager
    )
    is_wide = key not in ("unknownWords", "conflicts", "waiting")
    return Card(card, *_TITLES[key], contents, is_wide)


def _file_note(file: Json) -> str | None:
    if at := file["unloaded_at"]:
        why = f"as a copy of {file['copy_of']}" if file["copy_of"] else f"on {at.date()}"
        return f"Unloaded {why}: it does not count"
    if file["events_read"] > file["ignored"]:
        return str(file["format"] or "")
    return f"{file['format'] or 'No records'}: it gave nothing"


def _instant(key: str, title: str, quality: Json, zone: str) -> Tile:
    at = format_time(quality[key], zone)
    return Tile(key, title, at[:10], f"at {at[11:]}") if quality[key] else Tile(key, title, at)
