"""One load: every new or changed file into the raw tables, in a single transaction."""

from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field
from datetime import datetime

import polars as pl

from pipelines.ingest.batches import DecodedBatch
from pipelines.ingest.decode import Kind
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.duplicates import remove_duplicates
from pipelines.ingest.files import MIB, Lines, Unreadable, read_events
from pipelines.ingest.problems import BadEventError
from pipelines.ingest.quarantine import (
    CANNOT_BE_READ,
    BadLine,
    Quarantine,
    files_refused_by_another_decoder,
    resolve_opened_folders,
)
from pipelines.ingest.run_ids import run_id_in
from pipelines.ingest.tables import RAW_TABLES
from pipelines.ingest.workers import MOST_WORKERS, Decoders
from pipelines.warehouse.builds import record_build
from pipelines.warehouse.connection import Connection, scalar, transaction
from pipelines.warehouse.frames import BackgroundWriter, append

BATCH_BYTES = 16 * MIB
BATCH_LINES = 40_000
MOST_BAD_LINES = 30_000
MOST_BAD_BYTES = 24 * MIB
HOPELESS_SHARE = 0.9

_HOPELESS = "nearly every line up to here was bad, so the rest of the file was not read"

# Takes the files finished, the files to read, and the events read so far.
Progress = Callable[[int, int, int], None]


@dataclass
class FileRead:
    """A row of the ledger."""

    file: str
    size_bytes: int
    signature: str | None
    first_event_id: int
    events_read: int = 0
    accepted: int = 0
    duplicate: int = 0
    ignored: int = 0
    quarantined: int = 0


@dataclass
class _Batch:
    """Lines on their way to the decoder. One batch spans many small files."""

    event_ids: list[int] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    texts: list[bytes] = field(default_factory=list)
    unreadable: list[BadLine] = field(default_factory=list)
    size_bytes: int = 0


def load_files(
    connection: Connection,
    files: Sequence[InputFile],
    clock: datetime,
    *,
    reread: Collection[str] = (),
    progress: Progress = lambda *_: None,
) -> list[FileRead]:
    """Load what changed, whole or not at all, and give the ledger rows of the files read."""
    for table in RAW_TABLES.values():
        connection.execute(f"create table if not exists {table.definition}")
    with transaction(connection), BackgroundWriter(connection) as writer, Decoders() as decoders:
        changed = _changed(
            connection, files, {*reread, *files_refused_by_another_decoder(connection)}
        )
        load = _Load(connection, decoders, writer, clock)
        for done, file in enumerate(changed):
            for _ in load.read(file):
                progress(done, len(changed), load.events_read)
        retried = load.retry_quarantine()
        if changed or retried:
            load.finish()
        opened = resolve_opened_folders(connection, [file.name for file in files], clock)
        if changed or retried or opened or not _is_logged(connection):
            record_build(connection, RAW_TABLES, clock)
    return load.reads


def _is_logged(connection: Connection) -> bool:
    query = "select count(*) from build_log where table_name in ?"
    return bool(scalar(connection, query, [list(RAW_TABLES)]) == len(RAW_TABLES))


def _changed(
    connection: Connection, files: Sequence[InputFile], forced: set[str]
) -> list[InputFile]:
    query = "select file, arg_max_null(signature, load_id) from raw_file_reads group by file"
    last_read = dict(connection.execute(query).fetchall())
    return [
        file
        for file in files
        if file.name in forced or not file.signature or file.signature != last_read.get(file.name)
    ]


class _Load:
    def __init__(
        self, connection: Connection, decoders: Decoders, writer: BackgroundWriter, clock: datetime
    ) -> None:
        self._connection, self._clock = connection, clock
        self._decoders, self._writer = decoders, writer
        self._id: int = scalar(
            connection,
            "select coalesce(max(load_id), 0) + 1 from (select load_id from raw_file_reads"
            f" {''.join(f'union all select max(load_id) from {kind.value} ' for kind in Kind)})",
        )
        self._first_event_id: int = scalar(
            connection, "select coalesce(max(first_event_id + events_read), 1) from raw_file_reads"
        )
        self._quarantine = Quarantine(connection, self._id, clock)
        self._batch = _Batch()
        self._decoding: deque[tuple[_Batch, Future[DecodedBatch]]] = deque()
        self._is_going_well = True
        self._kinds_loaded: set[Kind] = set()
        self._read_starts: list[int] = []
        self._bad_bytes: Counter[str] = Counter()
        self.reads: list[FileRead] = []
        self.events_read = 0

    @property
    def _files_read_whole(self) -> list[str]:
        return [read.file for read in self.reads if read.signature]

    def retry_quarantine(self) -> bool:
        """A line that now decodes takes the place in the order of arrival that it always had."""
        has_retried = False
        self._writer.wait()
        for kept in self._quarantine.lines_to_retry():
            has_retried = True
            self._flush()
            # What a file holds now counts, not what was kept of it.
            rows = kept.filter(~pl.col("file").is_in(self._files_read_whole))
            event_ids, files, numbers, texts = (column.to_list() for column in rows.get_columns())
            self._batch = _Batch(event_ids, files, numbers, texts)
        return has_retried

    def read(self, file: InputFile) -> Iterable[None]:
        """Read a file, pausing after each piece so that progress can be shown."""
        start = self._first_event_id + self.events_read
        read = FileRead(file.name, file.size_bytes, file.signature, start)
        self.reads.append(read)
        self._read_starts.append(start)
        try:
            for piece in read_events(file.path):
                if self._is_hopeless(read):
                    number = piece.number if isinstance(piece, Unreadable) else piece.numbers[0]
                    self._add(read, Unreadable(number, BadEventError(_HOPELESS)))
                    break
                self._add(read, piece)
                yield
        except OSError as error:
            read.signature = None
            # A file that went away after it was listed would leave an entry that nothing resolves.
            if not (file.signature and isinstance(error, FileNotFoundError)):
                self._add(read, Unreadable(1, BadEventError(CANNOT_BE_READ, error.strerror)))

    def finish(self) -> None:
        self._flush(is_last=True)
        self._writer.finish()
        for kind in self._kinds_loaded:
            for read in self._reads_of(remove_duplicates(self._connection, kind, self._id)):
                read.duplicate += 1
        self._quarantine.merge(self._files_read_whole)
        for read in self.reads:
            read.accepted = read.events_read - read.duplicate - read.ignored - read.quarantined
        if self.reads:
            ledger = pl.DataFrame([asdict(read) for read in self.reads], infer_schema_length=None)
            append(
                self._connection,
                "raw_file_reads",
                ledger.with_columns(load_id=self._id, loaded_at=self._clock),
            )

    def _is_hopeless(self, read: FileRead) -> bool:
        """Keeping every line of a file that holds no events would use up the memory or the disk."""
        is_much = read.quarantined >= MOST_BAD_LINES or self._bad_bytes[read.file] >= MOST_BAD_BYTES
        return is_much and read.quarantined >= HOPELESS_SHARE * read.events_read

    def _add(self, read: FileRead, piece: Lines | Unreadable) -> None:
        batch, event_id = self._batch, self._first_event_id + self.events_read
        if isinstance(piece, Unreadable):
            count, start = 1, piece.start
            batch.unreadable.append(
                BadLine(
                    event_id, read.file, piece.number, run_id_in(start), piece.problem, start, False
                )
            )
            batch.size_bytes += len(start)
        else:
            count = len(piece.texts)
            batch.event_ids += range(event_id, event_id + count)
            batch.files += [read.file] * count
            batch.numbers += piece.numbers
            batch.texts += piece.texts
            batch.size_bytes += sum(map(len, piece.texts))
        read.events_read += count
        self.events_read += count
        if batch.size_bytes >= BATCH_BYTES or len(batch.texts) >= BATCH_LINES:
            self._flush()

    def _flush(self, *, is_last: bool = False) -> None:
        """Hand the batch to a decoder, and store the earlier ones in their order."""
        batch, self._batch = self._batch, _Batch()
        # Reading ahead of bad lines would hide that their file is hopeless.
        may_read_ahead = self._decoders.has_workers and not is_last
        self._decoding.append((batch, self._decoders.submit(batch.texts)))
        while len(self._decoding) > (MOST_WORKERS if may_read_ahead and self._is_going_well else 0):
            earliest, decoded = self._decoding.popleft()
            self._store(earliest, decoded.result())

    def _store(self, batch: _Batch, decoded: DecodedBatch) -> None:
        places = pl.DataFrame(
            {"event_id": batch.event_ids, "file": batch.files, "line": batch.numbers}
        )
        for kind, frame in decoded.frames.items():
            rows = places[frame["position"]].hstack(frame.drop("position"))
            self._writer.append(kind.value, rows.with_columns(load_id=self._id))
            self._kinds_loaded.add(kind)
        bad_lines = batch.unreadable + [
            BadLine(
                batch.event_ids[bad.position],
                batch.files[bad.position],
                batch.numbers[bad.position],
                bad.run_id,
                bad.problem,
                batch.texts[bad.position],
            )
            for bad in decoded.rejections
        ]
        self._is_going_well = len(bad_lines) <= len(batch.texts) / 2
        if bad_lines:
            self._writer.wait()
            self._quarantine.add(bad_lines)
        for bad in bad_lines:
            self._bad_bytes[bad.file] += len(bad.content)
        for read in self._reads_of(bad.event_id for bad in bad_lines):
            read.quarantined += 1
        for read in self._reads_of(batch.event_ids[position] for position in decoded.ignored):
            read.ignored += 1

    def _reads_of(self, event_ids: Iterable[int]) -> Iterable[FileRead]:
        """The read that each event belongs to. A retried line belongs to none of this load."""
        for event_id in event_ids:
            if event_id >= self._first_event_id:
                yield self.reads[bisect_right(self._read_starts, event_id) - 1]
