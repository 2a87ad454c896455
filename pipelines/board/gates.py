"""The gates. They apply only to agents, and check the state that a write would leave."""

from pipelines.board.errors import BoardError, conflict
from pipelines.board.readiness import count_in_flight, is_in_review, open_blockers
from pipelines.board.session import Row, Session


def check_change(session: Session, before: Row, after: Row) -> None:
    if after["is_agent_wip"] and not before["is_agent_wip"]:
        check_agent_may_start(session, after)
    if after["is_done"] and not before["is_done"] and session.caller.is_agent:
        _check_completion(session, before)


def check_agent_may_start(session: Session, task: Row) -> None:
    """Check that a task may become an agent's work in progress."""
    if blockers := open_blockers(session, task):
        raise not_ready_error(session, blockers)
    if is_full(session, task["project_id"]):
        limit, current = session.flow.agent_wip_limit, count_in_flight(session, task["project_id"])
        message = f"Agents have {current} in progress in this project, and its limit is {limit}."
        raise conflict("WIP_LIMIT_REACHED", message, limit=limit, current=current)


def _check_completion(session: Session, task: Row) -> None:
    """Before an agent makes a task done. ``task`` is as it was before the write."""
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
    """Taking the task out of review first, or clearing its link, gets an agent no further."""
    if is_in_review(task) or task["was_in_review"]:
        raise conflict(
            "REVIEW_REQUIRED",
            "The task has gone to review, so only a person or a merged pull request can complete"
            " it. Leave it in review, or move it there when the work is ready.",
        )


def is_full(session: Session, project_id: str) -> bool:
    limit = session.flow.agent_wip_limit
    return bool(limit) and count_in_flight(session, project_id) >= limit


def not_ready_error(
    session: Session, blockers: list[Row], message: str | None = None
) -> BoardError:
    seen = [one for one in blockers if session.caller.sees(one["project_id"])]
    keys = sorted(one["key"] or one["id"] for one in seen)
    hidden = [f"{len(blockers) - len(seen)} in another project"] * (len(seen) < len(blockers))
    return conflict(
        "TASK_NOT_READY",
        message or f"The task has unfinished blockers: {', '.join(keys + hidden)}.",
        blockingTaskKeys=keys,
        blockingTaskIds=[one["id"] for one in blockers],
    )
