"""Format 1. A released migration is never edited: a change is a new file after it."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "1", None

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_INDEXES = {
    "tasks_waiting": "project_id is_waiting rank deadline_at created_at id",
    "tasks_in_flight": "project_id is_agent_wip",
    "tasks_by_key": "lower_key",
    "tasks_by_claim": "claim_key",
    "tasks_by_lease": "lease_expires_at",
    "tokens_by_hash": "hash",
    "links_by_blocker": "blocker_id",
    "decisions_by_task": "task_id",
    "decisions_by_state": "state",
    "flow_events_by_task": "task_id",
    "events_by_task": "task_id",
    "audit_by_task": "task_id",
}


def _create(table: str, key: tuple[str, Any], *groups: tuple[str, Any]) -> sa.Table:
    """Each group is some columns' names, and their type."""
    columns = (
        sa.Column(name, kind, primary_key=names == key[0])
        for names, kind in (key, *groups)
        for name in names.split()
    )
    return op.create_table(table, *columns)


def upgrade() -> None:
    head = _create("head", ("id", sa.Integer), ("derived_from", sa.Text))
    users = _create("users", ("id", _ID), ("email name", sa.Text))
    _create(
        "tokens",
        ("id", _ID),
        ("user_id", _ID),
        ("hash role", sa.Text),
        ("projects", sa.JSON),
        ("created_at revoked_at", sa.DateTime),
    )
    _create("sign_ins", ("hash", sa.Text), ("token_id", _ID))
    _create("projects", ("id", _ID), ("name key_prefix", sa.Text))
    _create("key_numbers", ("prefix", sa.Text), ("last", sa.BigInteger))
    op.create_table(
        "statuses",
        sa.Column("project_id", _ID, primary_key=True),
        sa.Column("sort_order", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text) for name in ("name", "category")),
        *(sa.Column(name, sa.Boolean) for name in ("is_done", "is_approval_ready")),
    )
    _create(
        "tasks",
        ("id", _ID),
        ("project_id assignee_id", _ID),
        ("key lower_key title status category priority epic_id pr_link", sa.Text),
        ("claim_key claimed_from", sa.Text),
        ("due_at deadline_at created_at updated_at moved_at", sa.DateTime),
        ("in_review_since_at done_at lease_expires_at", sa.DateTime),
        ("is_done is_approval_ready is_waiting is_agent_wip", sa.Boolean),
        ("lease_minutes", sa.Double),
        ("rank", sa.Integer),
    )
    _create("links", ("task_id blocker_id", _ID))
    _create(
        "decisions",
        ("number", _NUMBER),
        ("id task_id asked_by closed_by", _ID),
        ("state question options answer", sa.Text),
        ("asked_at closed_at", sa.DateTime),
        ("is_announced", sa.Boolean),
    )
    _create(
        "flow_events",
        ("sequence", _NUMBER),
        ("id task_id project_id assignee_id", _ID),
        ("type from_status to_status from_category to_category pr_id", sa.Text),
        ("occurred_at", sa.DateTime),
    )
    _create(
        "events",
        ("id", _NUMBER),
        ("project_id task_id subject_id", _ID),
        ("type", sa.Text),
        ("at", sa.DateTime),
    )
    _create(
        "pull_requests",
        ("id", sa.Text),
        ("url", sa.Text),
        ("updated_at", sa.DateTime),
        ("is_closed", sa.Boolean),
    )
    _create(
        "audit",
        ("id", _NUMBER),
        ("user_id project_id task_id", _ID),
        ("action", sa.Text),
        ("at", sa.DateTime),
        ("details", sa.JSON),
    )
    for name, columns in _INDEXES.items():
        table = "tasks" if name.startswith("tasks_") else name.partition("_by_")[0]
        op.create_index(name, table, columns.split(), unique=name == "tokens_by_hash")
    op.bulk_insert(head, [{"id": 1}])
    op.bulk_insert(users, [{"id": "operator", "name": "operator"}])
