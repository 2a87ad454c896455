"""Copy a tracker's export to the board, after the loader and the flow models have read it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from pipelines.board import schema
from pipelines.board.board import Board
from pipelines.board.bodies import MAX_DESCRIPTION_LENGTH
from pipelines.board.errors import BoardError, conflict
from pipelines.board.projects import key_prefix
from pipelines.board.readiness import derived_columns
from pipelines.board.session import Row, Session
from pipelines.board.tasks import advance_key_number
from pipelines.board.workflows import MEANING_COLUMNS, add_missing_stages, save_workflow
from pipelines.warehouse.connection import Connection, records

_NUMBERED_KEY = re.compile(r"(.+)-([0-9]{1,15})")
_CUT_NOTE = "\n\n(The rest is in the tracker.)"
_STATUSES = """
    with names as (
        select project_id, name, sort_order, line, true as is_declared from raw_statuses
        union all select project_id, status, null, line, false from raw_tasks
    )
    select
        project_id, name, category, is_done, is_approval_ready, is_known,
        names.is_declared and not is_from_tool as is_declared,
        (project_id, status_key) in (
            select (project_id, lower(name)) from raw_export_statuses where category is not null
        ) as is_read_from_export
    from names inner join status_meanings using (project_id)
    where status_key = lower(name)
    qualify row_number() over (
        partition by project_id, status_key order by names.is_declared desc, line
    ) = 1
    order by is_declared desc, sort_order nulls first, line
"""
_PROJECTS = """
    select
        project_id as id, name,
        project_id in (
            select id from raw_projects
            union select project_id from raw_statuses
            union select project_id from raw_tasks
        ) as is_exported
    from projects
    order by project_id
"""
_TASKS = """
    select
        raw_tasks.* exclude (line),
        started_at as moved_at,
        if(is_in_review_since_creation or is_in_review_since_missing_move, null, in_review_since_at)
            as in_review_since_at,
        became_done_at as done_at
    from raw_tasks
    inner join task_stretches on id = task_id and ended_at is null
"""
_LINKS = """
    select distinct task_id, coalesce(blocker_id, blocker_name) as blocker_id from blocking_links
    where task_id in (select id from raw_tasks)
"""
_UNKNOWN_BLOCKERS = "from blockers where blocker_id not in (select id from raw_tasks)"
_EVENTS = """
    select events.* exclude (line, sequence)
    from raw_flow_events as events
    left join transition_order on events.id = event_id
    where type = 'STATUS_TRANSITION' or events.id in (select event_id from pull_request_events)
    order by events.task_id, position, occurred_at, events.id
"""
_DECISIONS = """
    select
        raw_decisions.* exclude (line) replace (
            if(state = 'open' and is_over is not false, 'cancelled', state) as state
        ),
        true as is_announced
    from raw_decisions
    left join (select task_id, is_done or category = 'cancelled' as is_over from tasks)
        using (task_id)
    order by asked_at, id
"""


@dataclass(frozen=True)
class ImportCounts:
    projects: int
    tasks: int
    links: int
    events: int
    decisions: int


def import_tracker(
    built: Connection, board: Board, descriptions: Mapping[str, str]
) -> tuple[ImportCounts, list[Row]]:
    """Copy the flow tables in ``built`` to the board, in one transaction.

    Only a tool's export has ``descriptions``. Such an export is often filtered or capped, so it may
    add tasks to a project that is in use. The board's own copy of a task is never changed.

    Returns the row counts, and each project's statuses with the meanings that they were assigned.
    """
    with board.writing() as session:
        is_from_tool = bool(descriptions)
        projects, project_ids = _new_projects(session, records(built, _PROJECTS), is_from_tool)
        user_ids = _add_users(session, records(built, "select * exclude (line) from raw_users"))
        board_ids = {"project_id": project_ids, "assignee_id": user_ids, "asked_by": user_ids}

        def read(query: str) -> list[Row]:
            """Run a query, replacing the export's project and user ids with the board's."""
            rows = records(built, query)
            for row in rows:
                row |= {c: ids.get(row[c], row[c]) for c, ids in board_ids.items() if c in row}
            return rows

        tasks, statuses = read(_TASKS), read(_STATUSES)
        kept = _tasks_to_keep(session, tasks) if is_from_tool else set()
        tasks = [task for task in tasks if task["id"] not in kept]
        for task in tasks:
            task["description"] = _shorten(descriptions.get(task["id"], "")) or None
        _refuse_existing_ids(session, schema.tasks, tasks, "task")
        _add_projects(session, projects, statuses, tasks)
        _add_missing_statuses(session, statuses, tasks)
        unknown_blockers = [link["blocker_id"] for link in read(_UNKNOWN_BLOCKERS)]
        _reserve_keys(session, [*(task["key"] or task["id"] for task in tasks), *unknown_blockers])
        session.insert(schema.tasks, *(t | derived_columns(session, t) for t in tasks))
        queries = {schema.links: _LINKS, schema.flow_events: _EVENTS, schema.decisions: _DECISIONS}
        counts = []
        for table, query in queries.items():
            rows = [row for row in read(query) if row["task_id"] not in kept]
            if table is schema.flow_events:  # An export may repeat the history of an earlier one.
                existing = set(session.connection.execute(sa.select(*table.c["id", "task_id"])))
                rows = [row for row in rows if (row["id"], row["task_id"]) not in existing]
            if "id" in table.c:
                _refuse_existing_ids(session, table, rows, table.name.removesuffix("s"))
            session.insert(table, *rows)
            counts.append(len(rows))
        _match_unknown_blockers(session)
        changed = sorted({p["id"] for p in projects} | {task["project_id"] for task in tasks})
        for project_id in changed:
            session.audit("project.imported", project_id=project_id)
        new_ids = {project["id"] for project in projects}
        in_export = {(status["project_id"], status["name"]): status for status in statuses}
        status_meanings = [
            in_export.get((project_id, status["name"]), {"is_added": True, "is_known": True})
            | status
            for project_id in changed
            for status in session.workflow(project_id)
            if (project_id, status["name"]) in in_export or project_id in new_ids
        ]
    board.store.analyze()
    return ImportCounts(len(projects), len(tasks), *counts), status_meanings


def _shorten(description: str) -> str:
    if len(description) <= MAX_DESCRIPTION_LENGTH:
        return description
    return description[: MAX_DESCRIPTION_LENGTH - len(_CUT_NOTE)] + _CUT_NOTE


def _tasks_to_keep(session: Session, tasks: list[Row]) -> set[str]:
    """Return the ids of the tasks that the board has or has deleted."""
    ids = sa.select(schema.tasks.c.id).union(sa.select(schema.audit.c.task_id))
    kept = set(session.connection.scalars(ids))
    keys = set(session.connection.execute(sa.select(*schema.tasks.c["project_id", "lower_key"])))
    new = [task for task in tasks if task["id"] not in kept]
    if tasks and not new:
        message = "The board already has every task of this export. An import only adds tasks."
        raise conflict("ALREADY_IMPORTED", message)
    for task in new:
        if (task["project_id"], task["key"].lower()) in keys:
            message = f"The board has another task with the key {task['key']}. Leave that row out."
            raise conflict("ALREADY_IMPORTED", message)
    return kept


def _add_missing_statuses(session: Session, statuses: list[Row], tasks: list[Row]) -> None:
    """Extend the workflow of a project that was on the board with its new tasks' statuses."""
    needed = {(task["project_id"], task["status"].lower()) for task in tasks}
    for status in statuses:
        project_id, name = status["project_id"], status["name"].lower()
        workflow = session.workflow(project_id)
        if (project_id, name) in needed and all(s["name"].lower() != name for s in workflow):
            row = {column: status[column] for column in ("name", *MEANING_COLUMNS)}
            session.set_workflow(project_id, [*workflow, row | {"is_claim_target": False}])


def _reserve_keys(session: Session, keys: list[str]) -> None:
    """Keep a task that is added later from getting any of these keys."""
    last_numbers: dict[str, int] = {}
    for key in filter(None, map(_NUMBERED_KEY.fullmatch, map(str.upper, keys))):
        last_numbers[key[1]] = max(last_numbers.get(key[1], 0), int(key[2]))
    for prefix, number in last_numbers.items():
        advance_key_number(session, prefix, at_least=number)


def _match_unknown_blockers(session: Session) -> None:
    """Point each link that names an unknown blocker at the tasks that now have that key."""
    links, tasks = schema.links, schema.tasks
    matches = (
        sa.select(links, tasks.c.id)
        .join(tasks, tasks.c.lower_key == sa.func.lower(links.c.blocker_id))
        .where(links.c.blocker_id.not_in(sa.select(tasks.alias().c.id)))
    )
    for match in session.rows(matches):
        session.delete(links, task_id=match["task_id"], blocker_id=match["blocker_id"])
        link = {"task_id": match["task_id"], "blocker_id": match["id"]}
        if not session.find(links, **link):
            session.insert(links, link)


def _new_projects(
    session: Session, exported: list[Row], may_extend: bool
) -> tuple[list[Row], dict[str, str]]:
    """Return the projects to add, and a map from each exported id to the board's spelling.

    A project that appears only in past events is added empty, and a later import can fill it.
    """
    spellings = {p["id"].lower(): p["id"] for p in session.rows(schema.projects.select())}
    created = sa.select(schema.audit.c.project_id).filter_by(action="project.created")
    in_use = set(session.connection.scalars(created.union(sa.select(schema.tasks.c.project_id))))
    ids: dict[str, str] = {p["id"]: spellings.get(p["id"].lower()) or p["id"] for p in exported}
    new = []
    for project in exported:
        project_id = ids[project["id"]]
        if project["is_exported"] and project_id in in_use:
            if not may_extend:
                raise _already_imported_error("project", project_id)
        elif project["is_exported"] or project_id.lower() not in spellings:
            session.delete(schema.projects, id=project_id)
            new.append({"id": project_id, "name": project["name"]})
    return new, ids


def _refuse_existing_ids(session: Session, table: sa.Table, rows: list[Row], kind: str) -> None:
    existing = set(session.connection.scalars(sa.select(table.c.id)))
    if duplicates := sorted(existing.intersection(row["id"] for row in rows)):
        raise _already_imported_error(kind, duplicates[0])


def _already_imported_error(kind: str, name: str) -> BoardError:
    message = f"The board already has the {kind} {name}. An import only adds new projects."
    return conflict("ALREADY_IMPORTED", message)


def _add_users(session: Session, users: list[Row]) -> dict[str, str]:
    """Add new users. Returns exported id to board id, for e-mails already on the board."""
    existing = session.rows(schema.users.select())
    by_email, emails = (
        {u["email"]: u["id"] for u in existing},
        {u["id"]: u["email"] for u in existing},
    )
    ids = {}
    for user in users:
        email = user["email"] and user["email"].lower()
        if email and email in by_email:
            ids[user["id"]] = by_email[email]
        elif user["id"] not in emails:
            session.insert(schema.users, user | {"email": email})
        elif email:
            message = f"The board has another user with the id {user['id']}."
            raise conflict("ALREADY_IMPORTED", message)
    return ids


def _add_projects(
    session: Session, projects: list[Row], statuses: list[Row], tasks: list[Row]
) -> None:
    """Add the projects with their workflows, and their tasks' most common key prefix."""
    workflows: dict[str, list[Row]] = defaultdict(list)
    prefixes: dict[str, Counter[str]] = defaultdict(Counter)
    for status in statuses:
        workflows[status["project_id"]].append(status)
    for task in tasks:
        if key := _NUMBERED_KEY.fullmatch((task["key"] or "").upper()):
            prefixes[task["project_id"]][key[1]] += 1
    for project in projects:
        commonest = prefixes[project["id"]].most_common(1)
        prefix = commonest[0][0] if commonest else key_prefix(project["id"])
        session.insert(schema.projects, project | {"key_prefix": prefix})
        save_workflow(session, project["id"], add_missing_stages(workflows[project["id"]]))
