"""Task flow in words, the same in the terminal and on the page."""

from collections.abc import Callable

from pipelines.report.figures import Json
from pipelines.report.wording import NO_DATA, duration, label, moment
from pipelines.text import counted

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
PULSE = {
    "ready": "Ready to start",
    "awaitingReview": "Awaiting review",
    "agentTasksInFlight": "Agent tasks in flight",
    "projectsAtCap": "Projects at cap",
}
STATISTICS = {"p50Hours": "Median", "p90Hours": "90th percentile", "averageHours": "Average"}


def hours(value: float | None) -> str:
    if value is None:
        return NO_DATA
    if value < 48:
        return duration(value * 3_600_000)
    days, rest = divmod(round(value), 24)
    return f"{days:,}d {rest}h"


def minutes(value: int) -> str:
    return f"{value}m" if value < 60 else hours(value / 60)


def deadline(task: Json) -> str:
    return (
        f"{minutes(task['overdueMinutes'])} overdue"
        if task["breached"]
        else moment(task["deadline"])
    )


def slots(project: Json) -> str:
    of_limit = (
        f"{project['inProgress']:,} of {project['limit']:,}"
        if project["limit"]
        else f"{project['inProgress']:,}, no limit"
    )
    return f"{of_limit}, at cap" if project["atCap"] else of_limit


def review_wait(task: Json) -> str:
    return minutes(task["reviewWaitMinutes"]) + (
        " since creation" if task["reviewWaitFromCreation"] else ""
    )


def agent_review(reviews: Json) -> str:
    findings = counted(reviews["openFindings"]["total"], "open finding")
    return f"{label(reviews['lastVerdict'])}, {findings}"


def _review(task: Json) -> str:
    found = task["reviews"]
    return review_wait(task) + (
        f"; {counted(found['count'], 'review')}: {agent_review(found)}" if found else ""
    )


# What a queue's table has besides the task itself.
OWN_COLUMN: dict[str, tuple[str, Callable[[Json], str]]] = {
    "ready": ("Status", lambda task: str(task["status"])),
    "blocked": ("Blocked by", lambda task: ", ".join(task["blockedBy"])),
    "review": ("Waiting", _review),
    "decisions": (
        "Waiting",
        lambda t: f"{minutes(t['decisionWaitMinutes'])}: {t['question'] or ''}",
    ),
}
