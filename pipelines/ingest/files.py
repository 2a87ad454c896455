"""A file to the text of its events, in bounded memory."""

import io
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pipelines.ingest.compression import (
    UNPACKING_ERRORS,
    content_ending,
    damaged_archive,
    open_unpacked,
)
from pipelines.ingest.documents import numbered_records
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import NOT_UTF8

MIB = 1024 * 1024
MAX_LINE_BYTES = 16 * MIB
MAX_DOCUMENT_BYTES = 256 * MIB
KEPT_BYTES = 64 * 1024

_EVENTS_PER_PIECE = 1_000
_LINE_TOO_LONG = "the line is over the limit of 16 MiB"


@dataclass(frozen=True)
class Lines:
    """Events, each with its line, or its position in a document of one line."""

    numbers: list[int]
    texts: list[bytes]
    is_unended: bool = False  # The file's last line, without a line end: it may yet grow.


class Unreadable(NamedTuple):
    """A line or the rest of a file that cannot be handed to the decoder."""

    number: int
    problem: BadEventError
    start: bytes = b""


Piece = Lines | Unreadable


def read_events(path: Path) -> Iterator[Piece]:
    """Raises OSError when the file cannot be read. Whatever is wrong inside it is yielded."""
    if content_ending(path) == ".json":
        events = _read_document(path)
        if not isinstance(events, Unreadable):
            return _read_items(events)
        if not _has_one_event_a_line(path):
            return iter([events])
    return _read_lines(path)


def _chunks(path: Path) -> Iterator[bytes]:
    """Raises BadEventError at the point from which nothing more can be read."""
    try:
        with open_unpacked(path) as stream:
            head = stream.read1(KEPT_BYTES)  # Often enough to tell the format by.
            # One clear entry for a wide encoding, whose every line would fail as JSON.
            if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in head[:4]:
                raise BadEventError(NOT_UTF8)
            yield head.removeprefix(BOM_UTF8)
            # Unlike read, read1 hands over what came before a cut.
            while chunk := stream.read1(MIB):
                yield chunk
    except UNPACKING_ERRORS:
        raise damaged_archive(path) from None


def _read_lines(path: Path) -> Iterator[Piece]:
    number = 1
    pending = bytearray()  # The line so far; it stops growing once it is past the limit.
    bytes_since_event = 0
    try:
        for chunk in _chunks(path):
            bytes_since_event += len(chunk)
            if bytes_since_event > MAX_DOCUMENT_BYTES:  # A small .gz can unpack without end.
                raise BadEventError(
                    f"{_LINE_TOO_LONG}, or blank: no event in 256 MiB, so the rest was not read"
                )
            first, newline, rest = chunk.partition(b"\n")
            if len(pending) <= MAX_LINE_BYTES + 1:
                pending += first
            if not newline:
                continue
            # Splitting a chunk of nothing but line ends would make a million empty lines.
            *middle, last = rest.rpartition(b"\n")[2:] if rest.isspace() else _split_lines(rest)
            texts = [bytes(pending), *middle]
            for piece in _numbered(texts, number):
                if isinstance(piece, Lines):
                    bytes_since_event = 0
                yield piece
            number += len(texts) if middle else chunk.count(b"\n")
            pending = bytearray(last)
    except BadEventError as problem:
        yield Unreadable(number, problem.detached(), bytes(pending[:KEPT_BYTES]))
    else:
        for piece in _numbered([bytes(pending)], number):
            yield replace(piece, is_unended=True) if isinstance(piece, Lines) else piece


def _split_lines(text: bytes) -> list[bytes]:
    """As ``text.split(b"\\n")``, which looks at each byte and takes twice as long."""
    return [line[:-1] for line in io.BytesIO(text + b"\n")]


def _numbered(texts: list[bytes], first_number: int) -> Iterator[Piece]:
    for start in range(0, len(texts), _EVENTS_PER_PIECE):
        some, first = texts[start : start + _EVENTS_PER_PIECE], first_number + start
        yield from _pieces(some, range(first, first + len(some)))


def _pieces(texts: list[bytes], numbers: Sequence[int]) -> Iterator[Piece]:
    # The usual piece needs no look at each line: none is blank, too long or ends in a CR.
    if {text[-1:] for text in texts} == {b"}"} and max(map(len, texts)) <= MAX_LINE_BYTES:
        yield Lines(list(numbers), texts)
        return
    lines = Lines([], [])
    for number, line in zip(numbers, texts, strict=True):
        text = line.removesuffix(b"\r")
        if len(text) > MAX_LINE_BYTES:
            if lines.texts:
                yield lines
                lines = Lines([], [])
            yield Unreadable(number, BadEventError(_LINE_TOO_LONG), text[:KEPT_BYTES])
        elif text and not text.isspace():
            lines.numbers.append(number)
            lines.texts.append(text)
    if lines.texts:
        yield lines


def _read_document(path: Path) -> Iterator[tuple[int, bytes]] | Unreadable:
    document = io.BytesIO()
    try:
        for chunk in _chunks(path):
            document.write(chunk)
            if document.tell() > MAX_DOCUMENT_BYTES:
                raise BadEventError("the JSON document is over the limit of 256 MiB")
        return numbered_records(document.getvalue(), MAX_LINE_BYTES)
    except BadEventError as problem:
        return Unreadable(problem.line or 1, problem.detached(), document.getvalue()[:KEPT_BYTES])


def _read_items(records: Iterator[tuple[int, bytes]]) -> Iterator[Piece]:
    while some := list(islice(records, _EVENTS_PER_PIECE)):
        yield from _pieces([text for _, text in some], [number for number, _ in some])


def _has_one_event_a_line(path: Path) -> bool:
    """Judged by the first lines: in a document, however broken, most run on into the next."""
    texts = (t for piece in _read_lines(path) if isinstance(piece, Lines) for t in piece.texts)
    ends = [(text.lstrip()[:1], text.rstrip()[-1:]) for text in islice(texts, 20)]
    whole_objects = ends.count((b"{", b"}"))
    running_on = sum(last in b",[{" for _, last in ends)
    return whole_objects >= max(running_on, 1)
