"""A tracker's export onto the board, read by the loader and the models that a refresh uses."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import sqlalchemy as sa

from pipelines.board import schema
from pipelines.board.board import Board
from pipelines.board.bodies import Status
from pipelines.board.errors import conflict
from pipelines.board.projects import MEANING, USUAL_STATUSES, key_prefix, meanings
from pipelines.board.readiness import derived
from pipelines.board.session import Row, Session
from pipelines.board.tasks import last_key_number, set_key_number
from pipelines.flow.vocabulary import CATEGORIES
from pipelines.warehouse.connection import Connection, records

_NUMBERED = re.compile(r"(.+)-([0-9]{1,15})")
_USER_COLUMNS = ("assignee_id", "asked_by")
_STATUSES = """
    with names as (
        select project_id, name, sort_order, line, true as is_declared from raw_statuses
        union all select project_id, status, null, line, false from raw_tasks
    )
    select project_id, name, category, is_done, is_approval_ready, is_declared
    from names inner join status_meanings using (project_id)
    where status_key = lower(name)
    qualify row_number() over (
        partition by project_id, status_key order by is_declared desc, line
    ) = 1
    order by is_declared desc, sort_order nulls first, line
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
    select distinct task_id, blocker_id from blocking_links
    where task_id in (select id from raw_tasks) and blocker_id in (select id from raw_tasks)
"""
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
class Imported:
    projects: int
    tasks: int
    links: int
    events: int
    decisions: int


def import_tracker(built: Connection, board: Board) -> Imported:
    """``built`` holds the flow part's tables. All of it comes onto the board, or nothing."""
    with board.writing() as session:
        projects = records(built, "select project_id as id, name from projects")
        tasks = records(built, _TASKS)
        _refuse_known(session, schema.projects, projects, "project")
        _refuse_known(session, schema.tasks, tasks, "task")
        user_ids = _add_users(session, records(built, "select * exclude (line) from raw_users"))

        def with_users(rows: list[Row]) -> list[Row]:
            for row in rows:
                row |= {c: user_ids.get(row[c], row[c]) for c in _USER_COLUMNS if c in row}
            return rows

        _add_projects(session, projects, records(built, _STATUSES), tasks)
        session.insert(schema.tasks, *(t | derived(session, t) for t in with_users(tasks)))
        copied = {schema.links: _LINKS, schema.flow_events: _EVENTS, schema.decisions: _DECISIONS}
        counts = []
        for table, query in copied.items():
            rows = with_users(records(built, query))
            if "id" in table.c:
                _refuse_known(session, table, rows, table.name.removesuffix("s"))
            session.insert(table, *rows)
            counts.append(len(rows))
        for project in projects:
            session.audit("project.imported", project_id=project["id"])
    board.store.analyze()
    return Imported(len(projects), len(tasks), *counts)


def _refuse_known(session: Session, table: sa.Table, rows: list[Row], what: str) -> None:
    known = set(session.connection.scalars(sa.select(table.c.id)))
    if twice := sorted(known.intersection(row["id"] for row in rows)):
        raise conflict(
            "ALREADY_IMPORTED",
            f"The board already has the {what} {twice[0]}. An import only adds new projects.",
        )


def _add_users(session: Session, users: list[Row]) -> dict[str, str]:
    """Gives the board's id for each user whose e-mail it already had, as from a token."""
    known = session.rows(schema.users.select())
    by_email, emails = {u["email"]: u["id"] for u in known}, {u["id"]: u["email"] for u in known}
    ids = {}
    for user in users:
        email = user["email"] and user["email"].lower()
        if email and email in by_email:
            ids[user["id"]] = by_email[email]
        elif user["id"] not in emails:
            session.insert(schema.users, user | {"email": email})
        elif email:
            raise conflict(
                "ALREADY_IMPORTED", f"The board has another user with the id {user['id']}."
            )
    return ids


def _add_projects(
    session: Session, projects: list[Row], statuses: list[Row], tasks: list[Row]
) -> None:
    workflows: dict[str, list[Row]] = defaultdict(list)
    prefixes: dict[str, Counter[str]] = defaultdict(Counter)
    last_numbers: dict[str, int] = {}
    for status in statuses:
        workflows[status["project_id"]].append(status)
    for task in tasks:
        if key := _NUMBERED.fullmatch((task["key"] or task["id"]).upper()):
            prefixes[task["project_id"]][key[1]] += bool(task["key"])
            last_numbers[key[1]] = max(last_numbers.get(key[1], 0), int(key[2]))
    usual = meanings([Status(name=name) for name in USUAL_STATUSES])
    for project in projects:
        commonest = (+prefixes[project["id"]]).most_common(1)
        prefix = commonest[0][0] if commonest else key_prefix(project["id"])
        session.insert(schema.projects, project | {"key_prefix": prefix})
        session.set_workflow(project["id"], _whole_workflow(workflows[project["id"]], usual))
    for prefix, number in last_numbers.items():
        set_key_number(session, prefix, max(number, last_key_number(session, prefix)))


def _whole_workflow(own: list[Row], usual: list[Row]) -> list[Row]:
    """A project without declared statuses gets a usual one for each stage that no task is in."""

    def stage(status: Row) -> tuple[int, bool]:
        return list(CATEGORIES).index(status["category"]), status["is_approval_ready"]

    if not any(status["is_declared"] for status in own):
        stages, names = set(map(stage, own)), {status["name"].lower() for status in own}
        lacking = [s for s in usual if stage(s) not in stages and s["name"].lower() not in names]
        own = sorted([*own, *lacking], key=stage)
    return [{column: status[column] for column in ("name", *MEANING)} for status in own]
