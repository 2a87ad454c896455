"""The Data tab: can the other tabs be trusted?"""

from collections.abc import Callable, Sequence

from pipelines.answers.common import bar
from pipelines.answers.links import Links
from pipelines.answers.widgets import Banner, Card, Cell, Choices, Note, Page, Table, Tile
from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.times import iso
from pipelines.core.vocabulary import STATES
from pipelines.core.wording import label, moment, number, unattributed_notice
from pipelines.ingest.discovery import ENDINGS

_ONLY_SWITCHBOARDS = ("fromPoint", "awaitingSuccessor")
_LEDGER_COUNTS = ("events_read", "accepted", "duplicate", "ignored", "quarantined")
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
_CARD_KEYS = {"unknownWords": "unknown-words"}


def data_page(quality: Json, links: Links) -> Page:
    counts = quality["data"]

    def listed(
        key: str,
        headers: Sequence[str],
        row: Callable[[Json], Sequence[Cell | str]],
        texts: int,
        empty: str,
    ) -> list[Table | Choices]:
        found = quality[key]
        rows, first = list(map(row, found["rows"])), found["skipped"] + 1
        is_paged = found["pages"] > 1
        table = Table(
            headers,
            rows,
            texts,
            empty,
            f"{first:,} to {first + len(rows) - 1:,} of {found['length']:,}." if is_paged else None,
            fold_after=None if found["page"] > 1 else 20 if key == "badLines" else 8,
            stacks=key not in ("unknownWords", "conflicts"),
        )
        return [table, _pager(key, found, links)] if is_paged else [table]

    def run(row: Json) -> Cell:
        return Cell(row["run_id"], links.run(row["run_id"])) if row["run_id"] else Cell("")

    states = [
        [Cell(title, note=word), bar(counts[word], [counts[s] for s in STATES], "volume")]
        for word, title in STATES.items()
        if counts[word] or word not in _ONLY_SWITCHBOARDS
    ]
    quarantine = listed(
        "quarantine",
        ["Reason", "Latest", "Events"],
        lambda r: [r["cause"], Cell(r["place"], note=r["reason"]), number(r["events"])],
        2,
        "Nothing is in quarantine.",
    )
    bad_lines = listed(
        "badLines",
        ["File", "Line", "Run", "Reason"],
        lambda r: [
            r["file"],
            str(r["line"]),
            run(r),
            Cell(r["reason"], note=r["removed_at"] and _AWAITS_ITS_RUN),
        ],
        4,
        "Nothing is in quarantine.",
    )
    removed_lines = listed(
        "removedLines",
        ["File", "Line", "Reason", "Gone since"],
        lambda r: [
            r["file"],
            str(r["line"]),
            r["reason"],
            moment(iso(r["removed_at"]), links.zone),
        ],
        4,
        "",
    )
    ahead = listed(
        "futureEvents",
        ["Place", "Run", "Dated"],
        lambda r: [f"{r['file']}:{r['line']}", run(r), moment(iso(r["dated_at"]), links.zone)],
        3,
        "",
    )
    passed_over = listed(
        "passedOver",
        ["File", "Why it was skipped"],
        lambda r: [r["file"], r["reason"][:1].upper() + r["reason"][1:]],
        2,
        "",
    )
    words = listed(
        "unknownWords",
        ["Word", "Vocabulary", "Times"],
        lambda r: [r["word"], r["vocabulary"].replace("_", " "), number(r["occurrences"])],
        2,
        "Every word is known.",
    )
    conflicts = listed(
        "conflicts",
        ["Run", "Counted", "Later close"],
        lambda r: [run(r), label(r["outcome"]), label(r["conflicting_outcome"])],
        3,
        "No conflicts.",
    )
    waiting = listed(
        "waiting",
        ["Run", "State", "Since"],
        lambda r: [run(r), label(r["state"]), moment(iso(r["waiting_since_at"]), links.zone)],
        3,
        "No run is waiting.",
    )
    files = listed(
        "files",
        ["File", "Last read", "Events", "Accepted", "Duplicate", "Ignored", "Quarantined"],
        lambda r: [
            Cell(r["file"], note=_unloaded(r) or _format(r)),
            moment(iso(r["loaded_at"]), links.zone),
            *(number(r[c]) for c in _LEDGER_COUNTS),
        ],
        2,
        "No file has been loaded. Run `closeout refresh FILE`.",
    )
    loaded = quality["pullRequests"]
    pull_requests = loaded and f"{counted(loaded, 'pull request')} from GitHub: see the Usage tab."
    return Page(
        "data",
        "Data",
        "What was loaded and what is in doubt, over the whole history.",
        [
            _instant("refreshedAt", "Last refresh", quality, links.zone),
            _instant("newestRunAt", "Newest run", quality, links.zone),
            Tile(
                "quarantined", "Quarantined", number(counts["quarantined"]), "events, not counted"
            ),
            Tile(
                "conflicts", "Conflicts", number(counts["conflicts"]), "runs whose closes disagree"
            ),
        ],
        [
            Card("quarantine", "Quarantine by reason", "Equal lines count once.", quarantine, True),
            *_unless_empty(
                quality["badLines"],
                Card("badLines", "Lines in quarantine", "", [Note(_CLEARING), *bad_lines], True),
            ),
            *_unless_empty(
                quality["removedLines"],
                Card("removedLines", "No longer in the file", _REMOVED, removed_lines, True),
            ),
            *_unless_empty(
                quality["futureEvents"], Card("futureEvents", "Dated ahead", _AHEAD, ahead, True)
            ),
            Card(
                "states",
                "Runs by state",
                "Each run id is in one.",
                [Table(["State", "Runs"], states)],
            ),
            Card(
                "unknown-words",
                "Unknown words",
                "Read as a catch-all. The runs still count.",
                words,
            ),
            Card("conflicts", "Conflicts", "The first terminal close counts.", conflicts),
            Card("waiting", "Not counted yet", "Runs that have not closed, oldest first.", waiting),
            Card("files", "File ledger", "Each file's latest reading.", files, True),
            *_unless_empty(
                quality["passedOver"],
                Card("passedOver", "Files passed over", _PASSED_OVER, passed_over, True),
            ),
        ],
        [
            Banner("info", notice)
            for notice in (unattributed_notice(counts), pull_requests)
            if notice
        ],
    )


def _unless_empty(found: Json, card: Card) -> list[Card]:
    return [card] if found["length"] else []


def _format(file: Json) -> str | None:
    if file["events_read"] > file["ignored"]:
        return str(file["format"] or "") or None
    return f"{file['format'] or 'No records'}: it gave nothing"


def _unloaded(file: Json) -> str | None:
    if not file["unloaded_at"]:
        return None
    why = (
        f"as a copy of {file['copy_of']}" if file["copy_of"] else f"on {file['unloaded_at'].date()}"
    )
    return f"Unloaded {why}: it does not count"


def _pager(key: str, found: Json, links: Links) -> Choices:
    def to(page: int) -> str:
        return f"{links.to('/metrics/data', list=key, page=page)}#{_CARD_KEYS.get(key, key)}"

    page, last = found["page"], found["pages"]
    near = sorted({1, *range(max(page - 2, 1), min(page + 2, last) + 1), last})
    return Choices("Page", [(f"{n:,}", to(n), n == page) for n in near])


def _instant(key: str, title: str, quality: Json, zone: str) -> Tile:
    at = moment(quality[key], zone)
    return Tile(key, title, at[:10], f"at {at[11:]}") if quality[key] else Tile(key, title, at)
