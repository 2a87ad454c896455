"""The board's tables. A change here needs a migration and a new version. Times are UTC."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)

VERSION = "2"
METADATA = MetaData()
# Ids break ties, so they sort by code point on both stores, as they do in DuckDB.
ID = Text().with_variant(Text(collation="C"), "postgresql")
NUMBER = BigInteger().with_variant(Integer(), "sqlite")


def _table(name: str, key: dict[str, Any], /, **columns: Any) -> Table:
    keys = (Column(column, kind, primary_key=True) for column, kind in key.items())
    return Table(name, METADATA, *keys, *(Column(c, kind) for c, kind in columns.items()))


# One row. Every write locks it, and it says which settings the tasks' derived columns follow.
head = _table("head", {"id": Integer}, derived_from=Text)
# `email` is in lower case. It holds the `--user` of a token, which need not be an address.
users = _table("users", {"id": ID}, email=Text, name=Text)
tokens = _table(
    "tokens",
    {"id": ID},
    hash=Text,
    user_id=ID,
    role=Text,
    projects=JSON,
    created_at=DateTime,
    revoked_at=DateTime,
    suspended_at=DateTime,
    is_shared=Boolean,
    last_seen_at=DateTime,
    client_version=Text,
)
sign_ins = _table("sign_ins", {"hash": Text}, token_id=ID)
projects = _table("projects", {"id": ID}, name=Text, key_prefix=Text)
key_numbers = _table("key_numbers", {"prefix": Text}, last=BigInteger)
statuses = _table(
    "statuses",
    {"project_id": ID, "sort_order": Integer},
    name=Text,
    category=Text,
    is_done=Boolean,
    is_approval_ready=Boolean,
    is_claim_target=Boolean,  # A claim moves the task to this status.
)
tasks = _table(
    "tasks",
    {"id": ID},
    project_id=ID,
    key=Text,
    title=Text,
    status=Text,
    priority=Text,
    assignee_id=ID,
    epic_id=Text,
    pr_link=Text,
    due_at=DateTime,
    created_at=DateTime,
    updated_at=DateTime,
    moved_at=DateTime,  # When the task entered its status.
    in_review_since_at=DateTime,
    done_at=DateTime,
    was_in_review=Boolean,  # The task has left review since it was last done.
    merge_note=Text,  # Why a merged pull request did not complete the task.
    # The current claim: its idempotency key, the status before it, and its lease.
    # The key is `task.sent_back` while a task that was sent back waits for its assignee.
    claim_key=Text,
    claimed_from=Text,
    lease_minutes=Double,
    lease_expires_at=DateTime,
    # Derived, so that a claim reads one index however many tasks there are.
    lower_key=Text,
    category=Text,
    is_done=Boolean,
    is_approval_ready=Boolean,
    is_waiting=Boolean,  # To do, unassigned and not in review. It may still have blockers.
    is_agent_wip=Boolean,
    is_in_review_queue=Boolean,
    rank=Integer,  # The priority as a number: 0 is URGENT.
    deadline_at=DateTime,
    description=Text,  # Last, so that SQLite reads the other columns without passing it.
)
links = _table("links", {"task_id": ID, "blocker_id": ID})
decisions = _table(
    "decisions",
    {"number": NUMBER},
    id=ID,
    task_id=ID,
    state=Text,
    question=Text,
    options=Text,
    asked_by=ID,
    asked_at=DateTime,
    answer=Text,
    closed_by=ID,
    closed_at=DateTime,
    is_announced=Boolean,
)
# A person's verdicts on tasks in review. `pr_link` is the pull request that was reviewed.
verdicts = _table(
    "verdicts",
    {"number": NUMBER},
    task_id=ID,
    is_approved=Boolean,
    note=Text,
    pr_link=Text,
    reviewer_id=ID,
    at=DateTime,
)
flow_events = _table(
    "flow_events",
    {"sequence": NUMBER},
    id=ID,
    task_id=ID,
    project_id=ID,
    type=Text,
    occurred_at=DateTime,
    from_status=Text,
    to_status=Text,
    from_category=Text,
    to_category=Text,
    assignee_id=ID,
    pr_id=Text,
    actor_id=ID,  # Who made the change. Imported events do not say.
)
# The feed that `/api/events` serves. `subject_id` is the blocker or the decision.
events = _table(
    "events", {"id": NUMBER}, type=Text, project_id=ID, task_id=ID, subject_id=ID, at=DateTime
)
pull_requests = _table(
    "pull_requests", {"id": Text}, url=Text, updated_at=DateTime, is_closed=Boolean
)
audit = _table(
    "audit",
    {"id": NUMBER},
    at=DateTime,
    user_id=ID,
    action=Text,
    project_id=ID,
    task_id=ID,
    details=JSON,
)

# The columns that can name a person, for `closeout forget`.
USER_COLUMNS = (
    *(tokens.c.user_id, tasks.c.assignee_id, decisions.c.asked_by, decisions.c.closed_by),
    *(flow_events.c.assignee_id, flow_events.c.actor_id, audit.c.user_id, verdicts.c.reviewer_id),
)
TEXT_COLUMNS = (
    *(users.c.name, projects.c.name, tasks.c.title, tasks.c.description, verdicts.c.note),
    *(decisions.c.question, decisions.c.options, decisions.c.answer),
)
AUDITED_USERS = ("userId", "assigneeId", "askedBy")  # Keys in the audit's details.

READY_ORDER = (tasks.c.rank, tasks.c.deadline_at, tasks.c.created_at, tasks.c.id)

Index("tasks_waiting", tasks.c.project_id, tasks.c.is_waiting, *READY_ORDER)
Index("tasks_in_flight", tasks.c.project_id, tasks.c.is_agent_wip)
Index("tasks_by_status", tasks.c.project_id, tasks.c.status, *READY_ORDER)
Index("tasks_by_move", tasks.c.project_id, tasks.c.status, tasks.c.moved_at, tasks.c.id)
Index("tasks_in_review", tasks.c.is_in_review_queue, tasks.c.project_id)
Index("tasks_by_assignee", tasks.c.project_id, tasks.c.assignee_id)
Index("tasks_by_key", tasks.c.lower_key)
Index("tasks_by_claim", tasks.c.claim_key)
Index("tasks_by_lease", tasks.c.lease_expires_at)
Index("tokens_by_hash", tokens.c.hash, unique=True)
Index("links_by_blocker", links.c.blocker_id)
Index("decisions_by_task", decisions.c.task_id)
Index("decisions_by_state", decisions.c.state)
Index("verdicts_by_task", verdicts.c.task_id)
Index("flow_events_by_task", flow_events.c.task_id)
Index("events_by_task", events.c.task_id)
Index("audit_by_task", audit.c.task_id)
