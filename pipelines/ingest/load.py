"""Load every new or changed file into the raw tables, in a single transaction."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

import polars as pl

from pipelines.core.format_names import FACTS_FORMAT
from pipelines.forgetting.people import NOBODY, Forgotten
from pipelines.forgetting.rows import without_people
from pipelines.ingest.contents import file_checksum
from pipelines.ingest.decoding import BAD_LINES, IGNORED_LINES, Decoded, Formats, Work
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.duplicates import LOAD_COPIES, remove_duplicates
from pipelines.ingest.errors import (
    CANNOT_BE_READ,
    TOO_MANY_BAD_LINES,
    BadEventError,
    has_too_many_bad_lines,
)
from pipelines.ingest.files import MIB, Lines, Unreadable
from pipelines.ingest.quarantine import CREATE_BAD_LINES, QUARANTINE, merging_bad_lines, to_entries
from pipelines.ingest.resolve_entries import resolve_entries, resolve_opened_folders
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.ingest.unloaded_copies import unload_copies
from pipelines.ingest.unloaded_facts import drop_unloaded_facts
from pipelines.ingest.workers import MAX_WORKERS, Decoders
from pipelines.warehouse.connection import Connection, literal, scalar, table_names, transaction
from pipelines.warehouse.frames import BackgroundWriter, append, batches

BATCH_BYTES = 16 * MIB
BATCH_LINES = 40_000

# Called with the number of files finished, of files in all, and of events read so far.
Progress = Callable[[int, int, int], None]

# The last read of each file, except files that must be read again even if they are unchanged.
_LAST_READS = """
    select file, arg_max([signature, reading], load_id)
    from raw_file_reads
    -- Another decoder revision rejected a line that was not stored, so only the file has it.
    anti join (from raw_quarantine where {is_from_other_decoder} and not is_whole_line) using (file)
    group by file
    -- Older warehouses have no checksums, which are needed to recognise an unloaded file's copies.
    having count(checksum) > 0 or file not in (select file from raw_unloaded_files)
"""
_FILES_WITH_BAD_LINES = """
    select size_bytes, checksum, arg_min(file, first_event_id)
    from raw_file_reads where quarantined > 0 group by all
"""


@dataclass
class FileRead:
    """One read of one file: a row of the ledger, `raw_file_reads`."""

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
    """Load the new and changed files atomically, and return their ledger rows."""
    tables = LEDGER_TABLES | {name: events.table for name, events in formats.tables.items()}
    stored = table_names(connection)
    for name in (name for name in tables if name not in stored):
        connection.execute(f"create table {tables[name].definition}")
    is_from_other_decoder = f"resolved_at is null and decoder <> {literal(formats.revision)}"
    query = _LAST_READS.format(is_from_other_decoder=is_from_other_decoder)
    last_reads = dict(connection.execute(query).fetchall())
    changed = [
        file
        for file in files
        if file.name in reread
        or not file.signature
        or [file.signature, file.reading.fingerprint] != last_reads.get(file.name)
    ]
    reads: list[FileRead] = []
    with transaction(connection), BackgroundWriter(connection) as writer:
        new_load = partial(_Load, connection, formats, writer, clock, forgotten)
        if changed:
            reads = _read_files(new_load(), changed, progress)
            # This decoder has now reread these files, so their remaining entries need no retry.
            connection.execute(
                f"update raw_quarantine set decoder = ? where {is_from_other_decoder}"
                " and not is_whole_line and file in (select unnest(?::varchar[]))",
                [formats.revision, [read.file for read in reads if read.signature]],
            )
        # Retry stored lines last, because rereading a file may have resolved its entries.
        needs_retry = f"{is_from_other_decoder} and is_whole_line"
        query = f"select list(event_id) from raw_quarantine where {needs_retry}"
        if retry_ids := scalar(connection, query):
            _retry_quarantined_lines(new_load(), retry_ids, needs_retry)
        resolve_opened_folders(connection, [file.name for file in files], clock)
    return reads


class _Load:
    """Stores decoded rows under one new load id."""

    def __init__(
        self,
        connection: Connection,
        formats: Formats,
        writer: BackgroundWriter,
        clock: datetime,
        forgotten: Forgotten,
    ) -> None:
        self.connection, self.formats, self.clock = connection, formats, clock
        self._writer, self._forgotten = writer, forgotten
        tables = ("raw_file_reads", *formats.tables)
        newest = " union all ".join(f"select max(load_id) as id from {name}" for name in tables)
        self.id: int = scalar(connection, f"select coalesce(max(id), 0) + 1 from ({newest})")
        self.original_names: dict[str, str] = {}
        self._tables_loaded: set[str] = set()
        connection.execute(f"{CREATE_BAD_LINES}; {LOAD_COPIES}")

    def store(self, table: str, rows: pl.DataFrame) -> None:
        """Append decoded rows, which have an `event_id` and a `file`, without forgotten people."""
        if table == IGNORED_LINES or rows.is_empty():
            return
        if table == BAD_LINES:
            definition = QUARANTINE
            rows = to_entries(rows, self.original_names, self.formats.revision, self.clock)
        else:
            definition = self.formats.tables[table].table
            self._tables_loaded.add(table)
        rows = without_people(rows.drop("work"), definition, self._forgotten)
        self._writer.append(table, rows.with_columns(load_id=self.id))

    def finish(self, fact_files: Sequence[str] = ()) -> dict[str, int]:
        """Finish writing, delete the load's duplicates, and return their number for each file."""
        self._writer.finish()
        drop_unloaded_facts(self.connection, self.id, fact_files)
        for name in self._tables_loaded:
            remove_duplicates(self.connection, self.formats.tables[name], self.id)
        query = "select file, count(*) from load_copies group by file"
        return dict(self.connection.execute(query).fetchall())


def _retry_quarantined_lines(load: _Load, event_ids: list[int], needs_retry: str) -> None:
    """Decode quarantined lines again. A line that now passes keeps its original event id."""
    query = f"select event_id, file, line, content from raw_quarantine where {needs_retry}"
    for committed in batches(load.connection, query):
        # The query sees committed rows only, and this transaction may have resolved some.
        entries = committed.filter(pl.col("event_id").is_in(event_ids))
        works = [
            Work(InputFile(Path(name), name, 0, None), None, Lines([number], [text]))
            for _, name, number, text in entries.iter_rows()
        ]
        for table, rows in load.formats.decode(works).items():
            load.store(table, rows.hstack(entries.select("event_id", "file")[rows["work"]]))
    load.finish()
    with merging_bad_lines(load.connection):
        update = f"update raw_quarantine set resolved_at = ? where {needs_retry}"
        load.connection.execute(update, [load.clock])


def _read_files(load: _Load, files: Sequence[InputFile], progress: Progress) -> list[FileRead]:
    """Decode and store the files' events, then update the ledger and the quarantine."""
    connection, reads = load.connection, []
    query = "select coalesce(max(first_event_id + events_read), 1) from raw_file_reads"
    next_id = scalar(connection, query)
    by_content = {row[:2]: row[2] for row in connection.execute(_FILES_WITH_BAD_LINES).fetchall()}
    with Decoders(load.formats.decode, sum(file.size_bytes for file in files)) as decoders:
        batcher = _Batcher(load, decoders, next_id)
        for done, file in enumerate(files):
            read = FileRead(file.name, file.size_bytes, file.signature, 0)
            read.reading, read.checksum = file.reading.fingerprint, file_checksum(file)
            if read.checksum:
                content = (read.size_bytes, read.checksum)
                load.original_names[file.name] = by_content.setdefault(content, file.name)
            reads.append(read)
            for work in _split_file(load.formats, file, read, batcher.bad_bytes):
                batcher.add(read, work)
                progress(done, len(files), batcher.events_read)
        batcher.flush(is_last=True)
    duplicates = load.finish([read.file for read in reads if read.format == FACTS_FORMAT])
    for read in reads:
        read.first_event_id, next_id = next_id, next_id + read.events_read
        read.duplicate = duplicates.get(read.file, 0)
        read.accepted = read.events_read - read.duplicate - read.ignored - read.quarantined
    ledger = pl.DataFrame([asdict(read) for read in reads], infer_schema_length=None)
    append(connection, "raw_file_reads", ledger.with_columns(load_id=load.id, loaded_at=load.clock))
    with merging_bad_lines(connection):
        resolve_entries(connection, files, load.formats.tables, load.id, load.clock)
    unload_copies(connection, files, load.id)
    return reads


def _split_file(
    formats: Formats, file: InputFile, read: FileRead, bad_bytes: Counter[str]
) -> Iterator[Work]:
    """Yield the file's pieces of work, stopping at a read error or after too many bad lines."""
    try:
        for work in formats.split(file):
            read.format, piece = work.format, work.piece
            if piece and has_too_many_bad_lines(
                read.quarantined, bad_bytes[file.name], read.events_read
            ):
                number = piece.number if isinstance(piece, Unreadable) else piece.numbers[0]
                yield work._replace(piece=Unreadable(number, BadEventError(TOO_MANY_BAD_LINES)))
                return
            yield work
    except OSError as error:
        read.signature = None
        # Ignore a file deleted since it was listed: nothing could ever resolve its entry.
        if not (file.signature and isinstance(error, FileNotFoundError)):
            problem = BadEventError(CANNOT_BE_READ, detail=error.strerror)
            yield Work(file, None, Unreadable(1, problem))


class _Batcher:
    """Sends work to the decoders in batches, then numbers, counts and stores the events in order.

    One batch spans many small files.
    """

    def __init__(self, load: _Load, decoders: Decoders, first_event_id: int) -> None:
        self._load, self._decoders, self._first_event_id = load, decoders, first_event_id
        self._works: list[Work] = []
        self._reads: list[FileRead] = []  # The ledger row for each item of `_works`.
        self._lines = self._size_bytes = self.events_read = 0
        self._decoding: deque[tuple[list[FileRead], Future[Decoded]]] = deque()
        self._is_mostly_valid = True
        self.bad_bytes: Counter[str] = Counter()

    def add(self, read: FileRead, work: Work) -> None:
        self._works.append(work)
        self._reads.append(read)
        if isinstance(work.piece, Lines):
            self._lines += len(work.piece.texts)
            self._size_bytes += sum(map(len, work.piece.texts))
        else:
            self._size_bytes += len(work.piece.start) if work.piece else work.file.size_bytes
        if self._size_bytes >= BATCH_BYTES or self._lines >= BATCH_LINES:
            self.flush()

    def flush(self, *, is_last: bool = False) -> None:
        """Submit the current batch, and store earlier batches until few enough are in flight."""
        # Do not read ahead while most lines are bad: it would delay giving up on their file.
        may_read_ahead = self._decoders.has_workers and not is_last
        self._decoding.append((self._reads, self._decoders.submit(self._works, self._lines)))
        self._works, self._reads, self._lines, self._size_bytes = [], [], 0, 0
        max_in_flight = MAX_WORKERS if may_read_ahead else 0
        while len(self._decoding) > (max_in_flight if self._is_mostly_valid else 0):
            reads, decoded = self._decoding.popleft()
            self._store(reads, decoded.result())

    def _store(self, reads: list[FileRead], decoded: Decoded) -> None:
        """Assign event ids in input order, store the rows, and update each file's counts."""
        positions = pl.concat(rows.select("work", "line") for rows in decoded.values())
        arrivals = positions.select(pl.arg_sort_by("work", "line", maintain_order=True).arg_sort())
        ids = arrivals.to_series().cast(pl.Int64) + self._first_event_id + self.events_read
        names = pl.Series([read.file for read in reads], dtype=pl.String)
        for table, rows in decoded.items():
            numbered = rows.with_columns(event_id=ids.head(rows.height), file=names[rows["work"]])
            self._load.store(table, numbered)
            ids = ids.slice(rows.height)
        self.events_read += positions.height
        self._is_mostly_valid = decoded[BAD_LINES].height <= positions.height / 2
        for work, events in positions["work"].value_counts().iter_rows():
            reads[work].events_read += events
        for work, events in decoded[IGNORED_LINES]["work"].value_counts().iter_rows():
            reads[work].ignored += events
        for work, cause, size in decoded[BAD_LINES]["work", "cause", "size_bytes"].iter_rows():
            reads[work].quarantined += 1
            self.bad_bytes[reads[work].file] += size
            if cause == CANNOT_BE_READ:  # So that the next refresh tries again.
                reads[work].signature = None
