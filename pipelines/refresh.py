"""A refresh as a Python call."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from pipelines.core.given import edits_of
from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.definitions import build_definitions
from pipelines.defs.assets import LOAD_STEP
from pipelines.defs.jobs import PULL_AND_REFRESH_JOB, REFRESH_JOB
from pipelines.defs.launch import launch
from pipelines.defs.resources import Observer
from pipelines.defs.run_result import RunResult
from pipelines.sources.state import configured_sources
from pipelines.warehouse.last_refresh import attempted


def refresh(
    settings: Settings,
    paths: Sequence[Path] = (),
    *,
    as_of: datetime | None = None,
    reread: Sequence[Path] = (),
    pull: bool = False,
    observer: Observer | None = None,
    verbose: bool = False,
    values: Mapping[str, str] | None = None,
    unset: Sequence[str] = (),
) -> RunResult:
    """Refresh from the inbox and the given paths. With ``pull``, live sources are pulled first.

    ``values`` and ``unset`` are what ``--set`` and ``--unset`` say of the paths.
    """
    edits_of(values, unset)  # A mistake in these is the caller's, and not a failed refresh.
    name = PULL_AND_REFRESH_JOB if pull and configured_sources(settings) else REFRESH_JOB
    config = {
        "ops": {
            LOAD_STEP: {
                "config": {
                    "paths": list(map(str, paths)),
                    "reread": list(map(str, reread)),
                    "set": dict(values or {}),
                    "unset": list(unset),
                }
            }
        },
        "resources": {"clock": {"config": {"as_of": as_of and iso(as_of)}}},
    }
    with attempted(settings.folder) as attempt:
        job = build_definitions(settings, observer=observer).resolve_job_def(name)
        result = launch(job, settings.folder, config, verbose=verbose)
        if attempt.is_unended:  # The run failed before it reached the warehouse.
            attempt.end(result.failures)
    return result
