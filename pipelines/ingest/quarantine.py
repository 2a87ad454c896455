"""Keeping bad events, and resolving them when they are mended."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from pipelines.ingest.batches import DECODER
from pipelines.ingest.problems import BadEventError
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.frames import append, batches

CANNOT_BE_READ = "the file cannot be read"


@dataclass(frozen=True)
class BadLine:
    event_id: int
    file: str
    line: int
    run_id: str | None
    problem: BadEventError
    content: bytes
    is_whole_line: bool = True

    @property
    def digest(self) -> str:
        # The start of a line or file does not say that two are equal; their places do.
        place = "" if self.is_whole_line else f"{self.file}:{self.line}:{self.problem.cause}:"
        return hashlib.sha256(place.encode() + self.content).hexdigest()


class Quarantine:
    """One load's bad lines. They are gathered apart, then merged with what is already kept."""

    def __init__(self, connection: Connection, load_id: int, clock: datetime) -> None:
        self._connection, self._load_id, self._clock = connection, load_id, clock
        connection.execute("create or replace temp table bad_lines as from raw_quarantine limit 0")

    def add(self, lines: Sequence[BadLine]) -> None:
        frame = pl.DataFrame(
            {
                "event_id": [bad.event_id for bad in lines],
                "file": [bad.file for bad in lines],
                "line": [bad.line for bad in lines],
                "run_id": pl.Series([bad.run_id for bad in lines], dtype=pl.String),
                "cause": [bad.problem.cause for bad in lines],
                "reason": [bad.problem.reason for bad in lines],
                "content": [bad.content for bad in lines],
                "is_whole_line": [bad.is_whole_line for bad in lines],
                "digest": [bad.digest for bad in lines],
            }
        ).with_columns(load_id=self._load_id, decoder=pl.lit(DECODER), quarantined_at=self._clock)
        append(self._connection, "bad_lines", frame)

    def lines_to_retry(self) -> Iterator[pl.DataFrame]:
        """The kept lines that another release's decoder refused."""
        return batches(
            self._connection,
            "select event_id, file, line, content from raw_quarantine"
            f" where resolved_at is null and is_whole_line and decoder <> '{DECODER}'",
        )

    def merge(self, files_read_whole: Sequence[str]) -> None:
        """An entry that is still bad gives way to its new copy. One that is not is resolved."""
        execute = self._connection.execute
        execute("""
            update bad_lines
            set load_id = kept.load_id, quarantined_at = kept.quarantined_at
            from (
                select file, digest, min(load_id) as load_id, min(quarantined_at) as quarantined_at
                from raw_quarantine where resolved_at is null group by all
            ) as kept
            where bad_lines.file = kept.file and bad_lines.digest = kept.digest;

            delete from raw_quarantine
            where resolved_at is null and (file, digest) in (select file, digest from bad_lines);
        """)
        execute(
            "update raw_quarantine set resolved_at = $clock where resolved_at is null and ("
            "  file in (select unnest($files::varchar[]))"
            "  or (is_whole_line and decoder <> $decoder)"
            ")",
            {"clock": self._clock, "files": list(files_read_whole), "decoder": DECODER},
        )
        execute("insert into raw_quarantine select * from bad_lines")


def files_refused_by_another_decoder(connection: Connection) -> set[str]:
    """Only the start of such an entry is kept, so it is tried again from its file."""
    query = (
        "select file from raw_quarantine"
        " where resolved_at is null and not is_whole_line and decoder <> ?"
    )
    return {file for (file,) in connection.execute(query, [DECODER]).fetchall()}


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
