"""A project's tasks by status, its possible assignees, and the work that waits for a person."""

import re
from dataclasses import dataclass

import sqlalchemy as sa

from pipelines.board.callers import NOBODY
from pipelines.board.queues import OPEN_QUESTIONS, REVIEWS
from pipelines.board.readiness import LINKS_WITH_BLOCKERS, blocker, blocks_its_task
from pipelines.board.schema import READY_ORDER, decisions, links, tasks, tokens, users
from pipelines.board.session import Row, Session, clean_name
from pipelines.board.views import blocker_json, minutes_since, queue_row
from pipelines.core.json import Json

TASKS_IN_COLUMN, TASKS_ON_PAGE, WAITING_NAMED = 15, 100, 3
_LATEST_FIRST = (tasks.c.moved_at.desc(), tasks.c.id.desc())


@dataclass(frozen=True)
class Search:
    words: str = ""
    assignee: str | None = None
    status: str | None = None  # Show this column alone, a page at a time.
    page: int = 1


def read_columns(session: Session, project_id: str, search: Search) -> list[Json]:
    """Return each status with its number of matching tasks, and the first of those tasks."""
    matching = [tasks.c.project_id == project_id, *map(_has_word, clean_name(search.words).split())]
    if search.assignee:
        is_nobody = search.assignee == NOBODY
        user = None if is_nobody else session.user_named(clean_name(search.assignee), "assignee")
        matching.append(tasks.c.assignee_id == user)
    counts = sa.select(tasks.c.status, sa.func.count()).where(*matching).group_by(tasks.c.status)
    totals: dict[str, int] = dict(session.connection.execute(counts).all())
    chosen = session.status(project_id, search.status) if search.status else None
    limit = TASKS_ON_PAGE if chosen else TASKS_IN_COLUMN
    offset = (search.page - 1) * limit if chosen else 0
    columns: list[Json] = []
    for status in session.workflow(project_id):
        is_finished = status["is_done"] or status["category"] == "cancelled"
        total = totals.get(status["name"], 0)
        rows: list[Row] = []
        if total > offset and (not chosen or chosen is status):
            query = tasks.select().where(*matching, tasks.c.status == status["name"])
            query = query.order_by(*(_LATEST_FIRST if is_finished else READY_ORDER))
            rows = session.rows(query.limit(limit).offset(offset))
        items = [_card(session, row) for row in rows]
        columns.append(
            status | {"total": total, "offset": offset, "page": search.page, "tasks": items}
        )
    _add_blockers_and_questions(session, {t["id"]: t for c in columns for t in c["tasks"]})
    return [column for column in columns if not chosen or column["name"] == chosen["name"]]


def assignees(session: Session, project_id: str) -> dict[str, str]:
    """Return the name, by id, of each user who has a task in the project or may work on one."""
    has_task = sa.select(tasks.c.id).filter_by(project_id=project_id, assignee_id=users.c.id)
    workers = tokens.select().where(
        tokens.c.role.in_(("member", "manager")), tokens.c.revoked_at.is_(None)
    )
    ids = {
        t["user_id"] for t in session.rows(workers) if project_id in (t["projects"] or [project_id])
    }
    is_listed = users.c.id.in_(ids) | has_task.limit(1).scalar_subquery().is_not(None)
    names = {u["id"]: u["name"] or u["id"] for u in session.rows(users.select().where(is_listed))}
    return dict(sorted(names.items(), key=lambda user: user[1].lower()))


def waiting_work(session: Session) -> Json:
    """Count the open questions and the reviews that the caller may see, and name the newest."""
    work = {}
    for name, queue, since in (
        ("questions", OPEN_QUESTIONS, decisions.c.asked_at),
        ("reviews", REVIEWS.where(~tasks.c.is_done), REVIEWS.selected_columns.since_at),
    ):
        query = queue.where(session.in_view(tasks.c.project_id)).order_by(None)
        query = query.add_columns(sa.func.count().over().label("total"))
        newest = query.order_by(sa.func.coalesce(since, tasks.c.created_at).desc(), tasks.c.id)
        rows = session.rows(newest.limit(WAITING_NAMED))
        work[name] = {"total": rows[0]["total"] if rows else 0, "newest": rows}
    return work


def _has_word(word: str) -> sa.ColumnElement[bool]:
    text = sa.func.coalesce(tasks.c.key, tasks.c.id) + " " + sa.func.coalesce(tasks.c.title, "")
    if word.isascii():
        return text.icontains(word, autoescape=True)
    # SQLite knows the letter case of ASCII only, so the pattern spells out both cases.
    cases = ("|".join(map(re.escape, (c, c.lower(), c.upper()))) for c in word)
    return text.regexp_match("".join(f"(?:{either})" for either in cases))


def _card(session: Session, task: Row) -> Json:
    age = minutes_since(session, task["created_at"])
    extra = {"ageMinutes": age, "prLink": task["pr_link"], "blockers": [], "question": None}
    return queue_row(session, task) | extra


def _add_blockers_and_questions(session: Session, cards: dict[str, Json]) -> None:
    open_links = (
        sa.select(links, *blocker.c["key", "project_id", "title", "status", "is_done"])
        .select_from(LINKS_WITH_BLOCKERS)
        .where(links.c.task_id.in_(cards), blocks_its_task(session.flow.cancelled_blocks))
    )
    for link in session.rows(open_links.order_by(blocker.c.created_at, links.c.blocker_id)):
        named = blocker_json(session, link | {"id": link["blocker_id"]})
        cards[link["task_id"]]["blockers"].append(named)
    for decision in session.rows(OPEN_QUESTIONS.where(tasks.c.id.in_(cards))):
        cards[decision["id"]]["question"] = decision["question"] or "(no text)"
