"""Detect changes to files and to the installed code."""

import hashlib
import os
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pipelines.core.package import PACKAGE_DIR, SQL_DIR

_SECOND_NS = 10**9
_LIBRARIES = ("duckdb", "polars", "genai-prices")


def signature_of(status: os.stat_result) -> str:
    """Return a file's size and times as text. The ctime reveals a rewrite that restores mtime."""
    signature = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    # With whole-second timestamps a second change could be missed, so a new file never matches.
    is_coarse = status.st_ctime_ns % _SECOND_NS == 0
    if is_coarse and abs(time.time_ns() - status.st_ctime_ns) < 2 * _SECOND_NS:
        return f"{signature}:{time.time_ns()}"
    return signature


def write_ahead_signature(path: Path) -> str:
    """Return a suffix for a SQLite store's signature. Its recent rows are in a second file."""
    try:
        log = os.stat(f"{path}-wal") if path.suffix.lower() == ".db" else None  # noqa: PTH116
    except OSError:
        return ""
    return f":{log.st_size}:{log.st_mtime_ns}" if log and log.st_size else ""


def signatures(paths: Iterable[Path]) -> dict[str, str | None]:
    """Return each path's signature, or None if the path is missing."""
    return {str(path): _signature(path) for path in paths}


def _signature(path: Path) -> str | None:
    try:
        return signature_of(path.stat()) + write_ahead_signature(path)
    except OSError:
        return None


def digest_of(*values: object) -> str:
    return hashlib.sha256(repr(values).encode(errors="backslashreplace")).hexdigest()[:32]


@cache
def code_fingerprint() -> str:
    """Hash the code and library versions that affect built rows, wherever they are installed."""
    from importlib.metadata import version  # Too slow to import for `closeout push`.

    digest = hashlib.sha256(repr([*map(version, _LIBRARIES)]).encode())
    for root in (PACKAGE_DIR, SQL_DIR):
        for parent, folders, names in os.walk(root):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith((".py", ".sql", ".yml"))):
                digest.update(Path(parent, name).read_bytes())
    return digest.hexdigest()
