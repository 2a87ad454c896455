"""Assemble all formats for the loader: their raw tables, and the function that decodes a batch."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
from msgspec import Struct

from pipelines.core.vocabulary import VOCABULARIES
from pipelines.ingest.decoding import BAD_LINES, IGNORED_LINES, Decoded, Formats, Work, line_digest
from pipelines.ingest.discovery import is_under
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import Lines, Unreadable
from pipelines.ingest.json_text import NOT_JSON, NOT_UTF8
from pipelines.ingest.tables import LEDGER_TABLES, EventTable
from pipelines.producers.bills.copies import BillDay, BillResult, read_bill
from pipelines.producers.bills.readers import BILL_READERS
from pipelines.producers.broken_lines import run_id_in, run_id_in_broken
from pipelines.producers.checkouts import repository_of, repository_of_run
from pipelines.producers.fact_tables import BILLS, FACT_TABLES, as_frame
from pipelines.producers.facts import Close
from pipelines.producers.reading import Finding, SwitchboardLine, read_work
from pipelines.producers.recognition import is_not_switchboard_line, split_into_work
from pipelines.producers.switchboard.batches import decode_batch
from pipelines.producers.switchboard.decode import SWITCHBOARD_EVENTS
from pipelines.producers.switchboard.tables import SWITCHBOARD_TABLES
from pipelines.producers.switchboard.trimming import trim_line

# Increase this when a change accepts lines that were rejected, so that the quarantine is retried.
# A change of vocabulary triggers the retry by itself.
DECODER_REVISION = 5
DECODER = hashlib.sha256(
    repr([DECODER_REVISION, {name: sorted(words) for name, words in VOCABULARIES.items()}]).encode()
).hexdigest()[:12]

_TABLES: dict[Any, EventTable] = {**FACT_TABLES, BillDay: BILLS}
_FACTS_PER_FRAME = 20_000
_POSITION = pl.Schema({"work": pl.Int64, "line": pl.Int64})
_BAD_LINE: dict[str, Any] = {
    **_POSITION,
    **dict.fromkeys(("cause", "reason", "run_id", "digest"), pl.String),
    "content": pl.Binary,  # The event without its free text, to be tried again later.
    "size_bytes": pl.Int64,
}


def decode(batch: Sequence[Work]) -> Decoded:
    """Decode a batch into one frame per raw table, plus frames of bad and ignored lines."""
    rows = _BatchRows(batch)
    repository_of.cache_clear()  # `closeout up` outlives a change of remote.
    for index, work in enumerate(batch):
        # Lines without a format are retries from quarantine, which stores only Switchboard's.
        if isinstance(work.piece, Lines) and work.format in (SWITCHBOARD_EVENTS.name, None):
            rows.add_switchboard_lines(index, work.piece.numbers, work.piece.texts)
        elif isinstance(work.piece, Unreadable):
            number, problem, start = work.piece
            run_id = run_id_in_broken(start, work.format)
            rows.reject(
                index, number, problem, run_id, _bad_line_digest(start, problem), None, len(start)
            )
        elif reader := BILL_READERS.get(work.format or ""):
            rows.add(index, ((line, day, None) for line, day in read_bill(reader, work.file)))
        else:
            rows.add(index, read_work(work))
    return rows.to_frames()


def _bad_line_digest(text: bytes | None, problem: BadEventError) -> str | None:
    return line_digest(text + problem.cause.encode()) if text else problem.digest


class _BatchRows:
    """Collects a batch's facts, bad lines and ignored lines, and turns them into frames."""

    def __init__(self, batch: Sequence[Work]) -> None:
        self._batch = batch
        self._facts: defaultdict[type[Struct], list[tuple[int, int, Struct]]] = defaultdict(list)
        self._frames: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
        self._bad: list[tuple[object, ...]] = []
        self._ignored: list[tuple[int, int]] = []
        self._switchboard: tuple[list[int], list[int], list[bytes]] = [], [], []

    def add(self, work: int, findings: Iterable[Finding | tuple[int, BillResult, None]]) -> None:
        # A file in the inbox may come from another machine, whose folders are not ours.
        is_in_place = not is_under(self._batch[work].file.name, "inbox")
        for line, result, text in findings:
            if is_in_place and isinstance(result, Close):
                result.default_repository = repository_of_run(result) or result.default_repository
            if result is None:
                self._ignored.append((work, line))
            elif isinstance(result, SwitchboardLine):
                self.add_switchboard_lines(work, [line], [text or b""])
            elif isinstance(result, BadEventError):
                run_id = result.run_id
                if text and result.cause.startswith((NOT_JSON, NOT_UTF8)):
                    run_id = run_id_in_broken(text, self._batch[work].format)
                self.reject(work, line, result, run_id, _bad_line_digest(text, result), None, 0)
            else:
                self._facts[type(result)].append((work, line, result))
                if len(self._facts[type(result)]) >= _FACTS_PER_FRAME:
                    self._flush_facts(type(result))

    def add_switchboard_lines(self, work: int, numbers: Sequence[int], texts: list[bytes]) -> None:
        all_works, all_numbers, all_texts = self._switchboard
        all_works += [work] * len(texts)
        all_numbers += numbers
        all_texts += texts

    def reject(self, work: int, line: int, problem: BadEventError, *columns: object) -> None:
        """Add a bad line. ``columns`` are the values of ``_BAD_LINE`` from `run_id` on."""
        self._bad.append((work, line, problem.cause, problem.reason, *columns))

    def to_frames(self) -> Decoded:
        self._decode_switchboard()
        for kind in list(self._facts):
            self._flush_facts(kind)
        return {table: pl.concat(frames) for table, frames in self._frames.items()} | {
            BAD_LINES: pl.DataFrame(self._bad, _BAD_LINE, orient="row"),
            IGNORED_LINES: pl.DataFrame(self._ignored, _POSITION, orient="row"),
        }

    def _flush_facts(self, kind: type[Struct]) -> None:
        works, lines, facts = zip(*self._facts.pop(kind), strict=True)
        frame = as_frame(kind, facts).with_columns(work=pl.Series(works), line=pl.Series(lines))
        self._frames[_TABLES[kind].table.name].append(frame)

    def _decode_switchboard(self) -> None:
        """Decode Switchboard's lines in bulk, and pass any other line to its own adapter."""
        works, numbers, texts = self._switchboard
        batch = decode_batch(texts)
        positions = pl.DataFrame([works, numbers], _POSITION, orient="col")
        for kind, frame in batch.frames.items():
            rows = positions[frame["position"]].hstack(frame.drop("position"))
            self._frames[kind.value].append(rows)
        self._ignored += [(works[index], numbers[index]) for index in batch.ignored]
        for index, problem in sorted(batch.problems.items()):
            work, line, text = works[index], numbers[index], texts[index]
            if self._batch[work].format and is_not_switchboard_line(text):
                self.add(work, read_work(self._batch[work]._replace(piece=Lines([line], [text]))))
            else:
                digest, content = line_digest(text), trim_line(text)
                self.reject(work, line, problem, run_id_in(text), digest, content, len(text))


_EVENT_TABLES = SWITCHBOARD_TABLES | {events.table.name: events for events in _TABLES.values()}
FORMATS = Formats(_EVENT_TABLES, DECODER, split_into_work, decode)
RAW_TABLES = {name: events.table for name, events in _EVENT_TABLES.items()} | LEDGER_TABLES
