"""One transaction on the board, with its caller, its clock, and helpers to read and write rows."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from pipelines.board.callers import Caller
from pipelines.board.errors import bad_input, conflict, not_found
from pipelines.board.schema import audit, events, flow_events, projects, statuses, tasks, users
from pipelines.core.json import Json
from pipelines.core.settings import Flow
from pipelines.core.text import normalise_id, printable

Row = dict[str, Any]


def new_id() -> str:
    return str(uuid.uuid4())


def clean_name(text: str) -> str:
    """Normalise a name from user input. NULs are replaced, because PostgreSQL rejects them."""
    return normalise_id(text).replace("\0", "\N{REPLACEMENT CHARACTER}")


def quote_input(text: str) -> str:
    return f"'{printable(text[:60])}'"


def agent_class_of_email(email: str, flow: Flow) -> str:
    """Return the class in `agent+CLASS@domain`, or an empty string for a person's address."""
    domain = f"@{flow.agent_domain.lower()}"
    is_agent = email.startswith("agent+") and email.endswith(domain)
    return email.removeprefix("agent+").removesuffix(domain) if is_agent else ""


@dataclass
class Session:
    connection: sa.Connection
    caller: Caller
    now: datetime
    flow: Flow
    is_new: bool = False  # The call created its result, so HTTP answers 201.
    has_question: bool = False
    _workflows: dict[str, list[Row]] = field(default_factory=dict)
    _users: dict[str, Row | None] = field(default_factory=dict)

    def rows(self, query: sa.Executable, **values: object) -> list[Row]:
        return [dict(row) for row in self.connection.execute(query, values).mappings()]

    def first(self, query: sa.Executable, **values: object) -> Row | None:
        return next(iter(self.rows(query, **values)), None)

    def insert(self, table: sa.Table, *rows: Mapping[str, object]) -> None:
        if rows:
            self.connection.execute(table.insert(), rows)

    def find(self, table: sa.Table, **columns: object) -> Row | None:
        return self.first(table.select().filter_by(**columns))

    def update(self, table: sa.Table, values: Row, **columns: object) -> None:
        self.connection.execute(table.update().filter_by(**columns), values)

    def delete(self, table: sa.Table, **columns: object) -> int:
        return self.connection.execute(table.delete().filter_by(**columns)).rowcount

    def in_view(self, project_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
        """SQL condition: the caller may see this project."""
        allowed = self.caller.projects
        return sa.true() if allowed is None else project_id.in_(sorted(allowed))

    def project(self, text: str) -> Row:
        """Return the project with this id in any letter case, or raise 403 or 404."""
        name = clean_name(text)
        matches = self.rows(_PROJECTS, id=name, lower=name.lower())
        if matches := [project for project in matches if self.caller.sees(project["id"])]:
            return min(matches, key=lambda project: project["id"] != name)
        self.caller.require_project(name)
        visible = (
            sa.select(projects.c.id).where(self.in_view(projects.c.id)).order_by(projects.c.id)
        )
        examples = ", ".join(self.connection.scalars(visible.limit(10))) or "none"
        raise not_found(f"No project has the id {quote_input(text)}. There are: {examples}.")

    def task(self, text: str, project_id: str | None = None) -> Row:
        """Return the task with this id, or else this key in any case. A hidden task raises 404."""
        name = clean_name(text)
        matches = self.rows(_TASKS, name=name, lower=name.lower())
        matches = [task for task in matches if project_id in (None, task["project_id"])]
        matches = [task for task in matches if self.caller.sees(task["project_id"])]
        matches = [task for task in matches if task["id"] == name] or matches
        if not matches:
            place = f" in {quote_input(project_id)}" if project_id else ""
            raise not_found(f"No task{place} has the id or key {quote_input(name)}.")
        if len(matches) > 1:
            ids = sorted(task["id"] for task in matches)
            raise conflict(
                "AMBIGUOUS_KEY",
                f"{quote_input(name)} matches more than one task. Use the task's id.",
                taskIds=ids,
            )
        return matches[0]

    def workflow(self, project_id: str) -> list[Row]:
        if project_id not in self._workflows:
            self._workflows[project_id] = self.rows(_STATUSES, id=project_id)
        return self._workflows[project_id]

    def set_workflow(self, project_id: str, workflow: list[Row]) -> None:
        self.delete(statuses, project_id=project_id)
        self._workflows[project_id] = [
            {**status, "project_id": project_id, "sort_order": place}
            for place, status in enumerate(workflow)
        ]
        self.insert(statuses, *self._workflows[project_id])

    def status(self, project_id: str, name: str) -> Row:
        workflow = self.workflow(project_id)
        for status in workflow:
            if status["name"].lower() == name.lower():
                return status
        raise bad_input("status", f"must be one of {', '.join(s['name'] for s in workflow)}")

    def work_status(self, project_id: str) -> str | None:
        return next((s["name"] for s in self.workflow(project_id) if s["is_claim_target"]), None)

    def done_status(self, project_id: str) -> str | None:
        done = (status for status in self.workflow(project_id) if status["is_done"])
        return next((s["name"] for s in sorted(done, key=lambda s: s["category"] != "done")), None)

    def first_to_do_status(self, project_id: str) -> str | None:
        open_statuses = (status for status in self.workflow(project_id) if not status["is_done"])
        return next((s["name"] for s in open_statuses if s["category"] == "todo"), None)

    def user(self, user_id: str | None) -> Row | None:
        if user_id and user_id not in self._users:
            self._users[user_id] = self.first(_USER, id=user_id)
        return self._users[user_id] if user_id else None

    def user_with_email(self, email: str) -> Row | None:
        return self.first(_USER_BY_EMAIL, email=email.lower())

    def user_named(self, text: str, field: str) -> str:
        """Return the id of the user with this id or e-mail, or raise 400 about ``field``."""
        if user := self.user(text) or self.user_with_email(text):
            return str(user["id"])
        raise bad_input(field, "matches no user. Add the user with `closeout token create`")

    def name_of(self, user_id: str | None) -> str | None:
        return (user["name"] or user["id"]) if (user := self.user(user_id)) else None

    def agent_class(self, user_id: str | None) -> str:
        """Return the user's agent class, `human` or `unassigned`, as the `assignees` model does."""
        if not (user := self.user(user_id)):
            return "unassigned"
        name = agent_class_of_email(user["email"] or "", self.flow)
        return f"agent+{name}" if name in ("human", "unassigned") else name or "human"

    def is_agent(self, user_id: str | None) -> bool:
        return self.agent_class(user_id) not in ("human", "unassigned")

    def audit(self, action: str, about: Row | None = None, /, **details: object) -> None:
        """Add an audit entry ``about`` a task. Details are ids and field names, never free text."""
        entry: Json = {"at": self.now, "user_id": self.caller.user_id, "action": action}
        entry["project_id"] = about["project_id"] if about else details.pop("project_id", None)
        self.insert(audit, entry | {"task_id": about and about["id"], "details": details})

    def record(self, kind: str, task: Row, at: datetime, **columns: object) -> None:
        """Add a flow event, such as a status transition. The charts are drawn from these."""
        event = {
            "id": new_id(),
            "type": kind,
            "occurred_at": at,
            **_task_reference(task),
            **columns,
        }
        people = {"assignee_id": task["assignee_id"], "actor_id": self.caller.user_id}
        self.insert(flow_events, event | people)

    def emit(self, kind: str, task: Row, subject_id: str) -> None:
        """Add an event to the `/api/events` feed. ``subject_id`` is the blocker or the decision."""
        event = {"type": kind, "subject_id": subject_id, "at": self.now}
        self.insert(events, event | _task_reference(task))


def _task_reference(task: Row) -> Row:
    return {"task_id": task["id"], "project_id": task["project_id"]}


# Built once, since building a statement takes longer than running it.
_PROJECTS = projects.select().where(
    (projects.c.id == sa.bindparam("id")) | (sa.func.lower(projects.c.id) == sa.bindparam("lower"))
)
_USER = users.select().where(users.c.id == sa.bindparam("id"))
_USER_BY_EMAIL = users.select().where(users.c.email == sa.bindparam("email")).order_by(users.c.id)
_STATUSES = (
    statuses.select()
    .where(statuses.c.project_id == sa.bindparam("id"))
    .order_by(statuses.c.sort_order)
)
_TASKS = tasks.select().where(
    (tasks.c.id == sa.bindparam("name")) | (tasks.c.lower_key == sa.bindparam("lower"))
)
