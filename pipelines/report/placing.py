"""Tie a report's runs to their pull requests and tasks."""

import re
from collections.abc import Iterable

from pipelines.models.sql_files import model_sql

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
    return (
        f"if(runs.task_key is null, regexp_matches(lower(runs.branch), ({task})['pattern']),"
        f" list_contains(({task})['names'], lower(runs.task_key)))"
    )


def task_parameter(names: Iterable[str]) -> dict[str, object]:
    """Match a task's key and id as whole words: `API-1` is not in `API-12` or `API-1.2`."""
    lowered = [name.lower() for name in names]
    # A key that is only a number would match any `fix-12`.
    keys = [re.sub(r"[!-/:-@[-`{-~]", r"\\\g<0>", n) for n in lowered if re.search(r"[^\W\d]", n)]
    whole_word = rf"(^|[^\pL\pN])({'|'.join(keys)})($|[^\pL\pN.]|\.($|\PN))"
    return {"names": lowered, "pattern": whole_word if keys else r"\A\z"}
