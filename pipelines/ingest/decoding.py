"""What a load asks of the formats, about which it knows nothing else."""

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

# Every event of a batch is a row in one frame, with its `work` in the batch and its `line`.
# A frame's key is its raw table, or one of these two.
Decoded = dict[str, "pl.DataFrame"]
BAD_LINES = "bad_lines"
IGNORED_LINES = "ignored_lines"

# The ledger's format for a file that was opened, and proved to be settings or the like.
SIDE_FILE_FORMAT = "a tool's side file"


class Work(NamedTuple):
    """Some lines of a file. Without any it is the whole file, which the decoder reads itself."""

    file: InputFile
    format: str | None
    piece: Piece | None = None


Decode = Callable[[Sequence[Work]], Decoded]


@dataclass(frozen=True)
class Formats:
    tables: Mapping[str, EventTable]
    revision: str  # What another revision refused is tried again.
    split: Callable[[InputFile], Iterator[Work]]  # Raises OSError when the file cannot be read.
    decode: Decode  # A module's function, so that another process can be told to call it.


def line_digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()
