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
    if not (status := session.done_status(task["project_id"])):
        raise conflict("NO_SUCH_STATUS", "The project has no status that is done.")
    return _end_review(session, task, body, {"status": status})


def send_back(session: Session, task: Row, body: Rework) -> Json:
    """Return the task to its assignee or, if it has none, to the ready queue."""
    work = task["assignee_id"] and session.work_status(task["project_id"])
    if not (status := work or session.first_to_do_status(task["project_id"])):
        raise conflict("NO_SUCH_STATUS", "The project has no status to send the task back to.")
    session.emit(SENT_BACK, task, task["id"])
    # A linked pull request would keep the task in review. The verdict keeps the link.
    values = {"status": status, "pr_link": None, "claim_key": SENT_BACK}
    return _end_review(session, task, body, values)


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
