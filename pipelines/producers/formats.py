"""Every format, as a load needs it: the raw tables, and a batch of work as their rows."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import polars as pl

from pipelines.core.vocabulary import VOCABULARIES
from pipelines.ingest.decoding import Decoded, Formats, Rejection, Work, line_digest
from pipelines.ingest.files import Lines, Unreadable
from pipelines.ingest.json_text import NOT_JSON, NOT_UTF8
from pipelines.ingest.problems import BadEventError
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.producers.broken_lines import run_id_in, run_id_in_broken
from pipelines.producers.fact_tables import FACT_TABLES, as_frame
from pipelines.producers.facts import Fact
from pipelines.producers.reading import Finding, SwitchboardLine, findings
from pipelines.producers.recognition import is_foreign, split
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


def decode(batch: Sequence[Work]) -> Decoded:
    rows = _Rows(batch)
    for index, work in enumerate(batch):
        # Lines without a format are those kept in quarantine, and only Switchboard's are.
        if isinstance(work.piece, Lines) and work.format in (SWITCHBOARD_EVENTS.name, None):
            rows.add_switchboard_lines(index, work.piece)
        elif isinstance(work.piece, Unreadable):
            rows.add_unreadable(index, work.piece)
        else:
            rows.add(index, findings(work))
    return rows.decoded()


class _Rows:
    def __init__(self, batch: Sequence[Work]) -> None:
        self._batch, self._decoded = batch, Decoded()
        self._facts: defaultdict[type[Fact], list[tuple[int, int, Fact]]] = defaultdict(list)
        self._frames: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
        self._works: list[int] = []
        self._switchboard = Lines([], [])

    def add(self, work: int, found: Iterable[Finding]) -> None:
        for line, one, text in found:
            if one is None:
                self._decoded.ignored.append((work, line))
            elif isinstance(one, SwitchboardLine):
                self.add_switchboard_lines(work, Lines([line], [text or b""]))
            elif isinstance(one, BadEventError):
                digest = line_digest(text + one.cause.encode()) if text else one.digest
                run_id = one.run_id
                if text and one.cause.startswith((NOT_JSON, NOT_UTF8)):
                    run_id = run_id_in_broken(text, self._batch[work].format)
                self._decoded.rejections.append(Rejection(work, line, one, digest, run_id))
            else:
                self._facts[type(one)].append((work, line, one))
                if len(self._facts[type(one)]) >= _FACTS_AT_ONCE:
                    self._pack(type(one))

    def add_switchboard_lines(self, work: int, lines: Lines) -> None:
        self._works += [work] * len(lines.texts)
        self._switchboard.numbers.extend(lines.numbers)
        self._switchboard.texts.extend(lines.texts)

    def add_unreadable(self, work: int, piece: Unreadable) -> None:
        run_id = run_id_in_broken(piece.start, self._batch[work].format)
        digest = line_digest(piece.start + piece.problem.cause.encode()) if piece.start else None
        self._decoded.rejections.append(
            Rejection(work, piece.number, piece.problem, digest, run_id, None, len(piece.start))
        )

    def decoded(self) -> Decoded:
        self._decode_switchboard()
        for kind in list(self._facts):
            self._pack(kind)
        self._decoded.frames = {table: pl.concat(some) for table, some in self._frames.items()}
        return self._decoded

    def _pack(self, kind: type[Fact]) -> None:
        works, lines, facts = zip(*self._facts.pop(kind), strict=True)
        frame = as_frame(kind, facts).with_columns(work=pl.Series(works), line=pl.Series(lines))
        self._frames[FACT_TABLES[kind].table.name].append(frame)

    def _decode_switchboard(self) -> None:
        works, numbers, texts = self._works, self._switchboard.numbers, self._switchboard.texts
        batch = decode_batch(texts)
        places = pl.DataFrame({"work": works, "line": numbers})
        for kind, frame in batch.frames.items():
            self._frames[kind.value].append(
                places[frame["position"]].hstack(frame.drop("position"))
            )
        self._decoded.ignored += [(works[at], numbers[at]) for at in batch.ignored]
        for at, problem in sorted(batch.problems.items()):
            work, line, text = works[at], numbers[at], texts[at]
            if self._batch[work].format and is_foreign(text):
                self.add(work, findings(self._batch[work]._replace(piece=Lines([line], [text]))))
            else:
                digest, content = line_digest(text), trimmed_line(text)
                self._decoded.rejections.append(
                    Rejection(work, line, problem, digest, run_id_in(text), content, len(text))
                )


_EVENT_TABLES = SWITCHBOARD_TABLES | {events.table.name: events for events in FACT_TABLES.values()}
FORMATS = Formats(_EVENT_TABLES, DECODER, split, decode)
RAW_TABLES = {name: events.table for name, events in _EVENT_TABLES.items()} | LEDGER_TABLES
