"""Split a JSON or JSON Lines file into the text of its events, in bounded memory."""

import io
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from pipelines.ingest.compression import (
    UNPACKING_ERRORS,
    content_ending,
    damaged_archive,
    open_unpacked,
)
from pipelines.ingest.documents import numbered_records, without_cut_message
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import NOT_UTF8

MIB = 1024 * 1024
MAX_LINE_BYTES = 16 * MIB
MAX_DOCUMENT_BYTES = 256 * MIB
KEPT_BYTES = 64 * 1024  # How much of the start of a file or bad line is examined.

_EVENTS_PER_PIECE = 1_000
_LINE_TOO_LONG = "the line is over the limit of 16 MiB"
_CUT_SESSION = "the session is cut off or damaged here, so only the messages before were read"
# What OpenCode and Gemini CLI print before their JSON.
_BANNER = re.compile(rb"\A(Exporting session:? ?\w*|Loaded cached credentials\.)")
# The start of an OpenCode export or a Gemini CLI chat, where one record is a whole session.
_WHOLE_SESSION = re.compile(rb'\{\s*"(info|sessionId)"\s*:')


@dataclass(frozen=True)
class Lines:
    """Event texts with their line numbers (or positions, in a one-line JSON document)."""

    numbers: list[int]
    texts: list[bytes]
    is_unended: bool = False  # The file's last line has no newline, so it may still be growing.


class Unreadable(NamedTuple):
    """A line or the rest of a file that cannot be handed to the decoder."""

    number: int
    problem: BadEventError
    start: bytes = b""


Piece = Lines | Unreadable


def read_events(path: Path) -> Iterator[Piece]:
    """Return the file's events in pieces, with an `Unreadable` for any bad content.

    Raises OSError when the file cannot be read.
    """
    if content_ending(path) == ".json":
        events = _read_document(path)
        if not isinstance(events, Unreadable):
            return events
        if not _is_json_lines(path):
            return iter([events])
    return _read_lines(path)


def _read_chunks(path: Path) -> Iterator[bytes]:
    """Yield the file's decompressed bytes. Raises BadEventError if damaged or not UTF-8."""
    try:
        with open_unpacked(path) as stream:
            head = stream.read1(KEPT_BYTES)  # Usually enough to detect the format.
            # Report UTF-16 or UTF-32 once, instead of failing every line as JSON.
            if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in head[:4]:
                raise BadEventError(NOT_UTF8)
            yield _BANNER.sub(b"", head.removeprefix(BOM_UTF8))
            # Unlike read, read1 returns the data that precedes a truncation.
            while chunk := stream.read1(MIB):
                yield chunk
    except UNPACKING_ERRORS:
        raise damaged_archive(path) from None


def _read_lines(path: Path) -> Iterator[Piece]:
    """Yield the pieces of a file that has one event on each line."""
    number = 1
    pending = bytearray()  # The line so far; it stops growing once it is past the limit.
    bytes_since_event = 0
    try:
        for chunk in _read_chunks(path):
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
            for piece in _number_lines(texts, number):
                if isinstance(piece, Lines):
                    bytes_since_event = 0
                yield piece
            number += len(texts) if middle else chunk.count(b"\n")
            pending = bytearray(last)
    except BadEventError as problem:
        yield Unreadable(number, problem.detached(), bytes(pending[:KEPT_BYTES]))
    else:
        for piece in _number_lines([bytes(pending)], number):
            yield replace(piece, is_unended=True) if isinstance(piece, Lines) else piece


def _split_lines(text: bytes) -> list[bytes]:
    """Split at newlines, twice as fast as ``bytes.split``, which looks at each byte."""
    return [line[:-1] for line in io.BytesIO(text + b"\n")]


def _number_lines(texts: list[bytes], first_number: int) -> Iterator[Piece]:
    """Number consecutive lines and yield them in pieces of limited size."""
    for start in range(0, len(texts), _EVENTS_PER_PIECE):
        group, first = texts[start : start + _EVENTS_PER_PIECE], first_number + start
        yield from _make_pieces(group, range(first, first + len(group)))


def _make_pieces(
    texts: list[bytes], numbers: Sequence[int], *, is_document: bool = False
) -> Iterator[Piece]:
    """Yield the lines as pieces, dropping blank lines and rejecting those that are too long."""
    # Fast path: no line is blank, is too long or ends in a CR.
    if {text[-1:] for text in texts} == {b"}"} and max(map(len, texts)) <= MAX_LINE_BYTES:
        yield Lines(list(numbers), texts)
        return
    lines = Lines([], [])
    for number, line in zip(numbers, texts, strict=True):
        text = line.removesuffix(b"\r")
        if len(text) > MAX_LINE_BYTES and not (is_document and _WHOLE_SESSION.match(text)):
            if lines.texts:
                yield lines
                lines = Lines([], [])
            yield Unreadable(number, BadEventError(_LINE_TOO_LONG), text[:KEPT_BYTES])
        elif text and not text.isspace():
            lines.numbers.append(number)
            lines.texts.append(text)
    if lines.texts:
        yield lines


def _read_document(path: Path) -> Iterator[Piece] | Unreadable:
    """Read the file as one JSON document, and return its pieces or its error."""
    document = io.BytesIO()
    try:
        for chunk in _read_chunks(path):
            document.write(chunk)
            if document.tell() > MAX_DOCUMENT_BYTES:
                raise BadEventError("the JSON document is over the limit of 256 MiB")
        return _group_records(numbered_records(document.getvalue(), MAX_LINE_BYTES))
    except BadEventError as problem:
        text = document.getvalue()
        if len(text) <= MAX_DOCUMENT_BYTES and (session := without_cut_message(text)):
            rest = Unreadable(session.count(b"\n") + 1, BadEventError(_CUT_SESSION))
            with suppress(BadEventError):
                return chain(_group_records(numbered_records(session, MAX_LINE_BYTES)), [rest])
        return Unreadable(problem.line or 1, problem.detached(), text[:KEPT_BYTES])


def _group_records(records: Iterator[tuple[int, bytes]]) -> Iterator[Piece]:
    while group := list(islice(records, _EVENTS_PER_PIECE)):
        yield from _make_pieces(
            [text for _, text in group], [n for n, _ in group], is_document=True
        )


def _is_json_lines(path: Path) -> bool:
    """Guess from the first lines. Even in a broken document, most lines end in `,`, `[` or `{`."""
    texts = (t for piece in _read_lines(path) if isinstance(piece, Lines) for t in piece.texts)
    ends = [(text.lstrip()[:1], text.rstrip()[-1:]) for text in islice(texts, 20)]
    whole_objects = ends.count((b"{", b"}"))
    continued_lines = sum(last in b",[{" for _, last in ends)
    return whole_objects >= max(continued_lines, 1)
