"""Gates: the rules on when an agent may start or complete a task. People are exempt."""

from pipelines.board.errors import BoardError, conflict
from pipelines.board.readiness import count_agent_wip, is_in_review, open_blockers
from pipelines.board.session import Row, Session


def check_change(session: Session, before: Row, after: Row) -> None:
    """Raise 409 if the change starts or completes a task in a way that agents may not."""
    if after["is_agent_wip"] and not before["is_agent_wip"]:
        check_agent_may_start(session, after)
    if after["is_done"] and not before["is_done"] and session.caller.is_agent:
        _check_completion(session, before)


def check_agent_may_start(session: Session, task: Row) -> None:
    """Raise 409 if the task has an open blocker, or agents are at the project's limit."""
    if blockers := open_blockers(session, task):
        raise not_ready_error(session, blockers)
    if is_at_wip_limit(session, task["project_id"]):
        limit, current = session.flow.agent_wip_limit, count_agent_wip(session, task["project_id"])
        message = (
            f"The project's limit on agent tasks in progress is {limit}, and it has {current}."
        )
        raise conflict("WIP_LIMIT_REACHED", message, limit=limit, current=current)


def _check_completion(session: Session, task: Row) -> None:
    """Raise 409 unless an agent may complete the task. ``task`` is its state before the write."""
    if blockers := open_blockers(session, task):
        raise not_ready_error(session, blockers)
    if task["category"] == "blocked":
        raise not_ready_error(
            session, [], f"An agent cannot complete a task that is {task['status']}."
        )
    if task["category"] == "cancelled":
        raise conflict("TASK_CANCELLED", "An agent cannot complete a task that was cancelled.")
    check_review(task)


def check_review(task: Row) -> None:
    """Raise 409 if the task is or was in review, so an agent gains nothing by moving it out."""
    if is_in_review(task) or task["was_in_review"]:
        raise conflict(
            "REVIEW_REQUIRED",
            "The task has gone to review, so only a person or a merged pull request can complete"
            " it. Leave it in review, or move it there when the work is ready.",
        )


def is_at_wip_limit(session: Session, project_id: str) -> bool:
    limit = session.flow.agent_wip_limit
    return bool(limit) and count_agent_wip(session, project_id) >= limit


def not_ready_error(
    session: Session, blockers: list[Row], message: str | None = None
) -> BoardError:
    """Return the TASK_NOT_READY error, naming only the blockers that the caller may see."""
    visible = [b for b in blockers if not b["project_id"] or session.caller.sees(b["project_id"])]
    keys = sorted(blocker["key"] or blocker["id"] for blocker in visible)
    hidden = [f"{len(blockers) - len(visible)} in another project"] * (len(visible) < len(blockers))
    return conflict(
        "TASK_NOT_READY",
        message or f"The task has unfinished blockers: {', '.join(keys + hidden)}.",
        blockingTaskKeys=keys,
        blockingTaskIds=[blocker["id"] for blocker in blockers],
    )
