"""Map GitHub's issues, from `gh issue list --json`, the REST API or a pull, to issues."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipelines.core.json import Json
from pipelines.core.text import name_key
from pipelines.flow.reading import RefusedExportError
from pipelines.flow.trackers.issue import Issue, tidy
from pipelines.ingest.documents import numbered_records
from pipelines.ingest.json_text import NOT_UTF8

FIELDS = "number,url,title,state,stateReason,assignees,createdAt,updatedAt,closedAt"
_REQUIRED = ("url", "state", "assignees")
_DATES = {"created": "createdAt", "updated": "updatedAt", "finished": "closedAt"}
_URL = re.compile(r"/([\w.-]+)/([\w.-]+)/(issues|pull)/([0-9]+)/?$")
_PRIORITY = re.compile(r"prio(?:rity)?\W+(\w+)|(p[0-4])", re.IGNORECASE)
_CANCELLED = {"notplanned": "Not planned", "duplicate": "Duplicate"}


def read_github_export(path: Path) -> Iterator[Issue]:
    """Yield a file's issues. An issue's ``line`` is its position among them."""
    try:  # Pages and repositories are often appended to one file, each with a byte order mark.
        text = path.read_text(encoding="utf-8").replace("\ufeff", "")
        records = [json.loads(record) for _, record in numbered_records(text.encode(), 0)]
    except UnicodeDecodeError:
        raise RefusedExportError(NOT_UTF8) from None
    except (ValueError, RecursionError):
        raise RefusedExportError("it is not valid JSON") from None
    for position, item in enumerate(_items(records), 1):
        fields = _fields(item)
        if missing := [name for name in _REQUIRED if name_key(name) not in fields]:
            raise RefusedExportError(
                f"a required field is missing: {', '.join(missing)};"
                f" export with `gh issue list --json {FIELDS}`"
            )
        url = _URL.search(tidy(fields["url"]))
        if not url:
            yield Issue(position, problem="url is not the address of an issue")
        elif url[3] == "issues" and not fields.get("pullrequest"):
            yield _to_issue(fields, Issue(position, _id(fields), f"{url[2]}#{url[4]}"), url)


def _items(value: Any, depth: int = 3) -> Iterator[object]:
    """Flatten lists of pages, and the wrappers of GitHub's search and GraphQL."""
    if isinstance(value, dict):
        value = value.get("items", value.get("nodes", value))
    if isinstance(value, list) and depth:
        for inner in value:
            yield from _items(inner, depth - 1)
    elif value:
        yield value


def _fields(item: object) -> Json:
    """Return an issue's fields, under names that are the same for `gh` and the REST API."""
    fields = {name_key(k): v for k, v in item.items()} if isinstance(item, dict) else {}
    if "closed" in fields:
        fields.setdefault("state", "closed" if fields["closed"] else "open")
    if "assignee" in fields:
        fields.setdefault("assignees", fields["assignee"])
    return fields | ({"url": fields["htmlurl"]} if "htmlurl" in fields else {})


def _id(fields: Json, repository: str = "") -> str:
    """Return an id such as `acme:api#7`. It has no slash, because it is a part of URLs."""
    if url := _URL.search(tidy(fields.get("url"))):
        return f"{url[1]}:{url[2]}#{url[4]}".lower()
    return f"{repository}#{tidy(fields.get('number'))}"


def _status(fields: Json) -> str:
    if (state := tidy(fields.get("state")).lower()) == "closed":
        return _CANCELLED.get(name_key(tidy(fields.get("statereason"))), "Closed")
    return ("Triage" if fields.get("needstriage") else "Open") if state == "open" else ""


def _names(value: object, key: str) -> list[str]:
    return [tidy(item.get(key) if isinstance(item, dict) else item) for item in _items(value)]


def _to_issue(fields: Json, issue: Issue, url: re.Match[str]) -> Issue:
    repository = issue.id.partition("#")[0]
    issue.project, issue.status = f"{url[1]}/{url[2]}", _status(fields)
    issue.title, issue.description = tidy(fields.get("title")), tidy(fields.get("body"))
    issue.assignee = next((n or "ghost" for n in _names(fields["assignees"], "login")), "")
    issue.type = "".join(_names(fields.get("issuetype") or fields.get("type"), "name"))
    issue.field_count = len(fields)
    labels = filter(None, map(_PRIORITY.fullmatch, _names(fields.get("labels"), "name")))
    issue.priority = next((label[1] or label[2] for label in labels), "")
    for step, name in _DATES.items():
        # An old `gh` writes the year 1 for an issue that is not closed.
        if (text := tidy(fields.get(name_key(name)))) and not text.startswith("0001"):
            issue.dates[step] = name, text
    if parent := _fields(fields.get("parent")):
        issue.parent = _id(parent, repository)
    blockers = list(map(_fields, _items(fields.get("blockedby"))))
    issue.blocked_by = [_id(blocker, repository) for blocker in blockers]
    issue.done_blockers = [_id(b, repository) for b in blockers if _status(b) == "Closed"]
    issue.blocks = [_id(_fields(other), repository) for other in _items(fields.get("blocking"))]
    listed = _fields(fields.get("blockedby")).get("totalcount")
    count = listed or _fields(fields.get("issuedependenciessummary")).get("blockedby")
    if isinstance(count, int) and count > len(blockers):
        issue.blocked_by.append(f"unlisted blocker of {issue.key}")
    if not issue.status:
        issue.problem = RefusedExportError("state is not open or closed", fields["state"]).reason
    return issue
