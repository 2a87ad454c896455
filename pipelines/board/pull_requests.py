"""GitHub's `pull_request` events, applied to the tasks that they name."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Annotated

import msgspec
import sqlalchemy as sa

from pipelines.board.changes import change
from pipelines.board.errors import bad_input
from pipelines.board.readiness import open_blockers
from pipelines.board.schema import flow_events, pull_requests, tasks
from pipelines.board.session import Row, Session, clean_name
from pipelines.core.json import Json
from pipelines.flow.pull_requests import pull_request_name
from pipelines.flow.times import naive_utc

_REVERT = re.compile(r"""\s*revert(\s+["“]|(\([^)]*\))?!?:)""", re.IGNORECASE)
_MAX_KEY_WORDS = 8
_Text = Annotated[str, msgspec.Meta(max_length=2000)]
_Instant = Annotated[datetime, msgspec.Meta(tz=True)]


class _Branch(msgspec.Struct):
    ref: _Text


class _PullRequest(msgspec.Struct):
    id: int
    html_url: _Text
    title: _Text
    state: str
    head: _Branch
    base: _Branch
    created_at: _Instant
    updated_at: _Instant
    merged_at: _Instant | None = None


class _Repository(msgspec.Struct):
    full_name: str
    default_branch: str


class Delivery(msgspec.Struct):
    action: str
    pull_request: _PullRequest
    repository: _Repository


def read_delivery(content: bytes) -> Delivery:
    try:
        return msgspec.json.decode(content, type=Delivery)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise bad_input("body", f"is not a pull_request event: {error}") from None


def ignored_response(reason: str) -> Json:
    return {"tasks": [], "ignored": reason}


def apply_delivery(session: Session, delivery: Delivery, repositories: Collection[str]) -> Json:
    """Apply a webhook event. Returns the keys of the changed tasks, or why it was ignored."""
    pull, is_closed = delivery.pull_request, delivery.action == "closed"
    if delivery.repository.full_name.lower() not in map(str.lower, repositories):
        return ignored_response("The repository is not in [board] repositories.")
    is_opening = delivery.action in ("opened", "reopened", "edited") and pull.state == "open"
    if not (is_closed or is_opening):
        return ignored_response("The event does not open, close or edit an open pull request.")
    last = session.find(pull_requests, id=str(pull.id))
    # GitHub's times are whole seconds, and within one second a close counts as later.
    version = (naive_utc(pull.updated_at), is_closed)
    if last and version < (last["updated_at"], last["is_closed"]):
        return ignored_response("A later event of this pull request has been applied.")
    is_newer = not last or version > (last["updated_at"], last["is_closed"])
    if is_closed and not is_newer:
        return ignored_response("This event was already delivered.")
    session.delete(pull_requests, id=str(pull.id))
    state = {"url": clean_name(pull.html_url), "updated_at": version[0], "is_closed": is_closed}
    session.insert(pull_requests, {"id": str(pull.id), **state})
    named = _named_tasks(session, pull)
    if is_closed:
        changed = [task for task in named if _apply_close(session, task, delivery)]
    else:
        may_link_again = is_newer and delivery.action != "opened"
        changed = [task for task in named if _apply_open(session, task, pull, may_link_again)]
    changed += _unlink_others(session, pull, named if is_opening else [])
    return {"tasks": [task["key"] or task["id"] for task in changed], "ignored": None}


def _named_tasks(session: Session, pull: _PullRequest) -> list[Row]:
    """Find whole task keys in the title or branch: not `API-1` in `API-1.2` or `WEB-API-1`."""
    by_id: dict[str, Row] = {}
    for text in (clean_name(pull.title).lower(), clean_name(pull.head.ref).lower()):
        words = [word.span() for word in re.finditer(r"(?:[^\W_]|(?<=\d)\.(?=\d))+", text)]
        spans = [
            (a, b) for at, (a, _) in enumerate(words) for _, b in words[at : at + _MAX_KEY_WORDS]
        ]
        # A key that is only a number would match any "#12" or "version 12".
        keys = {text[a:b] for a, b in spans if re.search(r"[^\W\d]", text[a:b])}
        candidates = session.rows(tasks.select().where(tasks.c.lower_key.in_(keys)))
        hits = [
            (a, b, task) for a, b in spans for task in candidates if task["lower_key"] == text[a:b]
        ]
        for a, b, task in hits:
            if not any(c <= a and b <= d and (c, d) != (a, b) for c, d, _ in hits):
                by_id[task["id"]] = task
    return list(by_id.values())


def _apply_open(session: Session, task: Row, pull: _PullRequest, may_link_again: bool) -> bool:
    """Link an open pull request to the task. Returns whether the link was set."""
    is_first = _record_once(session, task, pull, "PR_OPENED", pull.created_at)
    # A repeat never replaces a link that someone has set since.
    if is_linked := is_first or (may_link_again and not task["pr_link"]):
        change(session, task, {"pr_link": clean_name(pull.html_url)})
        session.audit("pull_request.opened", task, pullRequestId=pull.id)
    return bool(is_linked)


def _apply_close(session: Session, task: Row, delivery: Delivery) -> bool:
    """Record a merge or revert, and complete the task if allowed. Returns whether it was new."""
    pull = delivery.pull_request
    kind = "PR_REVERTED" if _REVERT.match(pull.title) else "PR_MERGED"
    if not pull.merged_at or not _record_once(session, task, pull, kind, pull.merged_at):
        return False
    link = task["pr_link"]
    if not link or _is_same_pull_request(link, pull.html_url):
        link = _other_link(session, task, pull)
    values: Row = {"pr_link": link}
    if kind == "PR_MERGED" and not task["is_done"]:
        done = session.done_status(task["project_id"])
        if reason := _reason_not_to_complete(session, task | values, delivery, done):
            name = pull_request_name(pull.html_url) or "A pull request"
            values["merge_note"] = f"{name} was merged, but did not complete the task: {reason}."
        else:
            values["status"] = done
    change(session, task, values, naive_utc(pull.merged_at))
    action = "reverted" if kind == "PR_REVERTED" else "merged"
    session.audit(f"pull_request.{action}", task, pullRequestId=pull.id)
    return True


def _reason_not_to_complete(
    session: Session, task: Row, delivery: Delivery, done: str | None
) -> str | None:
    is_default_branch = delivery.pull_request.base.ref == delivery.repository.default_branch
    reasons = {
        "it was not merged into the default branch": not is_default_branch,
        "the task was cancelled": task["category"] == "cancelled",
        "the task was blocked": task["category"] == "blocked" or open_blockers(session, task),
        "the task had another open pull request": task["pr_link"],
        "the project has no status that is done": not done,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _is_same_pull_request(link: str, url: str) -> bool:
    """Whether two links are to the same pull request, even if to different pages of it."""
    return (pull_request_name(link) or link) == (pull_request_name(url) or url)


def _unlink_others(session: Session, pull: _PullRequest, kept: list[Row]) -> list[Row]:
    """Clear the link on every task but ``kept``, as when a key was edited out of the title."""
    url = clean_name(pull.html_url)
    linked = session.rows(tasks.select().where(tasks.c.pr_link.istartswith(url, autoescape=True)))
    linked = [task for task in linked if _is_same_pull_request(task["pr_link"], url)]
    if pull.state == "open":  # A link that someone set by hand stays.
        linked = [task for task in linked if _is_recorded(session, task, pull, "PR_OPENED")]
    others = [task for task in linked if task["id"] not in {other["id"] for other in kept}]
    for task in others:
        change(session, task, {"pr_link": _other_link(session, task, pull)})
        session.audit("pull_request.unlinked", task, pullRequestId=pull.id)
    return others


def _other_link(session: Session, task: Row, pull: _PullRequest) -> str | None:
    """Return the URL of the task's latest other open pull request, or None."""
    others = (
        sa.select(pull_requests.c.url)
        .join(flow_events, flow_events.c.pr_id == pull_requests.c.id)
        .where(flow_events.c.task_id == task["id"], flow_events.c.type == "PR_OPENED")
        .where(~pull_requests.c.is_closed, pull_requests.c.id != str(pull.id))
    )
    latest = session.first(others.order_by(flow_events.c.sequence.desc()).limit(1))
    return str(latest["url"]) if latest else None


def _is_recorded(session: Session, task: Row, pull: _PullRequest, kind: str) -> bool:
    return bool(session.find(flow_events, task_id=task["id"], type=kind, pr_id=str(pull.id)))


def _record_once(session: Session, task: Row, pull: _PullRequest, kind: str, at: datetime) -> bool:
    """Record a pull request's flow event unless it exists. Returns whether it was recorded."""
    if is_first := not _is_recorded(session, task, pull, kind):
        session.record(kind, task, naive_utc(at), pr_id=str(pull.id))
    return is_first
