"""Knowing a file by its bytes, under whatever name it comes."""

import os
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase
from typing import TypeVar

from pipelines.ingest.compression import UNPACKING_ERRORS, is_compressed, open_unpacked
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.files import MIB


@dataclass(frozen=True)
class Content:
    """What a file held at one of its reads."""

    file: str
    load_id: int
    size_bytes: int
    checksum: int | None  # Formats before 4 have none.
    signature: str | None


Known = TypeVar("Known", bound=Content)


def file_checksum(file: InputFile) -> int | None:
    """Of the bytes that it had when it was listed: it may have grown since."""
    with suppress(OSError), file.path.open("rb") as stream:
        return _checksums(stream, [file.size_bytes]).get(file.size_bytes)
    return None


def matching_prefixes(file: InputFile, contents: Sequence[Known]) -> list[Known]:
    """Those that the file is or begins with, as it lies on the disk or unpacked."""
    sizes = {content.size_bytes for content in contents if content.checksum is not None}
    found: set[tuple[int, int | None]] = set()
    with suppress(OSError, *UNPACKING_ERRORS):
        with file.path.open("rb") as stream:
            found.update(_checksums(stream, (n for n in sizes if n <= file.size_bytes)).items())
        if is_compressed(file.path):
            with open_unpacked(file.path) as unpacked:
                found.update(_checksums(unpacked, sizes).items())
    return [
        content
        for content in contents
        if (content.size_bytes, content.checksum) in found
        or (content.checksum is None and _has_moved(content, file))
    ]


def _has_moved(content: Content, file: InputFile) -> bool:
    """It has kept its size and time, or its place in a data folder that was moved aside."""
    return (content.signature or "").startswith(f"{file.size_bytes}:{file.modified_ns}:") or (
        file.name.endswith(os.sep + content.file) and file.size_bytes >= content.size_bytes
    )


def _checksums(stream: BufferedIOBase, sizes: Iterable[int]) -> dict[int, int]:
    """Of the stream's first so many bytes, for each size that it reaches."""
    checksums: dict[int, int] = {}
    position = checksum = 0
    for size in sorted(sizes):
        while position < size:
            if not (chunk := stream.read(min(MIB, size - position))):
                return checksums
            position, checksum = position + len(chunk), zlib.crc32(chunk, checksum)
        checksums[size] = checksum
    return checksums
