"""Format 2 adds descriptions, verdicts, who made a move, the claims' status and sender tokens."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "2", "1"

_ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("flow_events", sa.Column("actor_id", _ID))
    op.add_column("statuses", sa.Column("is_claim_target", sa.Boolean))
    op.add_column("tasks", sa.Column("was_in_review", sa.Boolean))
    op.add_column("tasks", sa.Column("merge_note", sa.Text))
    op.add_column("tasks", sa.Column("is_in_review_queue", sa.Boolean))
    op.add_column("tasks", sa.Column("description", sa.Text))
    ready_order = ["rank", "deadline_at", "created_at", "id"]
    op.create_index("tasks_by_status", "tasks", ["project_id", "status", *ready_order])
    op.create_index("tasks_by_move", "tasks", ["project_id", "status", "moved_at", "id"])
    op.create_index("tasks_in_review", "tasks", ["is_in_review_queue", "project_id"])
    op.create_index("tasks_by_assignee", "tasks", ["project_id", "assignee_id"])
    op.create_table(
        "verdicts",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("task_id", _ID),
        sa.Column("is_approved", sa.Boolean),
        sa.Column("note", sa.Text),
        sa.Column("pr_link", sa.Text),
        sa.Column("reviewer_id", _ID),
        sa.Column("at", sa.DateTime),
    )
    op.create_index("verdicts_by_task", "verdicts", ["task_id"])
    op.add_column("tokens", sa.Column("suspended_at", sa.DateTime))
    op.add_column("tokens", sa.Column("is_shared", sa.Boolean))
    op.add_column("tokens", sa.Column("last_seen_at", sa.DateTime))
    op.add_column("tokens", sa.Column("client_version", sa.Text))
    op.execute("update tasks set moved_at = created_at where moved_at is null")
    # A move and its audit entry were written with the same time.
    op.execute("""
        update flow_events set actor_id = (
            select min(audit.user_id) from audit
            where audit.task_id = flow_events.task_id and audit.at = flow_events.occurred_at
                and audit.action in ('task.changed', 'task.claimed')
        )
    """)
    # Format 1 left a question open when its task was taken from the asker.
    op.execute("""
        update decisions set state = 'cancelled'
        where state = 'open'
            and id in (select subject_id from events where type = 'decision.raised')
            and not exists (
                select 1 from tasks
                where tasks.id = decisions.task_id and tasks.assignee_id = decisions.asked_by
            )
    """)
    # The next call then chooses each project's status for claims, and recomputes derived columns.
    op.execute("update head set derived_from = null")
