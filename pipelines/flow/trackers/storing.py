"""Store the issues of tools' exports in the tracker's raw tables."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

import polars as pl

from pipelines.core.json import Json
from pipelines.flow.schemas import RAW_TRACKER_TABLES
from pipelines.flow.trackers.history import new_events
from pipelines.flow.trackers.issue import NO_LINE, Issue
from pipelines.flow.trackers.statuses import settle_statuses
from pipelines.flow.vocabulary import PRIORITY_BY_WORD
from pipelines.forgetting.people import Forgotten
from pipelines.forgetting.rows import without_people
from pipelines.ingest.quarantine import CREATE_BAD_LINES, QUARANTINE, merge_export
from pipelines.warehouse.connection import Connection
from pipelines.warehouse.frames import append, read_frame

_NO_PRIORITY = ("", "no priority", "none", "not prioritized", "undefined", "unprioritized")


def store_issues(
    connection: Connection,
    issues: Sequence[Issue],
    forgotten: Forgotten,
    clock: datetime,
    tables_with_files: set[str],
) -> None:
    """Replace the tasks. Links, users and projects are added to those from a file of that table."""
    good = [issue for issue in issues if not issue.problem]
    meanings = settle_statuses(good)
    _estimate_created(connection, good, clock)
    ids = {issue.alias.removesuffix(".0"): issue.id for issue in issues if issue.alias and issue.id}

    def id_of(name: str) -> str:
        return ids.get(name.removesuffix(".0"), name)

    def add(table: str, rows: Iterable[Json], where: str = "true") -> None:
        connection.execute(f"create or replace temp table new_rows as from raw_{table} limit 0")
        frame = pl.DataFrame(list(rows), read_frame(connection, "from new_rows").schema)
        frame = without_people(frame, RAW_TRACKER_TABLES[f"raw_{table}"], forgotten)
        append(connection, "new_rows", frame)
        connection.execute(f"insert into raw_{table} select distinct * from new_rows where {where}")

    if "flow_events" not in tables_with_files:
        add("flow_events", new_events(connection, good, meanings, clock))
    for table in ("tasks", "links", "users", "projects"):
        kept = f"line > {NO_LINE}" if table in tables_with_files else "false"
        connection.execute(f"delete from raw_{table} where ({kept}) is not true")
    add("tasks", (_task_row(issue, id_of(issue.parent)) for issue in good))
    add("links", _link_rows(issues, id_of))
    users = {issue.assignee for issue in good if issue.assignee}
    user_rows = ({"id": u, "email": u if "@" in u else None, "line": NO_LINE} for u in users)
    add("users", user_rows, "id not in (select id from raw_users)")
    names = {issue.project: issue.project_name for issue in good if issue.project_name}
    project_rows = ({"id": id_, "name": name, "line": NO_LINE} for id_, name in names.items())
    add("projects", project_rows, "lower(id) not in (select lower(id) from raw_projects)")
    # A status that no task has any longer stays, because the history names it.
    statuses = {(issue.project, issue.status): issue.category or None for issue in good}
    connection.execute(
        "delete from raw_export_statuses where (lower(project_id), lower(name)) in"
        " (select (lower(project_id), lower(status)) from raw_tasks)"
    )
    rows = [{"project_id": p, "name": name, "category": c} for (p, name), c in statuses.items()]
    add("export_statuses", rows)
    _quarantine(connection, [issue for issue in issues if issue.problem], forgotten, clock)


def _estimate_created(connection: Connection, issues: Sequence[Issue], clock: datetime) -> None:
    """Date an issue without a creation time at the earliest time that it is known to exist."""
    stored = dict(connection.execute("select id, created_at from raw_tasks").fetchall())
    for issue in issues:
        past = [at for step, at in issue.times.items() if step != "due"]
        issue.times.setdefault("created", min([stored.get(issue.id, clock), *past]))


def _task_row(issue: Issue, parent: str) -> Json:
    word = issue.priority.lower()
    texts = {name: getattr(issue, name) for name in ("id", "key", "status", "title")} | {
        "project_id": issue.project,
        "priority": "" if word in _NO_PRIORITY else PRIORITY_BY_WORD.get(word, issue.priority),
        "assignee_id": issue.assignee,
        "epic_id": parent,
    }
    times = {f"{step}_at": issue.times.get(step) for step in ("created", "updated", "due")}
    return {name: text or None for name, text in texts.items()} | times | {"line": issue.line}


def _link_rows(issues: Sequence[Issue], id_of: Callable[[str], str]) -> Iterable[Json]:
    """Yield the links, also of bad rows. A missing blocker that is known to be done has none."""
    exported = {issue.id for issue in issues}
    for issue in filter(lambda issue: issue.id, issues):
        blockers = {*issue.blocked_by} - ({*issue.done_blockers} - exported)
        pairs = [(id_of(blocker), issue.id) for blocker in blockers]
        pairs += [(issue.id, task) for task in map(id_of, issue.blocks) if task in exported]
        for blocker, task in pairs:
            yield {"from_task_id": blocker, "to_task_id": task, "type": "BLOCKS", "line": NO_LINE}


def _quarantine(
    connection: Connection, bad: Sequence[Issue], forgotten: Forgotten, clock: datetime
) -> None:
    connection.execute(CREATE_BAD_LINES)
    columns = ("file", "line", "reason", "row_id", "content")
    rows = []
    for issue in bad:
        content = f"{issue.id or (issue.file, issue.line)}: {issue.problem}".encode()
        rows.append((issue.file, issue.line, issue.problem, issue.id or None, content))
    frame = pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
    append(connection, "bad_lines", without_people(frame, QUARANTINE, forgotten))
    merge_export(connection, "tasks", "", clock, replaces_table=True)
