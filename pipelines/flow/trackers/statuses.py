"""Decide each status's category, from its name and from what the export says about it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from pipelines.core.json import Json
from pipelines.flow.status_names import status_meanings
from pipelines.flow.trackers.issue import Issue

FINISHED = ("done", "cancelled")
_CONTAINERS = ("epic", "initiative")  # Their work is in their children, so agents get those.
# Trackers have no category for either of these, and file them under Done and To Do.
_NOT_DONE = re.compile(
    r"\b(not|won.?t|can.?t|cannot|cancell?ed|duplicated?|incomplete|later|out of scope|works"
    r"|timed out|stale|superseded|withdrawn|discarded|dropped|rejected|declined)\b",
    re.IGNORECASE,
)
_NOT_READY = re.compile(r"\b(blocked|a?waiting|hold|pending|needs|triage|not)\b", re.IGNORECASE)


def settle_statuses(issues: Sequence[Issue]) -> dict[str, Json]:
    """Set each issue's ``status`` and ``category``. Returns the meanings of the known names."""
    names = {name for issue in issues for name in (issue.status, issue.category, issue.resolution)}
    spellings = {name.lower(): {"name": name} for name in sorted(names)}
    known = {m["name"].lower(): m for m in status_meanings(spellings.values()) if m["is_known"]}

    def named(name: str) -> str:
        return str(known.get(name.lower(), {}).get("category", ""))

    votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for issue in issues:
        stated, by_name = named(issue.category), named(issue.status)
        # A reopened issue can keep its resolution, so that decides only for an unknown name.
        if not (stated or by_name) and (issue.resolution or "finished" in issue.dates):
            stated = "done"
        category = _category(issue.status, by_name, stated)
        if category == "done" and _is_not_done(issue.resolution, named(issue.resolution)):
            issue.status, category = issue.resolution, "cancelled"
        elif issue.is_archived and category not in FINISHED:
            issue.status, category = "Archived", "cancelled"
        elif category == "todo" and issue.type.lower() in _CONTAINERS:
            issue.status, category = "Epic", "blocked"
        votes[issue.project, issue.status.lower()][category] += 1
    for issue in issues:
        issue.category = votes[issue.project, issue.status.lower()].most_common(1)[0][0]
    return known


def _category(name: str, by_name: str, stated: str) -> str:
    """Combine the two readings, so that a task is to do or done only if neither rules that out."""
    if by_name == "cancelled" or (stated == "done" and _is_not_done(name, by_name)):
        return "cancelled"
    if stated not in FINISHED and by_name in ("blocked", "in_progress"):
        return by_name
    if stated == "todo" and by_name != "todo" and (by_name or _NOT_READY.search(name)):
        return by_name or "blocked"
    return stated or by_name


def _is_not_done(name: str, by_name: str) -> bool:
    return by_name in ("cancelled", "blocked") or bool(_NOT_DONE.search(name))
