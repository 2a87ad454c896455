"""Every call of the board, once: the routes, the MCP tools and the commands are made from these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pipelines.board import blockers, bodies, claims, decisions, history, projects, tasks
from pipelines.board.session import Row, Session
from pipelines.core.text import encodable


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    run: Callable[..., Any]
    role: str  # The least.
    what: str  # It reads after "To".
    body: type[bodies.Body] | None = None

    def address(self, **names: str) -> str:
        quoted = {name: quote(encodable(value), safe="") for name, value in names.items()}
        return self.path.replace(":path", "").format_map(quoted)

    def subjects(self, session: Session, names: dict[str, str]) -> dict[str, Row]:
        """What the path names, as far as the caller may see it."""
        project = session.project(names["project"]) if "project" in names else None
        if "task" not in names:
            return {"project": project} if project else {}
        found = {"task": session.task(names["task"], project["id"] if project else None)}
        return found | ({"blocker": session.task(names["blocker"])} if "blocker" in names else {})


_PROJECT = "/api/projects/{project:path}"  # An imported project's id can hold a slash.
_TASKS = f"{_PROJECT}/tasks"
_TASK = f"{_TASKS}/{{task}}"
_BLOCKER, _DECISION = f"{_TASK}/blockers/{{blocker}}", f"{_TASK}/decision-request"

LIST_EVENTS = Call(
    "GET", "/api/events", history.list_events, "reader", "follow events", bodies.EventQuery
)
LIST_PROJECTS = Call("GET", "/api/projects", projects.list_projects, "reader", "list projects")
CREATE_PROJECT = Call(
    "POST", "/api/projects", projects.create_project, "manager", "add a project", bodies.NewProject
)
SET_STATUSES = Call(
    "PUT", f"{_PROJECT}/statuses", projects.set_statuses, "manager", "set statuses", bodies.Workflow
)
CREATE_TASK = Call("POST", _TASKS, tasks.create_task, "member", "add a task", bodies.NewTask)
GET_TASK = Call("GET", _TASK, tasks.get_task, "reader", "read a task", bodies.TaskQuery)
FIND_TASK = Call(
    "GET", "/api/tasks/{task:path}", tasks.get_task, "reader", "find a task", bodies.TaskQuery
)
UPDATE_TASK = Call("PATCH", _TASK, tasks.update_task, "member", "change a task", bodies.TaskChange)
DELETE_TASK = Call("DELETE", _TASK, tasks.delete_task, "member", "delete a task")
ADD_BLOCKER = Call("PUT", _BLOCKER, blockers.add_blocker, "manager", "add a blocker")
REMOVE_BLOCKER = Call("DELETE", _BLOCKER, blockers.remove_blocker, "manager", "remove a blocker")
CLAIM_NEXT = Call(
    "POST",
    f"{_TASKS}/claim-next-ready",
    claims.claim_next_ready,
    "member",
    "claim the next task",
    bodies.Claim,
)
CLAIM_TASK = Call("POST", f"{_TASK}/claim", claims.claim_task, "member", "claim a task")
HEARTBEAT = Call(
    "POST", f"{_TASK}/heartbeat", claims.heartbeat, "member", "renew a lease", bodies.Heartbeat
)
ASK = Call("POST", _DECISION, decisions.raise_decision, "member", "ask a question", bodies.Question)
ANSWER = Call(
    "PATCH", _DECISION, decisions.answer_decision, "manager", "answer a question", bodies.Answer
)
CANCEL = Call("DELETE", _DECISION, decisions.cancel_decision, "member", "cancel a question")

CALLS = [call for call in globals().values() if isinstance(call, Call)]
