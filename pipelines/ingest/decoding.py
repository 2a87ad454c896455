"""The interface between the loader and the formats in `pipelines.producers`."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pipelines.ingest.discovery import InputFile
from pipelines.ingest.files import Piece

if TYPE_CHECKING:
    import polars as pl

    from pipelines.ingest.tables import EventTable

# A decoded batch. Each event is one row, with `work` (its index in the batch) and `line`.
# Each frame's key is its raw table, BAD_LINES or IGNORED_LINES.
Decoded = dict[str, "pl.DataFrame"]
BAD_LINES = "bad_lines"
IGNORED_LINES = "ignored_lines"

# The format recorded in the ledger for a tool's settings, cache or similar file.
SIDE_FILE_FORMAT = "a tool's side file"


class Work(NamedTuple):
    """A unit of decoding: a piece of a file or, when `piece` is None, the whole file."""

    file: InputFile
    format: str | None
    piece: Piece | None = None


Decode = Callable[[Sequence[Work]], Decoded]


@dataclass(frozen=True)
class Formats:
    """The raw tables and the functions that a load needs to read every format."""

    tables: Mapping[str, EventTable]
    revision: str  # Lines that another revision rejected are retried.
    split: Callable[[InputFile], Iterator[Work]]  # Raises OSError when the file cannot be read.
    decode: Decode  # Must be a module-level function, so that it can be pickled for workers.


def line_digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()
