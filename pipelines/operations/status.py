"""`closeout status`: report a data folder's health, for monitoring."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from pipelines.answers.notices import stale_banners
from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.settings import Settings
from pipelines.core.text import pluralize
from pipelines.core.times import iso
from pipelines.forgetting.people import UNFINISHED_FORGET_MESSAGE, has_unfinished_forget
from pipelines.report.data_quality import data_counts, freshness
from pipelines.report.senders import list_senders, sender_contacts
from pipelines.sources.state import configured_sources, last_pull
from pipelines.warehouse.access import refuse_if_lost
from pipelines.warehouse.last_refresh import LastRefresh, read_last_refresh
from pipelines.warehouse.snapshots import open_snapshot

MIN_FREE_BYTES = 20 * 1024 * 1024  # The largest request that the receiver takes.


def read_status(settings: Settings, now: datetime) -> Json:
    folder, problems = settings.folder, list[str]()

    @contextmanager
    def collect_errors() -> Iterator[None]:
        try:
            yield
        except CloseoutError as error:
            if str(error) not in problems:
                problems.append(str(error))

    fresh: Json = {"refreshedAt": None, "newestRunAt": None}
    quarantined = None
    with collect_errors(), open_snapshot(folder) as snapshot:
        fresh, quarantined = dict(freshness(snapshot)), data_counts(snapshot)["quarantined"]
    problems += [banner.title for banner in stale_banners(fresh, now)]
    if fresh["refreshedAt"] and not fresh["newestRunAt"]:
        problems.append("No run has been loaded.")
    is_stale = bool(problems)
    last = read_last_refresh(folder)
    if last and last.failures:
        problems.append(f"The last refresh failed: {last.failures[0]}")
    else:
        with collect_errors():
            refuse_if_lost(folder)
    problems += settings.missing_inputs()
    warnings = list(last.model_errors if last else [])
    with collect_errors():  # This opens the token store, which is also the board's.
        senders = list_senders(settings, sender_contacts(settings), now)["senders"]
        if silent := sum(sender["isSilent"] for sender in senders):
            warnings.append(f"{pluralize(silent, 'silent sender')}. See `closeout senders`.")
    problems += _disk_problems(folder) + [UNFINISHED_FORGET_MESSAGE] * has_unfinished_forget(folder)
    sources = {name: _last_pull_json(settings, name) for name in configured_sources(settings)}
    problems += [
        f"The last pull failed: {p['error']}" for p in sources.values() if p and p["error"]
    ]
    return {
        "ok": not problems,
        "stale": is_stale,
        "problems": problems,
        "warnings": warnings,
        **fresh,
        "quarantined": quarantined,
        "lastRefresh": last and _last_refresh_json(last),
        "sources": sources,
    }


def _disk_problems(folder: DataFolder) -> list[str]:
    """Report a full or unwritable disk. The inbox is checked too, as it may be on another disk."""
    for place in filter(Path.is_dir, (folder.root, folder.inbox, folder.received)):
        if (free := shutil.disk_usage(place).free) < MIN_FREE_BYTES:
            return [f"The disk of {place} is full: {free // 1024:,} KiB are free."]
        # Only a write reveals a quota or a lack of inodes, and only the owner or root may write.
        if os.geteuid() in (0, folder.root.stat().st_uid):
            try:
                with tempfile.TemporaryFile(dir=place, prefix=".", buffering=0) as probe:
                    probe.write(bytes(4096))
            except OSError as error:
                return [f"Nothing can be stored in {place}: {error.strerror}."]
    return []


def _last_refresh_json(last: LastRefresh) -> Json:
    return {"result": last.result, "startedAt": iso(last.started_at), "failures": last.failures}


def _last_pull_json(settings: Settings, name: str) -> Json | None:
    if (last := last_pull(settings.folder, name)) is None:
        return None
    return {
        "at": iso(last.at),
        "error": last.error,
        "events": last.events,
        "succeededAt": last.succeeded_at and iso(last.succeeded_at),
    }
