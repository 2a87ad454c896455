"""Whether the files that a refresh reads have changed, without reading them."""

import hashlib
from dataclasses import dataclass

from pipelines.core.folder import DataFolder
from pipelines.flow.exports import export_files
from pipelines.ingest.discovery import discover


@dataclass(frozen=True)
class Inputs:
    fingerprint: str
    last_change: float | None  # In epoch seconds; None without files.


def look_at_inputs(folder: DataFolder) -> Inputs:
    digest, changes = hashlib.sha256(), []
    for path in [*(file.path for file in discover(folder).files), *export_files(folder)]:
        try:
            status = path.stat()
        except OSError:  # Gone since it was listed, or a broken link.
            continue
        digest.update(repr((str(path), status.st_size, status.st_ctime_ns)).encode())
        changes.append(status.st_ctime)
    return Inputs(digest.hexdigest()[:32], max(changes, default=None))
