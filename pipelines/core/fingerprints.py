"""Telling whether files, or the installed code, have changed."""

import hashlib
import os
import time
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pipelines.core.package import PACKAGE_DIR, SQL_DIR

_SECOND_NS = 10**9
_LIBRARIES = ("duckdb", "polars", "genai-prices")


def signature_of(status: os.stat_result) -> str:
    """The change time catches a rewrite that keeps the size and restores the modification time."""
    signature = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
    # Where times are whole seconds, a file that has just changed can change again unseen.
    is_coarse = status.st_ctime_ns % _SECOND_NS == 0
    if is_coarse and abs(time.time_ns() - status.st_ctime_ns) < 2 * _SECOND_NS:
        return f"{signature}:{time.time_ns()}"
    return signature


def signatures(paths: Iterable[Path]) -> dict[str, str | None]:
    """None for a path that is missing."""
    return {str(path): _signature(path) for path in paths}


def _signature(path: Path) -> str | None:
    try:
        return signature_of(path.stat())
    except OSError:
        return None


def digest_of(*values: object) -> str:
    return hashlib.sha256(repr(values).encode(errors="backslashreplace")).hexdigest()[:32]


@cache
def code_fingerprint() -> str:
    """Of all that has a say in a built row. Two installations of one release have the same."""
    digest = hashlib.sha256(repr([*map(version, _LIBRARIES)]).encode())
    for root in (PACKAGE_DIR, SQL_DIR):
        for parent, folders, names in os.walk(root):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith((".py", ".sql", ".yml"))):
                digest.update(Path(parent, name).read_bytes())
    return digest.hexdigest()
