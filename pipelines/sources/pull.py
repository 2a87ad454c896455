"""Runs one pull of one source, and records the result."""

from collections.abc import Callable

from filelock import FileLock

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import Settings
from pipelines.sources.analytics_engine import pull_analytics_engine
from pipelines.sources.client import REAL_TIME, Timing
from pipelines.sources.costs import pull_anthropic_costs, pull_openai_costs
from pipelines.sources.github import pull_github
from pipelines.sources.pull_files import PullFiles
from pipelines.sources.run_store import pull_run_store
from pipelines.sources.state import LastPull, configured_sources, last_pull, write_state

_PULLS: dict[str, Callable[..., None]] = {
    "run_store": pull_run_store,
    "analytics_engine": pull_analytics_engine,
    "github": pull_github,
    "anthropic_costs": pull_anthropic_costs,
    "openai_costs": pull_openai_costs,
}


def pull(settings: Settings, name: str, timing: Timing = REAL_TIME) -> LastPull:
    """Write what is new to the inbox. A failure is recorded and returned, not raised."""
    folder = settings.folder
    if name not in configured_sources(settings):
        raise CloseoutError(f"{folder.settings_file} has no [sources.{name}].")
    folder.source_state.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.source_state / f"{name}.lock"):
        files, error = PullFiles(folder, name, timing.now()), None
        try:
            files.clear_drafts()
            _PULLS[name](getattr(settings.sources, name), files, timing)
        except CloseoutError as failure:
            error = str(failure)
        except OSError as failure:
            error = f"The pull of {name} failed ({failure}). Check the data folder and its disk."
        previous = last_pull(folder, name)
        succeeded_at = files.at if error is None else previous.succeeded_at if previous else None
        record = LastPull(files.at, error, files.events, succeeded_at)
        write_state(folder, f"{name}.last_pull", record)
        return record
