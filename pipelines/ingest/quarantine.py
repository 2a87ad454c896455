"""Keeping bad events, and resolving them when they are fixed."""

import os
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import polars as pl

from pipelines.forgetting.people import Forgotten
from pipelines.forgetting.rows import without_people
from pipelines.ingest.decoding import Rejection, line_digest
from pipelines.ingest.problems import CANNOT_BE_READ
from pipelines.ingest.prose import looks_like_an_id
from pipelines.ingest.tables import LEDGER_TABLES
from pipelines.warehouse.connection import Connection, literal
from pipelines.warehouse.frames import append, batches

QUARANTINE = LEDGER_TABLES["raw_quarantine"]
GATHER_BAD_LINES = "create or replace temp table bad_lines as from raw_quarantine limit 0"
# Open, or listed as no longer in its file.
IS_UNSETTLED = (
    "(resolved_at is null or (removed_at is not null and run_id is null and not is_dismissed))"
)
# An entry that is still bad gives way to its new copy, which keeps its age and its dismissal.
_GIVE_WAY = f"""
    -- A line that is tried again was kept trimmed, and is still known by all that it was.
    update bad_lines set digest = kept.digest
    from raw_quarantine as kept where bad_lines.event_id = kept.event_id;

    -- Another release may have had another digest for the same line.
    update raw_quarantine as kept set digest = bad_lines.digest
    from bad_lines
    where (kept.file, kept.line) = (bad_lines.file, bad_lines.line)
        and (kept.digest is null or (kept.decoder <> bad_lines.decoder and not kept.is_whole_line))
        and coalesce(kept.run_id = bad_lines.run_id, true);

    update bad_lines
    set load_id = kept.load_id, quarantined_at = kept.quarantined_at
    from (
        select file, digest, min(load_id) as load_id, min(quarantined_at) as quarantined_at
        from raw_quarantine where {IS_UNSETTLED} or is_dismissed group by all
    ) as kept
    where bad_lines.file = kept.file and bad_lines.digest = kept.digest;

    update bad_lines
    set is_dismissed = true, resolved_at = dismissed.resolved_at
    from (
        select digest, min(resolved_at) as resolved_at
        from raw_quarantine where is_dismissed group by digest
    ) as dismissed
    where bad_lines.digest = dismissed.digest;

    delete from raw_quarantine
    where ({IS_UNSETTLED} or is_dismissed)
        and (file, digest) in (select file, digest from bad_lines);
"""


class BadLine(NamedTuple):
    event_id: int
    file: str
    rejection: Rejection
    first_name: str  # That under which the file's bytes first came, so that a copy counts once.

    @property
    def digest(self) -> str:
        bad = self.rejection
        place = f"{self.first_name}:{bad.line}:{bad.problem.cause}:"
        return bad.digest or line_digest(place.encode())


class Quarantine:
    """One load's bad lines. They are gathered apart, then merged with what is already kept."""

    def __init__(self, connection: Connection, load_id: int, clock: datetime, decoder: str) -> None:
        self._connection, self._load_id, self._clock = connection, load_id, clock
        self._decoder = decoder
        connection.execute(GATHER_BAD_LINES)

    def add(self, lines: Sequence[BadLine], forgotten: Forgotten) -> None:
        rejections = [bad.rejection for bad in lines]
        frame = pl.DataFrame(
            {
                "event_id": [bad.event_id for bad in lines],
                "file": [bad.file for bad in lines],
                "digest": [bad.digest for bad in lines],
                "line": [bad.line for bad in rejections],
                "run_id": pl.Series([bad.run_id for bad in rejections], dtype=pl.String),
                "cause": [bad.problem.cause for bad in rejections],
                "reason": [bad.problem.reason for bad in rejections],
                "content": pl.Series([bad.content for bad in rejections], dtype=pl.Binary),
                "is_whole_line": [bad.content is not None for bad in rejections],
                "is_trimmed": [bad.content is not None for bad in rejections],
            }
        ).with_columns(
            load_id=self._load_id,
            decoder=pl.lit(self._decoder),
            quarantined_at=self._clock,
            is_dismissed=False,
        )
        append(self._connection, "bad_lines", without_people(frame, QUARANTINE, forgotten))

    def lines_to_retry(self) -> Iterator[pl.DataFrame]:
        """The kept lines that another release's decoder refused."""
        query = f"select event_id, file, line, content from raw_quarantine where {self._is_untried}"
        # The stream sees only what is committed, and this transaction may have settled some.
        ids = self._connection.execute(f"select event_id from ({query})").fetchall()
        untried = [event_id for (event_id,) in ids]
        for kept in batches(self._connection, query) if untried else ():
            yield kept.filter(pl.col("event_id").is_in(untried))

    @property
    def _is_untried(self) -> str:
        return f"resolved_at is null and is_whole_line and decoder <> {literal(self._decoder)}"

    def resolve_retried(self) -> None:
        self._connection.execute(
            f"update raw_quarantine set resolved_at = ? where {self._is_untried}", [self._clock]
        )

    def merge(self, resolve: Callable[[], None]) -> None:
        """``resolve`` is called when only the entries that were not met again are left."""
        execute = self._connection.execute
        execute(_GIVE_WAY)
        resolve()
        # What is left of these files has now been tried by this decoder, as far as it can be.
        execute(
            "update raw_quarantine set decoder = $decoder"
            " where resolved_at is null and not is_whole_line and decoder <> $decoder and file in"
            " (select file from raw_file_reads where load_id = $load and signature is not null)",
            {"decoder": self._decoder, "load": self._load_id},
        )
        execute("insert into raw_quarantine select * from bad_lines")


def merge_export(
    connection: Connection, table: str, file: str, clock: datetime, *, replaces_table: bool
) -> None:
    """``bad_lines`` has an export's bad rows. What it no longer holds is mended, not dismissed."""
    export = {"table": table, "file": file, "clock": clock}
    connection.execute(
        "update bad_lines set tracker_table = $table, file = $file, quarantined_at = $clock,"
        " digest = sha256($table || ':' || decode(content)), is_dismissed = false,"
        " content = null",  # A row has titles, descriptions and comments.
        export,
    )
    for column in ("row_id", "row_key"):
        cells = connection.execute(f"select distinct {column} from bad_lines").fetchall()
        connection.execute(
            f"update bad_lines set {column} = null where {column} in (select unnest(?::varchar[]))",
            [[cell for (cell,) in cells if cell and not looks_like_an_id(cell)]],
        )
    connection.execute(_GIVE_WAY)
    connection.execute(
        "update raw_quarantine"
        " set resolved_at = coalesce(resolved_at, $clock), is_dismissed = false"
        " where tracker_table = $table and (file = $file or $replaces)",
        {**export, "replaces": replaces_table},
    )
    connection.execute("insert into raw_quarantine select * from bad_lines")


def files_with_open_entries(connection: Connection) -> set[str]:
    query = "select file from raw_quarantine where resolved_at is null and tracker_table is null"
    return {file for (file,) in connection.execute(query).fetchall()}


def files_refused_by_another_decoder(connection: Connection, decoder: str) -> set[str]:
    """Such an entry's line is not kept, so it is tried again from its file."""
    query = (
        "select file from raw_quarantine"
        " where resolved_at is null and not is_whole_line and decoder <> ?"
    )
    return {file for (file,) in connection.execute(query, [decoder]).fetchall()}


def resolve_opened_folders(connection: Connection, files: Sequence[str], clock: datetime) -> bool:
    """A folder that could not be listed is never read as a file. A file in it shows it mended."""
    unresolved = "resolved_at is null and cause = $cause"
    query = f"select distinct file from raw_quarantine where {unresolved}"
    opened = [
        name
        for (name,) in connection.execute(query, {"cause": CANNOT_BE_READ}).fetchall()
        if any(file.startswith(name + os.sep) for file in files)
    ]
    if opened:
        connection.execute(
            f"update raw_quarantine set resolved_at = $clock where {unresolved} and file in $names",
            {"clock": clock, "cause": CANNOT_BE_READ, "names": opened},
        )
    return bool(opened)
