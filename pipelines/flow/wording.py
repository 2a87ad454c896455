"""Task flow in words, the same in the terminal and on the page."""

import json
from contextlib import suppress

from pipelines.core.json import Json
from pipelines.core.text import counted
from pipelines.core.wording import NO_DATA, duration, label, moment
from pipelines.core.zones import UTC_ZONE

MEANINGS = {
    "ready": "Tasks that an agent can start now.",
    "blocked": "Tasks that would be ready, but for a blocker.",
    "review": "Tasks that wait for a person's review.",
    "decisions": "Questions that wait for a person's answer.",
}
EMPTY = {
    "ready": "Nothing is ready to start.",
    "blocked": "Nothing is blocked.",
    "review": "Nothing is waiting for review.",
    "decisions": "No decision is waiting.",
}
_FILLED_FROM = {"blocked": "links", "decisions": "decisions"}
PULSE = {
    "ready": "Ready to start",
    "awaitingReview": "Awaiting review",
    "agentTasksInFlight": "Agent tasks in flight",
    "projectsAtCap": "Projects at cap",
}
STATISTICS = {"p50Hours": "Median", "p90Hours": "90th percentile", "averageHours": "Average"}
SINCE_CREATION = "since creation"


def hours(value: float | None) -> str:
    if value is None:
        return NO_DATA
    if value < 1:
        return f"{round(value * 60)}m"
    if value < 48:
        return duration(value * 3_600_000)
    days, rest = divmod(round(value), 24)
    return f"{days:,}d {rest}h"


def minutes(value: int) -> str:
    return hours(value / 60)


def task_name(task: Json) -> str:
    return str(task["key"] or task["id"])


def priority(task: Json) -> str:
    return str(task["priority"]).title()


def deadline(task: Json, zone: str = UTC_ZONE) -> str:
    if task["breached"]:
        return f"{minutes(task['overdueMinutes'])} overdue"
    return moment(task["deadline"], zone)


def blockers(task: Json) -> str:
    return ", ".join(task["blockerNames"])


def blockers_with_statuses(task: Json) -> str:
    pairs = zip(task["blockerNames"], task["blockerStatuses"], strict=True)
    return ", ".join(f"{name} ({status})" for name, status in pairs)


def empty(queue: str, unlisted: Json) -> str:
    """Claims no more than the queue can tell."""
    sentences = [EMPTY[queue]]
    if queue == "blocked" and (elsewhere := blocked_elsewhere(unlisted)):
        sentences = ["No unassigned task to do waits for a blocker.", elsewhere]
    if queue in _FILLED_FROM and _FILLED_FROM[queue] not in unlisted["exported"]:
        sentences.append(f"There is no export of {_FILLED_FROM[queue]}.")
    return " ".join(sentences)


def blocked_elsewhere(unlisted: Json) -> str:
    kinds = {
        "inBlockedStatus": "in a Blocked status",
        "takenWithBlocker": "assigned or started with an unfinished blocker",
    }
    counts = [f"{counted(unlisted[k], 'task')} {kind}" for k, kind in kinds.items() if unlisted[k]]
    return f"Not in this queue: {', and '.join(counts)}." if counts else ""


def review_wait(task: Json) -> str:
    wait = minutes(task["reviewWaitMinutes"])
    return f"{wait} {SINCE_CREATION}" if task["reviewWaitFromCreation"] else wait


def decision_wait(task: Json) -> str:
    return minutes(task["decisionWaitMinutes"])


def options(task: Json) -> str:
    """A JSON list is spelled out; any other text stays as the tracker wrote it."""
    text = task["options"] or ""
    with suppress(ValueError, RecursionError):
        listed = json.loads(text)
        if isinstance(listed, list) and all(isinstance(option, str) for option in listed):
            return " · ".join(listed)
    return text


def agent_review(reviews: Json) -> str:
    findings = counted(reviews["openFindings"]["total"], "open finding")
    return f"{label(reviews['lastVerdict'])}, {findings}"


def slots(project: Json) -> str:
    if not project["limit"]:
        return f"{project['inProgress']:,}, no limit"
    in_use = f"{project['inProgress']:,} of {project['limit']:,}"
    return f"{in_use}, at cap" if project["atCap"] else in_use


def unmeasured(flow: Json) -> str:
    return f"Left out: {counted(flow['unmeasuredCompletions'], 'completion')} with no known start."


def refused(export: Json) -> str:
    return f"{export['file']} was refused, so its last good export stands:"


def quarantined(rows: int) -> tuple[str, str]:
    """What is wrong, and what to do."""
    return (
        f"{counted(rows, 'row')} of the tracker in quarantine.",
        "See why with `closeout export quarantine`.",
    )


def input_faults(faults: Json) -> list[tuple[str, str]]:
    """Each as a headline, and its reason or remedy."""
    told = [(refused(export), export["refusal"]) for export in faults["refusedExports"]]
    if faults["tasksExportMissing"]:
        told.append(("tracker/ has no export of the tasks.", "The last one, if any, stands."))
    if faults["quarantined"]:
        told.append(quarantined(faults["quarantined"]))
    return told


def findings(warning: Json) -> str:
    unnamed = warning["found"] - len(warning["findings"])
    return "; ".join(warning["findings"]) + (f"; and {unnamed:,} more" if unnamed else "")
