"""Pulls a repository's issues into `tracker/`, in the shape that `gh issue list --json` writes."""

from collections.abc import Iterator
from datetime import timedelta
from typing import TypeVar
from urllib.parse import quote, urlencode

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.json import Json
from pipelines.core.settings import GitHub
from pipelines.core.times import iso
from pipelines.forgetting.lines import lines_without_people
from pipelines.forgetting.people import read_forgotten
from pipelines.sources.client import Client, NotFoundAtServiceError
from pipelines.sources.pull_files import PullFiles
from pipelines.warehouse.atomic_files import atomic_write

CLOSED_HISTORY = timedelta(days=90)
PAGE_SIZE = 100
MAX_PAGES = 1_000
_COLLABORATORS = ("OWNER", "MEMBER", "COLLABORATOR")
T = TypeVar("T")


class Named(msgspec.Struct):
    """A user, who has a login, or a label, which has a name."""

    login: str = ""
    name: str | None = None


class Dependencies(msgspec.Struct):
    blocked_by: int = 0  # Only the open blockers.
    total_blocked_by: int = 0


class Issue(msgspec.Struct):
    number: int
    html_url: str
    title: str
    state: str
    created_at: str
    updated_at: str | None = None
    closed_at: str | None = None
    state_reason: str | None = None
    author_association: str = "NONE"
    assignees: list[Named] | None = None
    labels: list[Named] = []
    pull_request: Json | None = None
    issue_dependencies_summary: Dependencies | None = None  # Older servers have no blockers.


class Event(msgspec.Struct):
    event: str
    actor: Named | None = None
    label: Named = msgspec.field(default_factory=Named)


class Permission(msgspec.Struct):
    permission: str
    role_name: str = ""


def page_queries(**query: str) -> Iterator[Json]:
    """Yield the query parameters of each page in turn, up to MAX_PAGES."""
    yield from ({**query, "per_page": PAGE_SIZE, "page": n} for n in range(1, MAX_PAGES + 1))
    raise CloseoutError(f"GitHub returned over {MAX_PAGES:,} pages of one list.")


def remove_stale_issues(github: GitHub, files: PullFiles) -> None:
    """Delete the pulled issues of repositories that the settings no longer ask for."""
    wanted = map(files.folder.pulled_issues, github.repositories if github.issues else ())
    for path in {*files.folder.all_pulled_issues()} - {*wanted}:
        path.unlink()


class IssuePull:
    def __init__(self, client: Client, github: GitHub, repository: str) -> None:
        self._client, self._repository = client, repository
        self._ready_labels = {label.strip().lower() for label in github.ready_labels}
        self._collaborators: dict[str, bool] = {}

    def write(self, files: PullFiles) -> None:
        """Replace the repository's file, once all of its issues have been read."""
        # Every open issue is listed each time, since a new blocker need not update an issue.
        order = {"sort": "created", "direction": "asc"}
        since = iso((files.at - CLOSED_HISTORY).replace(microsecond=0))
        listed = [
            *self._list("issues", Issue, state="open", **order),
            *self._list("issues", Issue, state="closed", since=str(since), **order),
        ]
        issues = {issue.number: issue for issue in listed if issue.pull_request is None}
        rows = [self._row(issues[number]) for number in sorted(issues)]
        lines = msgspec.json.Encoder().encode_lines(rows) or b"[]\n"
        lines = lines_without_people(lines, read_forgotten(files.folder))
        path = files.folder.pulled_issues(self._repository)
        if not path.exists() or path.read_bytes() != lines:  # A write would start a refresh.
            path.parent.mkdir(exist_ok=True)
            with atomic_write(path) as draft:
                draft.write_bytes(lines)
            files.events += len(rows)

    def _row(self, issue: Issue) -> Json:
        is_open = issue.state == "open"
        labels = [label.name for label in issue.labels if label.name]
        return _reference(issue) | {
            "title": issue.title,
            "assignee": next((user.login for user in issue.assignees or ()), None),
            "labels": labels,
            "createdAt": issue.created_at,
            "updatedAt": issue.updated_at,
            "closedAt": issue.closed_at,
            "blockedBy": self._blockers(issue) if is_open else [],
            "needsTriage": is_open and not self._is_accepted(issue, labels),
        }

    def _blockers(self, issue: Issue) -> Json:
        counts = issue.issue_dependencies_summary or Dependencies()
        path = f"issues/{issue.number}/dependencies/blocked_by"
        blockers = (
            [*self._list(path, Issue)] if counts.blocked_by or counts.total_blocked_by else []
        )
        # The token may not see a blocker in another repository.
        hidden = max(counts.blocked_by - sum(blocker.state == "open" for blocker in blockers), 0)
        return {"nodes": list(map(_reference, blockers)), "totalCount": len(blockers) + hidden}

    def _is_accepted(self, issue: Issue, labels: list[str]) -> bool:
        """Whether a collaborator wrote the issue, or gave it a ready label that it still has."""
        if issue.author_association in _COLLABORATORS:
            return True
        if not (ready := self._ready_labels.intersection(map(str.lower, labels))):
            return False
        accepted: set[str] = set()
        for event in self._list(f"issues/{issue.number}/events", Event):
            label = (event.label.name or "").lower()
            # An issue template applies labels in the author's name, and so can a bot in its own.
            if event.event == "labeled" and label in ready and self._is_collaborator(event.actor):
                accepted.add(label)
            elif event.event == "unlabeled":
                accepted.discard(label)
            elif event.event == "renamed" and accepted and not self._is_collaborator(event.actor):
                accepted.clear()  # The title is what an agent reads, and nobody accepted this one.
        return bool(accepted)

    def _is_collaborator(self, user: Named | None) -> bool:
        if not user or user.login.endswith("[bot]"):
            return False
        if user.login not in self._collaborators:
            path = f"/repos/{self._repository}/collaborators/{quote(user.login, '')}/permission"
            try:
                access = self._client.get(path, Permission)
            except NotFoundAtServiceError:  # The account was deleted.
                access = Permission("none")
            # Everyone has `read` in a public repository, and the triage role counts as `read`.
            may_label = access.permission in ("admin", "write") or access.role_name == "triage"
            self._collaborators[user.login] = may_label
        return self._collaborators[user.login]

    def _list(self, path: str, shape: type[T], **query: str) -> Iterator[T]:
        for page in page_queries(**query):
            address = f"/repos/{self._repository}/{path}?{urlencode(page)}"
            items = self._client.get(address, list[shape])  # type: ignore[valid-type]
            yield from items
            if len(items) < PAGE_SIZE:
                return


def _reference(issue: Issue) -> Json:
    state = {"state": issue.state, "stateReason": issue.state_reason}
    return {"number": issue.number, "url": issue.html_url, **state}
