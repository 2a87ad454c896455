"""A backup's list of contents. It is written last, so a backup that has one is complete."""

import hashlib
from datetime import datetime
from pathlib import Path

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.operations.warehouse_format import refuse_newer

NAME = "manifest.json"


class Store(msgspec.Struct):
    """The schema of a SQLite store whose tables were backed up as Parquet, before format 4."""

    version: int
    statements: list[str]


class Manifest(msgspec.Struct):
    format_version: int
    clock_at: datetime | None
    sha256: dict[str, str]
    stores: dict[str, Store] = {}
    warnings: list[str] = []  # What the backup had to leave out.


def checksums(backup: Path) -> dict[str, str]:
    files = sorted(path for path in backup.rglob("*") if path.is_file())
    return {path.relative_to(backup).as_posix(): _sha256(path) for path in files}


def read_verified_manifest(backup: Path) -> Manifest:
    """Read a backup's manifest. Raise if its format is too new or a checksum differs."""
    try:
        manifest = msgspec.json.decode((backup / NAME).read_bytes(), type=Manifest)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        raise CloseoutError(f"{backup} is not a backup: it has no readable {NAME}.") from None
    refuse_newer(manifest.format_version, backup)
    present = checksums(backup)
    for name, digest in manifest.sha256.items():
        if present.get(name) != digest:
            raise CloseoutError(f"The backup is damaged: {name} is missing or has changed.")
    return manifest


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
