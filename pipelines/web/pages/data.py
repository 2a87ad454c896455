"""The Data tab: can the other tabs be trusted?"""

from collections.abc import Callable, Sequence

from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.times import iso
from pipelines.core.vocabulary import STATES
from pipelines.core.wording import label, moment, number, unattributed_notice
from pipelines.web.links import Links
from pipelines.web.pages.common import bar
from pipelines.web.widgets import Banner, Card, Cell, Page, Table, Tile

_ONLY_SWITCHBOARDS = ("fromPoint", "awaitingSuccessor")
_LEDGER_COUNTS = ("events_read", "accepted", "duplicate", "ignored", "quarantined")


def data_page(quality: Json, links: Links) -> Page:
    counts = quality["data"]

    def listed(
        key: str,
        headers: Sequence[str],
        row: Callable[[Json], Sequence[Cell | str]],
        texts: int,
        empty: str,
    ) -> list[Table]:
        rows, length = quality[key]["rows"], quality[key]["length"]
        cut = f"The first {len(rows):,} of {length:,}." if length > len(rows) else None
        stacks = key in ("quarantine", "waiting", "files")
        return [
            Table(headers, list(map(row, rows)), texts, empty, cut, fold_after=8, stacks=stacks)
        ]

    def run(row: Json) -> Cell:
        return Cell(row["run_id"], links.run(row["run_id"]))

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
        lambda r: [run(r), label(r["state"]), moment(iso(r["waiting_since_at"]))],
        3,
        "No run is waiting.",
    )
    files = listed(
        "files",
        ["File", "Last read", "Events", "Accepted", "Duplicate", "Ignored", "Quarantined"],
        lambda r: [
            Cell(r["file"], note=r["format"]),
            moment(iso(r["loaded_at"])),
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
            _instant("refreshedAt", "Last refresh", quality),
            _instant("newestRunAt", "Newest run", quality),
            Tile(
                "quarantined", "Quarantined", number(counts["quarantined"]), "events, not counted"
            ),
            Tile(
                "conflicts", "Conflicts", number(counts["conflicts"]), "runs whose closes disagree"
            ),
        ],
        [
            Card(
                "quarantine",
                "Quarantine by reason",
                "`closeout export quarantine` has the lines.",
                quarantine,
                True,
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
        ],
        [
            Banner("info", notice)
            for notice in (unattributed_notice(counts), pull_requests)
            if notice
        ],
    )


def _instant(key: str, title: str, quality: Json) -> Tile:
    at = quality[key]
    return Tile(key, title, at[:10], f"at {at[11:16]} UTC") if at else Tile(key, title, moment(at))
