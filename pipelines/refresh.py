"""A refresh as a Python call."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from pipelines.definitions import build_definitions
from pipelines.defs.assets import LOAD_STEP
from pipelines.defs.jobs import REFRESH_JOB
from pipelines.defs.launch import launch
from pipelines.defs.resources import Observer
from pipelines.defs.run_result import RunResult
from pipelines.settings import Settings
from pipelines.times import iso


def refresh(
    settings: Settings,
    paths: Sequence[Path] = (),
    *,
    as_of: datetime | None = None,
    observer: Observer | None = None,
    verbose: bool = False,
) -> RunResult:
    """Run the ``refresh`` job over the inbox and the given paths."""
    job = build_definitions(settings, observer=observer).resolve_job_def(REFRESH_JOB)
    config = {
        "ops": {LOAD_STEP: {"config": {"paths": [str(path) for path in paths]}}},
        "resources": {"clock": {"config": {"as_of": as_of and iso(as_of)}}},
    }
    return launch(job, settings.folder, config, verbose=verbose)
