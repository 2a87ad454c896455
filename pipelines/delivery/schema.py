"""The schema migrations of ``delivery.sqlite``. Times are epoch milliseconds."""

# The columns of `executions` that both versions have. Only the statuses that they allow differ.
_EXECUTION_COLUMNS = """
    id text primary key not null,
    run text not null,
    repo text not null,
    sha text not null,
    status text not null check (status in ({statuses})),
    started_at integer,
    completed_at integer,
    summary text,
    installation_id integer,
    check_run_id integer,
    delivered_at integer,
    delivery_refused_at integer,
    opened_at integer,
    create_attempted_at integer,
    position integer,
    bucket_shown text,
    bucket_written_at integer,
    refusal text,
    last_error text
"""
_NAMES = ", ".join(line.split()[0] for line in _EXECUTION_COLUMNS.strip().splitlines())
_STATUSES = "'queued', 'running', 'success', 'failure', 'skipped'"
# An undelivered verdict. SQLite uses the index `owed` only if a query repeats this condition.
IS_OWED = (
    "status not in ('queued', 'running') and installation_id is not null"
    " and delivered_at is null and delivery_refused_at is null"
)

_FIRST = [
    f"create table executions ({_EXECUTION_COLUMNS.format(statuses=_STATUSES)})",
    """
    create table installations (
        id integer primary key,
        quota_remaining integer,
        quota_limit integer,
        quota_resets_at integer,
        paused_until integer,
        paused_ahead_ms integer
    )
    """,
    "create table review_checks (name text primary key, first_seen_at integer not null)",
]
# SQLite cannot change a CHECK, so the table is made again. Its row ids are the order of opening.
_SECOND = [
    "alter table executions rename to earlier_executions",
    f"""
    create table executions (
        {_EXECUTION_COLUMNS.format(statuses=_STATUSES + ", 'cancelled'")},
        first_404_at integer,
        is_summary_refused integer
    )
    """,
    f"""
    insert into executions (rowid, {_NAMES}, is_summary_refused)
    select rowid, {_NAMES}, refusal like 'GitHub answered 422%' from earlier_executions
    """,
    "drop table earlier_executions",
    f"create index owed on executions (installation_id, completed_at) where {IS_OWED}",
    "create index by_commit on executions (sha collate nocase)",
    "alter table installations add column unnamed_wait_ms integer",
    "alter table installations add column last_write_at integer",
    """
    create table repositories (
        installation_id integer not null,
        repo text not null,
        last_turn integer not null,  -- Counts the sweep's attempts, whatever its clock says.
        primary key (installation_id, repo)
    )
    """,
    """
    create table withheld_reviews (
        run_id text primary key not null,
        repo text not null,
        reason text not null,
        withheld_at integer not null
    )
    """,
]
SCHEMA = [_FIRST, _SECOND]
