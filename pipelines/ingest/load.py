"""One load: every new or changed file into the raw tables, in a single transaction."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

import polars as pl

from pipelines.core.format_names import FACTS_FORMAT
from pipelines.forgetting.people import NOBODY, Forgotten
from pipelines.forgetting.rows import without_people
from pipelines.ingest.contents import checksum_of
from pipelines.ingest.decoding import Decoded, Formats, Work
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.duplicates import LOAD_COPIES, remove_duplicates
from pipelines.ingest.files import MIB, Lines, Unreadable
from pipelines.ingest.problems import (
    CANNOT_BE_READ,
    HOPELESS,
    BadEventError,
    is_hopeless,
)
from pipelines.ingest.quarantine import (
    BadLine,
    Quarantine,
    files_refused_by_another_decoder,
    resolve_opened_folders,
)
from pipelines.ingest.resolving import resolve_entries
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.ingest.unloaded_copies import unload_copies, unloaded_without_checksum
from pipelines.ingest.unloaded_facts import drop_unloaded_facts
from pipelines.ingest.workers import MOST_WORKERS, Decoders
from pipelines.warehouse.builds import record_build
from pipelines.warehouse.connection import Connection, scalar, transaction
from pipelines.warehouse.frames import BackgroundWriter, append

BATCH_BYTES = 16 * MIB
BATCH_LINES = 40_000

# Takes the files finished, the files to read, and the events read so far.
Progress = Callable[[int, int, int], None]

_PLACE = {"work": pl.Int64, "line": pl.Int64}
_FILES_WITH_BAD_LINES = """
    select size_bytes, checksum, arg_min(file, first_event_id)
    from raw_file_reads where quarantined > 0 group by all
"""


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
    format: str | None = None
    reading: str | None = None
    checksum: int | None = None


@dataclass
class _Batch:
    """Work on its way to the decoder. One batch spans many small files."""

    works: list[Work] = field(default_factory=list)
    reads: list[FileRead] = field(default_factory=list)  # Each work's.
    kept_ids: list[int] = field(default_factory=list)  # Of lines that are tried again.
    lines: int = 0
    size_bytes: int = 0


def load_files(
    connection: Connection,
    files: Sequence[InputFile],
    clock: datetime,
    formats: Formats,
    *,
    reread: Collection[str] = (),
    progress: Progress = lambda *_: None,
    forgotten: Forgotten = NOBODY,
) -> list[FileRead]:
    """Load what changed, whole or not at all, and give the ledger rows of the files read."""
    tables = LEDGER_TABLES | {name: events.table for name, events in formats.tables.items()}
    for table in tables.values():
        connection.execute(f"create table if not exists {table.definition}")
    refused = files_refused_by_another_decoder(connection, formats.revision)
    changed = _changed(
        connection, files, {*reread, *refused, *unloaded_without_checksum(connection)}
    )
    with (
        transaction(connection),
        BackgroundWriter(connection) as writer,
        Decoders(formats.decode, sum(file.size_bytes for file in changed)) as decoders,
    ):
        load = _Load(connection, formats, decoders, writer, clock, forgotten)
        for done, file in enumerate(changed):
            for _ in load.read(file):
                progress(done, len(changed), load.events_read)
        if changed:
            load.finish(changed)
        # After the files: a kept line is not wanted once its file has mended it.
        retried = _Load(connection, formats, decoders, writer, clock, forgotten).retry_quarantine()
        opened = resolve_opened_folders(connection, [file.name for file in files], clock)
        if changed or retried or opened or not _is_logged(connection, tables):
            record_build(connection, tables, clock)
    return load.reads


def _is_logged(connection: Connection, tables: Collection[str]) -> bool:
    query = "select count(*) from build_log where table_name in ?"
    return bool(scalar(connection, query, [list(tables)]) == len(tables))


def _changed(
    connection: Connection, files: Sequence[InputFile], forced: set[str]
) -> list[InputFile]:
    query = "select file, arg_max([signature, reading], load_id) from raw_file_reads group by file"
    last_read = dict(connection.execute(query).fetchall())
    return [
        file
        for file in files
        if file.name in forced
        or not file.signature
        or [file.signature, file.reading.fingerprint] != last_read.get(file.name)
    ]


class _Load:
    def __init__(
        self,
        connection: Connection,
        formats: Formats,
        decoders: Decoders,
        writer: BackgroundWriter,
        clock: datetime,
        forgotten: Forgotten,
    ) -> None:
        self._connection, self._formats, self._clock = connection, formats, clock
        self._decoders, self._writer, self._forgotten = decoders, writer, forgotten
        newest = "".join(f" union all select max(load_id) from {name}" for name in formats.tables)
        self._id: int = scalar(
            connection,
            "select coalesce(max(load_id), 0) + 1"
            f" from (select load_id from raw_file_reads {newest})",
        )
        self._first_event_id: int = scalar(
            connection, "select coalesce(max(first_event_id + events_read), 1) from raw_file_reads"
        )
        self._quarantine = Quarantine(connection, self._id, clock, formats.revision)
        self._batch = _Batch()
        self._decoding: deque[tuple[_Batch, Future[Decoded]]] = deque()
        self._is_going_well = True
        self._tables_loaded: set[str] = set()
        self._bad_bytes: Counter[str] = Counter()
        self._first_names: dict[str, str] = {}
        self._by_content = {
            (size, checksum): file
            for size, checksum, file in connection.execute(_FILES_WITH_BAD_LINES).fetchall()
        }
        self.reads: list[FileRead] = []
        self.events_read = 0

    def retry_quarantine(self) -> bool:
        """A line that now decodes takes the place in the order of arrival that it always had."""
        has_retried = False
        for kept in self._quarantine.lines_to_retry():
            has_retried = True
            self._flush()
            for event_id, name, number, text in kept.iter_rows():
                file = InputFile(Path(name), name, 0, None)
                self._batch.works.append(Work(file, None, Lines([number], [text])))
                self._batch.kept_ids.append(event_id)
        if has_retried:
            self._store_the_rest()
            self._quarantine.merge(self._quarantine.resolve_retried)
        return has_retried

    def read(self, file: InputFile) -> Iterable[None]:
        """Read a file, pausing after each piece so that progress can be shown."""
        read = FileRead(file.name, file.size_bytes, file.signature, 0)
        read.reading, read.checksum = file.reading.fingerprint, checksum_of(file)
        if read.checksum:
            content = (read.size_bytes, read.checksum)
            self._first_names[file.name] = self._by_content.setdefault(content, file.name)
        self.reads.append(read)
        try:
            for work in self._formats.split(file):
                read.format, piece = work.format, work.piece
                if piece and is_hopeless(
                    read.quarantined, self._bad_bytes[file.name], read.events_read
                ):
                    number = piece.number if isinstance(piece, Unreadable) else piece.numbers[0]
                    self._add(
                        read, work._replace(piece=Unreadable(number, BadEventError(HOPELESS)))
                    )
                    break
                self._add(read, work)
                yield
        except OSError as error:
            read.signature = None
            # A file that went away after it was listed would leave an entry that nothing resolves.
            if not (file.signature and isinstance(error, FileNotFoundError)):
                problem = BadEventError(CANNOT_BE_READ, detail=error.strerror)
                self._add(read, Work(file, None, Unreadable(1, problem)))

    def finish(self, files: Sequence[InputFile]) -> None:
        """``files`` are those that were read."""
        connection, next_id = self._connection, self._first_event_id
        self._store_the_rest()
        query = "select file, count(*) from load_copies group by file"
        duplicates = dict(connection.execute(query).fetchall())
        for read in self.reads:
            read.first_event_id, next_id = next_id, next_id + read.events_read
            read.duplicate = duplicates.get(read.file, 0)
            read.accepted = read.events_read - read.duplicate - read.ignored - read.quarantined
        ledger = pl.DataFrame([asdict(read) for read in self.reads], infer_schema_length=None)
        append(
            connection,
            "raw_file_reads",
            ledger.with_columns(load_id=self._id, loaded_at=self._clock),
        )
        self._quarantine.merge(
            lambda: resolve_entries(connection, files, self._formats.tables, self._id, self._clock)
        )
        unload_copies(connection, files, self._id)

    def _store_the_rest(self) -> None:
        self._flush(is_last=True)
        self._writer.finish()
        self._connection.execute(LOAD_COPIES)
        fact_files = [read.file for read in self.reads if read.format == FACTS_FORMAT]
        drop_unloaded_facts(self._connection, self._id, fact_files)
        for name in self._tables_loaded:
            remove_duplicates(self._connection, self._formats.tables[name], self._id)

    def _add(self, read: FileRead, work: Work) -> None:
        batch = self._batch
        batch.works.append(work)
        batch.reads.append(read)
        if isinstance(work.piece, Lines):
            batch.lines += len(work.piece.texts)
            batch.size_bytes += sum(map(len, work.piece.texts))
        else:
            batch.size_bytes += len(work.piece.start) if work.piece else work.file.size_bytes
        if batch.size_bytes >= BATCH_BYTES or batch.lines >= BATCH_LINES:
            self._flush()

    def _flush(self, *, is_last: bool = False) -> None:
        """Hand the batch to a decoder, and store the earlier ones in their order."""
        batch, self._batch = self._batch, _Batch()
        # Reading ahead of bad lines would hide that their file is hopeless.
        may_read_ahead = self._decoders.has_workers and not is_last
        self._decoding.append((batch, self._decoders.submit(batch.works, batch.lines)))
        while len(self._decoding) > (MOST_WORKERS if may_read_ahead and self._is_going_well else 0):
            earliest, decoded = self._decoding.popleft()
            self._store(earliest, decoded.result())

    def _store(self, batch: _Batch, decoded: Decoded) -> None:
        places = self._places(batch, decoded)
        start = 0
        for table, frame in decoded.frames.items():
            declared = self._formats.tables[table].table
            rows = without_people(frame.drop("work"), declared, self._forgotten).hstack(
                places.slice(start, frame.height).select("event_id", "file")
            )
            self._writer.append(table, rows.with_columns(load_id=self._id))
            self._tables_loaded.add(table)
            start += frame.height
        bad_places = places.slice(start, len(decoded.rejections)).select("event_id", "file")
        bad_lines = [
            BadLine(event_id, file, bad, self._first_names.get(file, file))
            for (event_id, file), bad in zip(
                bad_places.iter_rows(), decoded.rejections, strict=True
            )
        ]
        self._is_going_well = len(bad_lines) <= places.height / 2
        if bad_lines:
            self._writer.wait()
            self._quarantine.add(bad_lines, self._forgotten)
        if not batch.kept_ids:
            self._count(batch, decoded, places)

    def _places(self, batch: _Batch, decoded: Decoded) -> pl.DataFrame:
        """Each event's file and id, for the frames in turn, then the rejected, then the ignored."""
        others = [*((bad.work, bad.line) for bad in decoded.rejections), *decoded.ignored]
        places = pl.concat(
            [
                *(frame.select(*_PLACE) for frame in decoded.frames.values()),
                pl.DataFrame(others, _PLACE, orient="row"),
            ]
        )
        if batch.kept_ids:
            ids = pl.Series(batch.kept_ids)[places["work"]]
        else:
            arrivals = places.select(pl.arg_sort_by(*_PLACE, maintain_order=True).arg_sort())
            ids = arrivals.to_series().cast(pl.Int64) + self._first_event_id + self.events_read
        names = pl.Series([work.file.name for work in batch.works], dtype=pl.String)
        return places.with_columns(event_id=ids, file=names[places["work"]])

    def _count(self, batch: _Batch, decoded: Decoded, places: pl.DataFrame) -> None:
        self.events_read += places.height
        for work, events in places["work"].value_counts().iter_rows():
            batch.reads[work].events_read += events
        for work, _ in decoded.ignored:
            batch.reads[work].ignored += 1
        for bad in decoded.rejections:
            read = batch.reads[bad.work]
            read.quarantined += 1
            self._bad_bytes[read.file] += bad.size_bytes
            if bad.problem.cause == CANNOT_BE_READ:  # So that the next refresh tries again.
                read.signature = None
