"""The forms that add and change a task, and how a refused form keeps what was typed."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pipelines.answers.widgets import Banner, Button, Card, Entry, Form, Quote
from pipelines.board.bodies import MAX_DESCRIPTION_LENGTH
from pipelines.board.callers import Caller
from pipelines.core.json import Json
from pipelines.core.wording import format_time
from pipelines.flow.vocabulary import PRIORITIES

_TEXTS = ("title", "description", "answer", "note", "blocker", "blockedBy", "epicId", "prLink")


@dataclass(frozen=True)
class Posted:
    """A form that was posted to a page and not applied, or else the action that was just done."""

    form: Mapping[str, str] = field(default_factory=dict)
    refusal: str | None = None
    done: str | None = None

    def refill(self, form: Form, *actions: str) -> Form:
        """Put what was typed for one of the ``actions`` back. Untouched fields show the present."""
        if self.form.get("do") not in actions:
            return form
        typed = typed_fields(self.form)
        entries = [replace(e, value=typed.get(e.name, e.value)) for e in form.entries]
        return replace(form, entries=entries, is_open=True)

    def banners(self) -> list[Banner]:
        if self.refusal:
            return [Banner("alert", "That was not done.", self.refusal)]
        signed_in = Banner("info", "You are signed in.", "What you typed is below, not sent yet.")
        return [signed_in] if self.form else []

    def unsent(self, forms: Sequence[Form]) -> list[Card]:
        """Quote what was typed, unless one of the page's ``forms`` holds it."""
        return [] if any(form.is_open for form in forms) else unsent_cards(self.form)


def typed_fields(form: Mapping[str, str]) -> dict[str, str]:
    """Return a posted form without the fields that still hold what the page showed."""
    shown = form.get("shown", "").split()
    return {n: v for n, v in form.items() if n != "shown" and _fingerprint(n, v) not in shown}


def unsent_cards(form: Mapping[str, str]) -> list[Card]:
    quotes = [Quote(text) for name, text in typed_fields(form).items() if text and name in _TEXTS]
    return [Card("typed", "What you typed", "It is not sent.", quotes, True)] if quotes else []


def add_form(action: str | None, project: Json, viewer: Caller) -> Form:
    entries = _entries({"priority": "MEDIUM", "status": project["toDo"]}, project, viewer)
    if viewer.has("manager"):
        entries.insert(2, Entry("blockedBy", "Blocked by (keys, with commas between them)", 2000))
    return _tracked(Form(action, [Button("Add the task")], {"do": "add"}, entries), "Add a task")


def edit_form(action: str | None, task: Json, project: Json, viewer: Caller, zone: str) -> Form:
    pull_request = Entry("prLink", "Pull request", 2000, value=task["prLink"] or "")
    due_day = task["dueAt"] and format_time(task["dueAt"], zone)[:10]
    entries = [*_entries(task | {"dueAt": due_day}, project, viewer), pull_request]
    hidden = {"do": "edit", "ifVersion": task["version"]}
    return _tracked(Form(action, [Button("Save")], hidden, entries), "Edit, move or assign")


def _entries(task: Json, project: Json, viewer: Caller) -> list[Entry]:
    people = {"": "Nobody"} | {
        user_id: name
        for user_id, name in project["assignees"].items()
        if viewer.has("manager") or user_id == viewer.user_id
    }
    if assignee := task.get("assigneeId"):
        people.setdefault(assignee, assignee)
    statuses = {status["name"]: status["name"] for status in project["statuses"]}
    entries = [
        Entry("title", "Title", 500, is_required=not task.get("id")),
        Entry("description", "Description", MAX_DESCRIPTION_LENGTH, "lines"),
        Entry("status", "Status", kind="select", options=statuses),
        Entry("assigneeId", "Assignee", kind="select", options=people),
        Entry("priority", "Priority", kind="select", options={p: p.title() for p in PRIORITIES}),
        Entry("dueAt", "Due", kind="date"),
        Entry("epicId", "Epic"),
    ]
    return [replace(entry, value=task.get(entry.name) or "") for entry in entries]


def _tracked(form: Form, summary: str) -> Form:
    """Fold a form away, and record its values, so that only the changed fields are saved."""
    shown = " ".join(_fingerprint(entry.name, entry.value) for entry in form.entries)
    return replace(form, hidden={**form.hidden, "shown": shown}, summary=summary)


def _fingerprint(name: str, value: str) -> str:
    # A browser drops the line breaks of a one-line field, and rewrites those of a text box.
    text = re.sub(r"\r\n?|\n", "\n" if name == "description" else "", value).strip()
    return hashlib.sha256(f"{name}={text}".encode()).hexdigest()[:12]
