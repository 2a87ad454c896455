"""The data folder's own Dagster home. Nothing needs its history, so damage is set aside."""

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
_SET_ASIDE = "damaged"
_NO_DAMAGE = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED}


class _UnopenedError(Exception):
    """Whatever kept Dagster from opening its home, such as a dagster.yaml that is no YAML."""


def run_on_dagster_history(
    folder: DataFolder, work: Callable[[dg.DagsterInstance], T]
) -> tuple[T, str | None]:
    """Do the work, again in a new history if this one proves damaged. Then there is a warning."""
    warning = None
    while True:
        try:
            with open_instance(folder) as instance:
                return work(instance), warning
        except (_UnopenedError, DBAPIError, sqlite3.Error) as error:
            reason = _innermost(error)
            line = str(reason).strip().partition("\n")[0]
            if warning or not _is_damage(reason):
                raise CloseoutError(
                    f"Dagster's run history in {folder.dagster_home} cannot be written ({line})."
                    " If the disk is full, free some space."
                ) from error
            warning = (
                f"Dagster's history was damaged ({line}), and is now in {_set_aside(folder)}."
                " It holds no events."
            )


def prepare_home(folder: DataFolder) -> Path:
    folder.dagster_home.mkdir(parents=True, exist_ok=True)
    settings = folder.dagster_home / "dagster.yaml"
    if not settings.exists() or not settings.stat().st_size:
        with atomic_write(settings) as draft:
            draft.write_text(_INSTANCE_SETTINGS, encoding="utf-8")
    return folder.dagster_home


def open_instance(folder: DataFolder) -> dg.DagsterInstance:
    try:
        # Without the lock, two first runs would both create Dagster's tables.
        with FileLock(folder.dagster_home / "setup.lock"):
            instance = dg.DagsterInstance.from_config(str(prepare_home(folder)))
            instance.get_run_ids(limit=1)
            instance.get_asset_keys(limit=1)
            instance.all_instigator_state()
    except Exception as error:
        raise _UnopenedError from error
    return instance


def _innermost(error: BaseException) -> BaseException:
    while error.__cause__:
        error = error.__cause__
    return error


def _is_damage(reason: BaseException) -> bool:
    if isinstance(reason, OSError):
        return reason.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
    return getattr(reason, "sqlite_errorcode", 0) & 0xFF not in _NO_DAMAGE


def _set_aside(folder: DataFolder) -> Path:
    """Only the latest is kept. The home itself stays, as a running Dagster works in it."""
    home = folder.dagster_home
    if not home.is_dir():
        return home.replace(home.with_name(f"{home.name}.{_SET_ASIDE}"))
    aside = home / _SET_ASIDE
    with FileLock(lock := home / "setup.lock"):
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir()
        for path in set(home.iterdir()) - {aside, lock}:
            path.rename(aside / path.name)
    return aside
