"""A person's verdict on a task in review: approve it, or send it back with a note."""

from pipelines.board.bodies import Approval, Rework
from pipelines.board.changes import SENT_BACK, change
from pipelines.board.errors import conflict
from pipelines.board.readiness import is_in_review
from pipelines.board.schema import verdicts
from pipelines.board.session import Row, Session
from pipelines.board.tasks import require_version
from pipelines.board.views import task_json
from pipelines.core.json import Json


def approve(session: Session, task: Row, body: Approval) -> Json:
    done = [status for status in session.workflow(task["project_id"]) if status["is_done"]]
    if not done:
        raise conflict("NO_SUCH_STATUS", "The project has no status that is done.")
    status = min(done, key=lambda status: status["category"] != "done")
    return _end_review(session, task, body, {"status": status["name"]})


def send_back(session: Session, task: Row, body: Rework) -> Json:
    """Return the task to its assignee or, if it has none, to the ready queue."""
    project_id = task["project_id"]
    work = next((s["name"] for s in session.workflow(project_id) if s["is_claim_target"]), None)
    status = (task["assignee_id"] and work) or session.first_to_do_status(project_id)
    if not status:
        raise conflict("NO_SUCH_STATUS", "The project has no status to send the task back to.")
    session.emit(SENT_BACK, task, task["id"])
    # A linked pull request would keep the task in review. The verdict keeps the link.
    return _end_review(session, task, body, {"status": status, "pr_link": None})


def _end_review(session: Session, task: Row, body: Approval | Rework, values: Row) -> Json:
    if not is_in_review(task):
        raise conflict("NOT_IN_REVIEW", f"The task is not in review. It is {task['status']}.")
    require_version(task, body.if_version)
    is_approved = isinstance(body, Approval)
    verdict = {"task_id": task["id"], "is_approved": is_approved, "pr_link": task["pr_link"]}
    verdict |= {"note": body.note, "reviewer_id": session.caller.user_id, "at": session.now}
    session.insert(verdicts, verdict)
    session.audit("review.approved" if is_approved else "review.sent_back", task)
    return task_json(session, change(session, task, values))
