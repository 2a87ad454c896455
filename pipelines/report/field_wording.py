"""A run's or a review's row as people read it, on its page and in `closeout explain`."""

import re
from collections.abc import Mapping
from typing import Any

from pipelines.core.wording import dollars, duration, label, moment, number

_TITLES = {
    "wallMs": "Duration",
    "gettingReadyMs": "Time to ready",
    "toolsMs": "Time in tools",
    "thinkingMs": "Time in the model",
    "notRecordedMs": "Time not recorded",
    "notLoadedMs": "Time not loaded",
    "costUsd": "Cost",
    "weight": "Runs it stands for",
    "taskKey": "Task",
    "pullRequestNumber": "Pull request",
    "headRevision": "Commit",
    "isTimeEstimated": "Time is estimated",
    "hasCost": "Has a cost",
}
_WORDS = ("state", "outcome", "errorType", "workspace", "setupReason", "verdict")
_REPEATED = ("runId", "finishedOn")  # The heading has the id, and the day is only that of UTC.


def described(row: Mapping[str, Any] | None, zone: str) -> list[tuple[str, str]]:
    """The title and the text of each recorded field."""
    return [
        (_title(key), _text(key, value, zone))
        for key, value in (row or {}).items()
        if value is not None and key not in _REPEATED
    ]


def _title(key: str) -> str:
    words = re.sub(r"(?=[A-Z])", " ", re.sub(r"(Ms|At|Usd)$", "", key))
    return _TITLES.get(key, words.capitalize())


def _text(key: str, value: Any, zone: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if key.endswith("At"):
        return moment(value, zone)
    for ending, show in (("Ms", duration), ("Usd", dollars), ("Tokens", number)):
        if key.endswith(ending):
            return show(value)
    return label(value) if key in _WORDS else str(value)
