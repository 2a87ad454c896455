"""Dismiss quarantine entries for lines that nobody will fix."""

from pathlib import Path

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.times import utc_now
from pipelines.ingest.quarantine import IS_UNSETTLED
from pipelines.ingest.unloading import find_ledger_name
from pipelines.warehouse.connection import Connection, scalar

# A deleted tracker export is no longer in the ledger, but may still have quarantine entries.
_FILES = "select file from raw_file_reads union all select file from raw_quarantine"
# Identical lines count once across all files, so they are dismissed together.
_DISMISS = f"""
    update raw_quarantine
    set resolved_at = coalesce(resolved_at, $now), is_dismissed = true
    where {IS_UNSETTLED} and digest in (
        select digest from raw_quarantine
        where {IS_UNSETTLED} and file = $file and line = coalesce($line, line)
    )
"""


def dismiss(connection: Connection, folder: DataFolder, path: Path, line: int | None = None) -> int:
    """Dismiss the open entries of a file, or of one line, and return how many there were."""
    name, now = find_ledger_name(connection, folder, path, _FILES), utc_now()
    entries: int = scalar(connection, _DISMISS, {"now": now, "file": name, "line": line})
    if not entries:
        place = name if line is None else f"Line {line} of {name}"
        raise CloseoutError(f"{place} has no open entry in the quarantine.")
    return entries
