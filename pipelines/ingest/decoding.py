"""What a load asks of the formats, about which it knows nothing else."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from pipelines.ingest.discovery import InputFile
from pipelines.ingest.files import Lines, Unreadable
from pipelines.ingest.problems import BadEventError
from pipelines.ingest.tables import EventTable


class Work(NamedTuple):
    """Some lines of a file. Without any it is the whole file, which the decoder reads itself."""

    file: InputFile
    format: str | None
    piece: Lines | Unreadable | None = None


@dataclass(frozen=True)
class Rejection:
    work: int
    line: int
    problem: BadEventError
    digest: str | None = None  # Of the line. Without one, its place tells it from others.
    run_id: str | None = None
    content: bytes | None = None  # The event without its free text, to be tried again later.
    size_bytes: int = 0


def line_digest(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


@dataclass
class Decoded:
    """Each event is in exactly one of these, with its ``work`` in the batch and its ``line``."""

    frames: dict[str, pl.DataFrame] = field(default_factory=dict)
    rejections: list[Rejection] = field(default_factory=list)
    ignored: list[tuple[int, int]] = field(default_factory=list)


Decode = Callable[[Sequence[Work]], Decoded]


@dataclass(frozen=True)
class Formats:
    tables: Mapping[str, EventTable]
    revision: str  # What another revision refused is tried again.
    split: Callable[[InputFile], Iterator[Work]]  # Raises OSError when the file cannot be read.
    decode: Decode  # A module's function, so that another process can be told to call it.
