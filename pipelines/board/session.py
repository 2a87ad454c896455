"""One transaction on the board: who acts, when, and how things are found and recorded."""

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
from pipelines.core.text import printable, tidy_id

Row = dict[str, Any]


def new_id() -> str:
    return str(uuid.uuid4())


def clean_name(typed: str) -> str:
    """A name from a URL or a command, without NULs, which PostgreSQL refuses even in a query."""
    return tidy_id(typed).replace("\0", "\N{REPLACEMENT CHARACTER}")


def quote_input(typed: str) -> str:
    return f"'{printable(typed[:60])}'"


def agent_class_of_email(email: str, flow: Flow) -> str:
    """The agent class in an e-mail address. Empty for a person."""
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
        chosen = self.caller.projects
        return sa.true() if chosen is None else project_id.in_(sorted(chosen))

    def project(self, typed: str) -> Row:
        """By its id, in any letter case."""
        name = clean_name(typed)
        found = self.rows(_PROJECTS, id=name, lower=name.lower())
        if found := [project for project in found if self.caller.sees(project["id"])]:
            return min(found, key=lambda project: project["id"] != name)
        self.caller.require_project(name)
        some = sa.select(projects.c.id).where(self.in_view(projects.c.id)).order_by(projects.c.id)
        there = ", ".join(self.connection.scalars(some.limit(10))) or "none"
        raise not_found(f"No project has the id {quote_input(typed)}. There are: {there}.")

    def task(self, typed: str, project_id: str | None = None) -> Row:
        """By its id, else by its key in any letter case. A hidden task is simply not found."""
        name = clean_name(typed)
        found = self.rows(_TASKS, name=name, lower=name.lower())
        found = [task for task in found if project_id in (None, task["project_id"])]
        found = [task for task in found if self.caller.sees(task["project_id"])]
        found = [task for task in found if task["id"] == name] or found
        if not found:
            place = f" in {quote_input(project_id)}" if project_id else ""
            raise not_found(f"No task{place} has the id or key {quote_input(name)}.")
        if len(found) > 1:
            ids = sorted(task["id"] for task in found)
            raise conflict(
                "AMBIGUOUS_KEY", f"{quote_input(name)} names several tasks.", taskIds=ids
            )
        return found[0]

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
        raise bad_input("status", f"is none of {', '.join(one['name'] for one in workflow)}")

    def first_to_do_status(self, project_id: str) -> str | None:
        open_statuses = (status for status in self.workflow(project_id) if not status["is_done"])
        return next((s["name"] for s in open_statuses if s["category"] == "todo"), None)

    def user(self, user_id: str | None) -> Row | None:
        if user_id and user_id not in self._users:
            self._users[user_id] = self.first(_USER, id=user_id)
        return self._users[user_id] if user_id else None

    def user_with_email(self, email: str) -> Row | None:
        return self.first(_USER_BY_EMAIL, email=email.lower())

    def user_named(self, typed: str, field: str) -> str:
        if found := self.user(typed) or self.user_with_email(typed):
            return str(found["id"])
        raise bad_input(field, "names no user. `closeout board token create` makes one")

    def name_of(self, user_id: str | None) -> str | None:
        return (user["name"] or user["id"]) if (user := self.user(user_id)) else None

    def agent_class(self, user_id: str | None) -> str:
        """The same rule as in the `assignees` model."""
        if not (user := self.user(user_id)):
            return "unassigned"
        own = agent_class_of_email(user["email"] or "", self.flow)
        return f"agent+{own}" if own in ("human", "unassigned") else own or "human"

    def is_agent(self, user_id: str | None) -> bool:
        return self.agent_class(user_id) not in ("human", "unassigned")

    def audit(self, action: str, about: Row | None = None, /, **details: object) -> None:
        """``about`` is a task. The details are ids and names of fields, never anyone's text."""
        entry: Json = {"at": self.now, "user_id": self.caller.user_id, "action": action}
        entry["project_id"] = about["project_id"] if about else details.pop("project_id", None)
        self.insert(audit, entry | {"task_id": about and about["id"], "details": details})

    def record(self, kind: str, task: Row, at: datetime, **columns: object) -> None:
        """A flow event, which the charts are drawn from."""
        event = {"id": new_id(), "type": kind, "occurred_at": at, **_about(task), **columns}
        people = {"assignee_id": task["assignee_id"], "actor_id": self.caller.user_id}
        self.insert(flow_events, event | people)

    def emit(self, kind: str, task: Row, subject_id: str) -> None:
        """An event for `/api/events`. ``subject_id`` is the blocker or the decision."""
        event = {"type": kind, "subject_id": subject_id, "at": self.now}
        self.insert(events, event | _about(task))


def _about(task: Row) -> Row:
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
