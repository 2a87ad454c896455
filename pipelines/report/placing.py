"""Tie a report's runs to their pull requests and tasks."""

import re
from collections.abc import Iterable
from contextlib import suppress

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.snapshots import FLOW_PART, open_snapshot

FATES = ("merged", "reverted", "closed", "open", "noPullRequest", "unknown")
UNKNOWN_REASONS = ("noRepository", "noBranch", "notLoaded", "beforeLoaded", "noRun")
PLACED = "placed"  # As a filter: any fate but `unknown`.
_MODELS = ("pull_request_fates", "branch_periods", "pull_request_coverage")


def placing_ctes() -> str:
    """Return the CTEs that `with_pull_requests` reads, and ``placed_runs``.

    They are computed for each query, because a pull request, its revert and its runs can each be
    at another site.
    """
    ctes = [f"{name} as ({model_sql('spend', name)})" for name in _MODELS]
    return ", ".join([*ctes, f"placed_runs as ({model_sql('analyses', 'placed_runs')})"])


def with_placing(query: str) -> str:
    return f"with {placing_ctes()} select * from ({query}) as answer"


def task_condition(task: str) -> str:
    """Return SQL for the runs that name a task, or else have its key in their branch.

    ``task`` is the placeholder of a ``task_parameter``.
    """
    branch = f"regexp_replace(lower(runs.branch), ({task})['longer_keys'], ' ', 'g')"
    return (
        f"if(runs.task_key is null, regexp_matches({branch}, ({task})['keys']),"
        f" list_contains(({task})['names'], lower(runs.task_key)))"
    )


def task_parameter(names: Iterable[str], folder: DataFolder) -> dict[str, object]:
    """Match a task's key and id, but not within another task's key, such as `WEB-API-1`."""
    lowered = [name.lower() for name in names]
    keys, longer = _whole_words(lowered), []
    with suppress(CloseoutError), open_snapshot(folder, FLOW_PART) as flow:
        query = "select distinct lower(key) from tasks where regexp_matches(lower(key), ?)"
        longer = [key for (key,) in flow.execute(query, [keys]).fetchall() if key not in lowered]
    return {"names": lowered, "keys": keys, "longer_keys": _whole_words(longer)}


def _whole_words(keys: Iterable[str]) -> str:
    """Return a pattern for any of the keys. `API-1` is not in `API-12` or `API-1.2`."""
    # A key that is only a number would match any `fix-12`.
    words = [re.sub(r"[!-/:-@[-`{-~]", r"\\\g<0>", k) for k in keys if re.search(r"[^\W\d]", k)]
    return rf"(^|[^\pL\pN])({'|'.join(words)})($|[^\pL\pN.]|\.($|\PN))" if words else r"\A\z"
