"""Open the data folder's Dagster home. Nothing depends on it, so a damaged one is moved aside."""

import errno
import shutil
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import dagster as dg
from filelock import FileLock
from sqlalchemy.exc import DBAPIError

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.warehouse.atomic_files import atomic_write

T = TypeVar("T")

_INSTANCE_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
retention:
  schedule:
    purge_after_days: 14
  sensor:
    purge_after_days: {skipped: 1, failure: 14, success: 14}
"""
_DAMAGED_FOLDER = "damaged"
_TRANSIENT = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED}


class _OpenError(Exception):
    """Dagster could not open its home, for example because dagster.yaml is invalid."""


def run_on_dagster_history(
    folder: DataFolder, work: Callable[[dg.DagsterInstance], T]
) -> tuple[T, str | None]:
    """Return ``work``'s result and any warning. A damaged history is replaced, and work retried."""
    warning = None
    while True:
        try:
            with open_instance(folder) as instance:
                return work(instance), warning
        except (_OpenError, DBAPIError, sqlite3.Error) as error:
            reason = _root_cause(error)
            line = str(reason).strip().partition("\n")[0]
            if warning or not _is_damage(reason):
                raise CloseoutError(
                    f"Dagster's run history in {folder.dagster_home} cannot be written ({line})."
                    " If the disk is full, free some space."
                ) from error
            warning = (
                f"Dagster's history was damaged ({line}), and was moved to {_move_aside(folder)}."
                " Your data is not affected."
            )


def prepare_home(folder: DataFolder) -> Path:
    """Create the Dagster home and its dagster.yaml if they are missing, and return its path."""
    folder.dagster_home.mkdir(parents=True, exist_ok=True)
    settings = folder.dagster_home / "dagster.yaml"
    if not settings.exists() or not settings.stat().st_size:
        with atomic_write(settings) as draft:
            draft.write_text(_INSTANCE_SETTINGS, encoding="utf-8")
    return folder.dagster_home


def open_instance(folder: DataFolder) -> dg.DagsterInstance:
    """Open the Dagster instance, and query each of its databases to detect damage."""
    try:
        # Without the lock, two first runs would both create Dagster's tables.
        with FileLock(folder.dagster_home / "setup.lock"):
            instance = dg.DagsterInstance.from_config(str(prepare_home(folder)))
            instance.get_run_ids(limit=1)
            instance.get_asset_keys(limit=1)
            instance.all_instigator_state()
    except Exception as error:
        raise _OpenError from error
    return instance


def _root_cause(error: BaseException) -> BaseException:
    while error.__cause__:
        error = error.__cause__
    return error


def _is_damage(reason: BaseException) -> bool:
    """Whether the error means corruption, as opposed to a full, read-only or busy disk."""
    if isinstance(reason, OSError):
        return reason.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
    return getattr(reason, "sqlite_errorcode", 0) & 0xFF not in _TRANSIENT


def _move_aside(folder: DataFolder) -> Path:
    """Move the home's files to ``damaged/``, replacing it. A running Dagster needs the home."""
    home = folder.dagster_home
    if not home.is_dir():
        return home.replace(home.with_name(f"{home.name}.{_DAMAGED_FOLDER}"))
    aside = home / _DAMAGED_FOLDER
    with FileLock(lock := home / "setup.lock"):
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        for path in set(home.iterdir()) - {aside, lock}:
            path.rename(aside / path.name)
    return aside
