"""The two gates. They hold for agents alone, and judge the state that a write would leave."""

from pipelines.board.errors import BoardError, conflict
from pipelines.board.readiness import in_flight, open_blockers
from pipelines.board.session import Row, Session


def admit(session: Session, task: Row) -> None:
    """Before a task that was not an agent's work in progress becomes that."""
    if blockers := open_blockers(session, task):
        raise not_ready(session, blockers)
    if is_full(session, task["project_id"]):
        limit, current = session.flow.agent_wip_limit, in_flight(session, task["project_id"])
        message = f"Agents have {current} in progress in this project, and its limit is {limit}."
        raise conflict("WIP_LIMIT_REACHED", message, limit=limit, current=current)


def is_full(session: Session, project_id: str) -> bool:
    limit = session.flow.agent_wip_limit
    return bool(limit) and in_flight(session, project_id) >= limit


def not_ready(session: Session, blockers: list[Row]) -> BoardError:
    seen = [one for one in blockers if session.caller.sees(one["project_id"])]
    keys = sorted(one["key"] or one["id"] for one in seen)
    hidden = [f"{len(blockers) - len(seen)} in another project"] * (len(seen) < len(blockers))
    return conflict(
        "TASK_NOT_READY",
        f"The task cannot be in progress with unfinished blockers: {', '.join(keys + hidden)}.",
        blockingTaskKeys=keys,
        blockingTaskIds=[one["id"] for one in blockers],
    )
