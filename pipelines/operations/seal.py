"""Whether the warehouse and the build files are exactly as the last run of this code left them.

If so, the build files can be built on. Anything else breaks the seal: a kill, a damaged or replaced
file, an unload, an upgrade, a change of prices. Then the raw tables are searched for damage, and
everything is built from them again.
"""

import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from pipelines.core.fingerprints import code_fingerprint
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.operations.warehouse_format import prepare_warehouse

_CHUNK_BYTES = 1024 * 1024


@contextmanager
def unsealed(settings: Settings) -> Iterator[None]:
    """Ready the files for a run, and seal them after it. Open and close them inside the block."""
    folder, seal = settings.folder, settings.folder.seal
    is_whole = seal.exists() and seal.read_bytes() == _fingerprint(settings)
    prepare_warehouse(folder, search_for_damage=not is_whole)
    if not is_whole:
        for path in _build_files(folder):
            path.unlink()
    folder.builds.mkdir(exist_ok=True)
    seal.unlink(missing_ok=True)
    try:
        yield
    finally:
        # Going without a seal costs one full build, and must not hide the run's own error.
        with suppress(OSError):
            seal.write_bytes(_fingerprint(settings))


def _build_files(folder: DataFolder) -> list[Path]:
    return [path for path in folder.builds.glob("*.duckdb*") if path.is_file()]


def _fingerprint(settings: Settings) -> bytes:
    folder = settings.folder
    record = [folder.warehouse, Path(f"{folder.warehouse}.wal"), folder.forgotten]
    stored = [*record, *sorted(_build_files(folder))]
    with ThreadPoolExecutor() as threads:
        checksums = list(threads.map(_checksum, filter(Path.exists, stored)))
    bearing = [settings.prices, settings.cost, settings.runs, settings.retention, settings.site]
    return repr([code_fingerprint(), bearing, checksums]).encode()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
