"""A task's history, in words."""

from pipelines.answers.widgets import Card, Cell, Rows, Table
from pipelines.board.callers import GITHUB, LEASE
from pipelines.core.json import Json
from pipelines.core.wording import format_time, join_present

STEPS_UNFOLDED = 20
_STEPS = {
    "task.created": "Created",
    "task.claimed": "Claimed for {assigneeName}",
    "blocker.added": "Added the blocker {blockerName}",
    "blocker.removed": "Removed the blocker {blockerName}",
    "decision.raised": "Asked",
    "decision.answered": "Answered",
    "decision.cancelled": "Cancelled the question",
    "review.approved": "Approved",
    "review.sent_back": "Sent back",
    "PR_OPENED": "A pull request was opened",
    "PR_MERGED": "A pull request was merged",
    "PR_REVERTED": "A revert was merged",
}
_ACTORS = {GITHUB.user_id: "from GitHub", LEASE.user_id: "its lease ran out"}
_FIELDS = {"epicId": "epic", "dueAt": "due time", "prLink": "pull request"}


def history_card(steps: list[Json], zone: str) -> Card:
    rows: Rows = [
        [Cell(_describe(step), note=_describe_actor(step)), format_time(step["at"], zone)]
        for step in steps
    ]
    table = Table(["What", "When"], rows, fold_after=STEPS_UNFOLDED, stacks=True)
    return Card("history", "History", "", [table], is_wide=True)


def _describe(step: Json) -> str:
    if step["type"] == "task.changed":
        fields = [_FIELDS.get(field, field) for field in step["fields"] if field != "assigneeId"]
        assigned = "assigneeId" in step["fields"] and (step["assigneeName"] or "nobody")
        changed = f"Changed: {', '.join(fields)}" if fields else None
        return join_present(". ", f"Assigned to {assigned}" if assigned else None, changed)
    if step["type"] == "task.claimed" and step["assigneeName"] == step["byName"]:
        return "Claimed"
    wording = _STEPS.get(step["type"], "{fromStatus} → {toStatus}")
    return join_present(": ", wording.format_map(step), step.get("text"))


def _describe_actor(step: Json) -> str | None:
    """Say who made the change. An imported event records only the task's assignee."""
    if step["by"]:
        return _ACTORS.get(step["by"], f"by {step['byName']}")
    return f"while assigned to {step['assigneeName']}" if step.get("assigneeName") else None
