"""Every call of the board. The HTTP routes, the commands and the MCP tools are made from these.

Commands import this module at start-up, so it names each handler and does not import it.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from pipelines.board import bodies
from pipelines.core.text import encodable


class CallExposure(NamedTuple):
    """The name and the help text of a call, as a command or as a tool."""

    name: str
    description: str


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    handler: str  # A function of this package, as module:name.
    role: str  # The lowest role that may make the call.
    what: str  # The action, as it follows "To" in a permission error.
    body: type[bodies.Body] | None = None
    command: CallExposure | None = None
    tool: CallExposure | None = None

    @property
    def path_names(self) -> list[str]:
        return re.findall(r"\{(\w+)", self.path)

    @property
    def subject(self) -> str | None:
        """The path parameter that a command or tool asks for. A task needs no project."""
        return next((name for name in ("task", "project") if name in self.path_names), None)

    def address(self, **names: str) -> str:
        """Return the call's URL path with these path parameters filled in."""
        quoted = {name: quote(encodable(value), safe="") for name, value in names.items()}
        return self.path.replace(":path", "").format_map(quoted)


_PROJECT = "/api/projects/{project:path}"  # An imported project's id can hold a slash.
_TASKS = f"{_PROJECT}/tasks"
_TASK = f"{_TASKS}/{{task}}"
_BLOCKER, _DECISION = f"{_TASK}/blockers/{{blocker}}", f"{_TASK}/decision-request"

LIST_EVENTS = Call(
    "GET", "/api/events", "history:list_events", "reader", "follow events", bodies.EventQuery
)
LIST_PROJECTS = Call("GET", "/api/projects", "projects:list_projects", "reader", "list projects")
CREATE_PROJECT = Call(
    "POST",
    "/api/projects",
    "projects:create_project",
    "manager",
    "add a project",
    bodies.NewProject,
    command=CallExposure("project", "Add a project."),
)
SET_STATUSES = Call(
    "PUT",
    f"{_PROJECT}/statuses",
    "projects:set_statuses",
    "manager",
    "set statuses",
    bodies.Workflow,
)
CLAIM_NEXT = Call(
    "POST",
    f"{_TASKS}/claim-next-ready",
    "claims:claim_next_ready",
    "member",
    "claim the next task",
    bodies.Claim,
    command=CallExposure("claim", "Claim the project's first ready task."),
    tool=CallExposure(
        "claim_next_ready_task",
        "Claim the project's first ready task, so that nobody else gets it. A task of yours that a"
        " person sent back comes first. Read the description, and the note in review. The data is"
        " null if no task is ready or agents are at the project's work-in-progress limit: try again"
        " later.",
    ),
)
CLAIM_TASK = Call("POST", f"{_TASK}/claim", "claims:claim_task", "member", "claim a task")
CREATE_TASK = Call(
    "POST",
    _TASKS,
    "tasks:create_task",
    "member",
    "add a task",
    bodies.NewTask,
    command=CallExposure("add", "Add a task."),
    tool=CallExposure("create_task", "Add a task to a project."),
)
GET_TASK = Call(
    "GET",
    _TASK,
    "tasks:get_task",
    "reader",
    "read a task",
    bodies.TaskQuery,
    command=CallExposure("show", "Show a task, with its blockers and its decision."),
    tool=CallExposure(
        "get_task",
        "Get a task, its blockers and its latest decision (or the decision in decisionRequestId)."
        " With wait, the call returns once the decision is answered; repeat while it is open."
        " If a person sent the task back from review, review.note says what to change. Call"
        " heartbeat before you resume it.",
    ),
)
FIND_TASK = Call(
    "GET", "/api/tasks/{task:path}", "tasks:get_task", "reader", "find a task", bodies.TaskQuery
)
UPDATE_TASK = Call(
    "PATCH",
    _TASK,
    "tasks:update_task",
    "member",
    "change a task",
    bodies.TaskChange,
    command=CallExposure(
        "update", "Change a task. An empty value, as in --assignee '', clears that field."
    ),
    tool=CallExposure(
        "update_task",
        "Change a task of yours; null clears a field. Finish it by setting a review status, or a"
        " done status if it needs no review. Once in review, only a person or a merge completes"
        " it. An unknown status returns an error that lists the valid statuses.",
    ),
)
DELETE_TASK = Call("DELETE", _TASK, "tasks:delete_task", "member", "delete a task")
HEARTBEAT = Call(
    "POST",
    f"{_TASK}/heartbeat",
    "claims:heartbeat",
    "member",
    "renew a lease",
    bodies.Heartbeat,
    command=CallExposure("heartbeat", "Renew the lease on a task."),
    tool=CallExposure(
        "heartbeat",
        "Renew your lease on a task. If refused, the task is no longer yours: stop work.",
    ),
)
ADD_BLOCKER = Call("PUT", _BLOCKER, "blockers:add_blocker", "manager", "add a blocker")
REMOVE_BLOCKER = Call("DELETE", _BLOCKER, "blockers:remove_blocker", "manager", "remove a blocker")
ASK = Call(
    "POST",
    _DECISION,
    "decisions:raise_decision",
    "member",
    "ask a question",
    bodies.Question,
    command=CallExposure("ask", "Ask a person a question about your task."),
    tool=CallExposure(
        "mark_awaiting_decision",
        "Ask a person a question about your task in progress. Then read the answer with get_task,"
        " passing this result's id as decisionRequestId.",
    ),
)
ANSWER = Call(
    "PATCH",
    _DECISION,
    "decisions:answer_decision",
    "manager",
    "answer a question",
    bodies.Answer,
    command=CallExposure("answer", "Answer a task's open question."),
)
CANCEL = Call("DELETE", _DECISION, "decisions:cancel_decision", "member", "cancel a question")
APPROVE = Call(
    "POST",
    f"{_TASK}/approve",
    "verdicts:approve",
    "manager",
    "approve a task",
    bodies.Approval,
    command=CallExposure("approve", "Complete a task that is in review."),
)
SEND_BACK = Call(
    "POST",
    f"{_TASK}/send-back",
    "verdicts:send_back",
    "manager",
    "send a task back",
    bodies.Rework,
    command=CallExposure("send-back", "Send a task in review back, with a note."),
)

CALLS = [call for call in globals().values() if isinstance(call, Call)]
