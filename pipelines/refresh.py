"""Refresh a data folder from Python."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from pipelines.core.run_values import parse_edits
from pipelines.core.settings import Settings
from pipelines.core.times import from_ms, to_ms
from pipelines.engine.outcomes import RefreshResult
from pipelines.engine.refreshing import refresh_folder
from pipelines.engine.run import Observer
from pipelines.engine.stages import Request


def refresh(
    settings: Settings,
    paths: Sequence[Path] = (),
    *,
    as_of: datetime | None = None,
    reread: Sequence[Path] = (),
    pull: bool = False,
    observer: Observer | None = None,
    values: Mapping[str, str] | None = None,
    unset: Sequence[str] = (),
) -> RefreshResult:
    """Refresh from the inbox and the given paths. With ``pull``, live sources are pulled first.

    ``values`` and ``unset`` apply to the paths' runs, like ``--set`` and ``--unset``.
    """
    parse_edits(values, unset)  # Fail early, so that a typo is not recorded as a failed refresh.
    if as_of and as_of.tzinfo:
        as_of = as_of.astimezone(UTC).replace(tzinfo=None)
    request = Request([*map(Path, paths)], [*map(Path, reread)], values or {}, unset)
    clock = as_of and from_ms(to_ms(as_of))
    return refresh_folder(settings, request, as_of=clock, pull=pull, observer=observer)
