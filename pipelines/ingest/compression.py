"""Open gzip and Zstandard files, which are recognised by their last extension."""

import gzip
import io
import sys
import zlib
from pathlib import Path

from pipelines.ingest.errors import BadEventError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSIONS = {".gz": "gzip", ".zst": "Zstandard"}
UNPACKING_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError)


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSIONS


def content_ending(path: Path) -> str:
    """Return the extension under any compression: `.jsonl` for `runs.JSONL` or `runs.jsonl.zst`."""
    ending = path.suffix.lower()
    return Path(path.stem).suffix.lower() if ending in COMPRESSIONS else ending


def open_unpacked(path: Path) -> io.BufferedReader | gzip.GzipFile | zstd.ZstdFile:
    match path.suffix.lower():
        case ".gz":
            return gzip.open(path)
        case ".zst":
            return zstd.open(path)
    return path.open("rb")


def damaged_archive(path: Path) -> BadEventError:
    kind = COMPRESSIONS.get(path.suffix.lower(), "compressed")
    return BadEventError(f"the {kind} data is cut off or damaged")
