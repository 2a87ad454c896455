"""Every format, as a load needs it: the raw tables, and a batch of work as their rows."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from pipelines.core.vocabulary import VOCABULARIES
from pipelines.ingest.decoding import BAD_LINES, IGNORED_LINES, Decoded, Formats, Work, line_digest
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import Lines, Unreadable
from pipelines.ingest.json_text import NOT_JSON, NOT_UTF8
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.producers.broken_lines import run_id_in, run_id_in_broken
from pipelines.producers.fact_tables import FACT_TABLES, as_frame
from pipelines.producers.facts import Fact
from pipelines.producers.reading import Finding, SwitchboardLine, read_work
from pipelines.producers.recognition import is_not_switchboard_line, split_into_work
from pipelines.producers.switchboard.batches import decode_batch
from pipelines.producers.switchboard.decode import SWITCHBOARD_EVENTS
from pipelines.producers.switchboard.tables import SWITCHBOARD_TABLES
from pipelines.producers.switchboard.trimming import trimmed_line

# Raise this when a change lets in a line that was refused, and the quarantine is tried again.
# A change of vocabulary does so by itself.
DECODER_REVISION = 3
DECODER = hashlib.sha256(
    repr([DECODER_REVISION, {name: sorted(words) for name, words in VOCABULARIES.items()}]).encode()
).hexdigest()[:12]

_FACTS_AT_ONCE = 20_000
_PLACE = pl.Schema({"work": pl.Int64, "line": pl.Int64})
_BAD_LINE: dict[str, Any] = {
    **_PLACE,
    **dict.fromkeys(("cause", "reason", "run_id", "digest"), pl.String),
    "content": pl.Binary,  # The event without its free text, to be tried again later.
    "size_bytes": pl.Int64,
}


def decode(batch: Sequence[Work]) -> Decoded:
    rows = _Rows(batch)
    for index, work in enumerate(batch):
        # Lines without a format are those kept in quarantine, and only Switchboard's are.
        if isinstance(work.piece, Lines) and work.format in (SWITCHBOARD_EVENTS.name, None):
            rows.add_switchboard_lines(index, work.piece.numbers, work.piece.texts)
        elif isinstance(work.piece, Unreadable):
            number, problem, start = work.piece
            run_id = run_id_in_broken(start, work.format)
            rows.reject(index, number, problem, run_id, _digest(start, problem), None, len(start))
        else:
            rows.add(index, read_work(work))
    return rows.decoded()


def _digest(text: bytes | None, problem: BadEventError) -> str | None:
    return line_digest(text + problem.cause.encode()) if text else problem.digest


class _Rows:
    def __init__(self, batch: Sequence[Work]) -> None:
        self._batch = batch
        self._facts: defaultdict[type[Fact], list[tuple[int, int, Fact]]] = defaultdict(list)
        self._frames: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
        self._bad: list[tuple[object, ...]] = []
        self._ignored: list[tuple[int, int]] = []
        self._switchboard: tuple[list[int], list[int], list[bytes]] = [], [], []

    def add(self, work: int, found: Iterable[Finding]) -> None:
        for line, one, text in found:
            if one is None:
                self._ignored.append((work, line))
            elif isinstance(one, SwitchboardLine):
                self.add_switchboard_lines(work, [line], [text or b""])
            elif isinstance(one, BadEventError):
                run_id = one.run_id
                if text and one.cause.startswith((NOT_JSON, NOT_UTF8)):
                    run_id = run_id_in_broken(text, self._batch[work].format)
                self.reject(work, line, one, run_id, _digest(text, one), None, 0)
            else:
                self._facts[type(one)].append((work, line, one))
                if len(self._facts[type(one)]) >= _FACTS_AT_ONCE:
                    self._pack(type(one))

    def add_switchboard_lines(self, work: int, numbers: Sequence[int], texts: list[bytes]) -> None:
        all_works, all_numbers, all_texts = self._switchboard
        all_works += [work] * len(texts)
        all_numbers += numbers
        all_texts += texts

    def reject(self, work: int, line: int, problem: BadEventError, *columns: object) -> None:
        """``columns`` are those of a bad line from its `run_id` on."""
        self._bad.append((work, line, problem.cause, problem.reason, *columns))

    def decoded(self) -> Decoded:
        self._decode_switchboard()
        for kind in list(self._facts):
            self._pack(kind)
        return {table: pl.concat(frames) for table, frames in self._frames.items()} | {
            BAD_LINES: pl.DataFrame(self._bad, _BAD_LINE, orient="row"),
            IGNORED_LINES: pl.DataFrame(self._ignored, _PLACE, orient="row"),
        }

    def _pack(self, kind: type[Fact]) -> None:
        works, lines, facts = zip(*self._facts.pop(kind), strict=True)
        frame = as_frame(kind, facts).with_columns(work=pl.Series(works), line=pl.Series(lines))
        self._frames[FACT_TABLES[kind].table.name].append(frame)

    def _decode_switchboard(self) -> None:
        works, numbers, texts = self._switchboard
        batch = decode_batch(texts)
        places = pl.DataFrame([works, numbers], _PLACE, orient="col")
        for kind, frame in batch.frames.items():
            rows = places[frame["position"]].hstack(frame.drop("position"))
            self._frames[kind.value].append(rows)
        self._ignored += [(works[at], numbers[at]) for at in batch.ignored]
        for at, problem in sorted(batch.problems.items()):
            work, line, text = works[at], numbers[at], texts[at]
            if self._batch[work].format and is_not_switchboard_line(text):
                self.add(work, read_work(self._batch[work]._replace(piece=Lines([line], [text]))))
            else:
                digest, content = line_digest(text), trimmed_line(text)
                self.reject(work, line, problem, run_id_in(text), digest, content, len(text))


_EVENT_TABLES = SWITCHBOARD_TABLES | {events.table.name: events for events in FACT_TABLES.values()}
FORMATS = Formats(_EVENT_TABLES, DECODER, split_into_work, decode)
RAW_TABLES = {name: events.table for name, events in _EVENT_TABLES.items()} | LEDGER_TABLES
