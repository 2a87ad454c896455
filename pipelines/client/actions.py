"""Describes the GitHub Actions job in which a push runs."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pipelines.core.times import to_ms, utc_now
from pipelines.producers.adapter import attempt_id
from pipelines.producers.facts import Close, Outcome
from pipelines.producers.github import PRODUCER

OUTCOMES: dict[str, Outcome] = {
    "success": "success",
    "failure": "failure",
    "cancelled": "cancellation",
    "timed_out": "timeout",
}


class Job(NamedTuple):
    attempt_id: str
    attempt: int
    workflow: str | None
    repository: str | None
    branch: str | None
    pull_request: int | None
    head_revision: str | None

    def close(self, status: str) -> Close:
        """Return the attempt's own close. It is not final, so GitHub's record of it wins."""
        run = Close(PRODUCER, self.attempt_id, outcome=OUTCOMES[status])
        run.seen_at, run.default_agent = to_ms(utc_now()), self.workflow
        return run


def current_job() -> Job | None:
    """Return the job that the environment describes, or None outside GitHub Actions."""
    variable = os.environ.get
    if variable("GITHUB_ACTIONS") != "true" or not (run_id := variable("GITHUB_RUN_ID")):
        return None
    attempt = _number(variable("GITHUB_RUN_ATTEMPT")) or 1
    merge_ref = re.match(r"refs/pull/([0-9]+)/", variable("GITHUB_REF", ""))
    number, head = merge_ref and merge_ref[1], {}
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        # A comment on a pull request comes as an event of an issue.
        is_comment = "pull_request" in event.get("issue", {})
        pull = event["issue" if is_comment else "pull_request"]
        number, head = pull["number"], dict(pull.get("head", {}))
    # For a comment, the ref is the default branch and not the pull request's.
    is_on_branch = not number and variable("GITHUB_REF_TYPE") != "tag"
    ref = variable("GITHUB_REF_NAME") if is_on_branch else head.get("ref")
    return Job(
        attempt_id(PRODUCER, run_id, attempt),
        attempt,
        variable("GITHUB_WORKFLOW", "")[:100] or None,
        variable("GITHUB_REPOSITORY") or None,
        variable("GITHUB_HEAD_REF") or ref,
        _number(number),
        head.get("sha"),
    )


def _number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch(r"[1-9][0-9]{0,9}", str(value)) else None
