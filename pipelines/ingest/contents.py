"""Recognise a file by a checksum of its bytes, whatever its name."""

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
    """A file's size and checksum at the time of one read."""

    file: str
    load_id: int
    size_bytes: int
    checksum: int | None  # Warehouse formats before 4 have none.
    signature: str | None


ContentT = TypeVar("ContentT", bound=Content)


def file_checksum(file: InputFile) -> int | None:
    """Return the CRC-32 of the file up to its listed size, since it may have grown."""
    with suppress(OSError), file.path.open("rb") as stream:
        return _prefix_checksums(stream, [file.size_bytes]).get(file.size_bytes)
    return None


def matching_prefixes(file: InputFile, contents: Sequence[ContentT]) -> list[ContentT]:
    """Return the contents that the file equals or starts with, compressed or decompressed."""
    sizes = {content.size_bytes for content in contents if content.checksum is not None}
    prefixes: set[tuple[int, int | None]] = set()
    with suppress(OSError, *UNPACKING_ERRORS):
        with file.path.open("rb") as stream:
            prefixes.update(
                _prefix_checksums(stream, (n for n in sizes if n <= file.size_bytes)).items()
            )
        if is_compressed(file.path):
            with open_unpacked(file.path) as unpacked:
                prefixes.update(_prefix_checksums(unpacked, sizes).items())
    return [
        content
        for content in contents
        if (content.size_bytes, content.checksum) in prefixes
        or (content.checksum is None and _has_moved(content, file))
    ]


def _has_moved(content: Content, file: InputFile) -> bool:
    """Whether the file has the content's size and time, or its path inside a moved data folder."""
    return (content.signature or "").startswith(f"{file.size_bytes}:{file.modified_ns}:") or (
        file.name.endswith(os.sep + content.file) and file.size_bytes >= content.size_bytes
    )


def _prefix_checksums(stream: BufferedIOBase, sizes: Iterable[int]) -> dict[int, int]:
    """Map each size that the stream reaches to the CRC-32 of that many leading bytes."""
    checksums: dict[int, int] = {}
    position = checksum = 0
    for size in sorted(sizes):
        while position < size:
            if not (chunk := stream.read(min(MIB, size - position))):
                return checksums
            position, checksum = position + len(chunk), zlib.crc32(chunk, checksum)
        checksums[size] = checksum
    return checksums
