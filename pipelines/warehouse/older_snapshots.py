"""Views that give an older format's snapshot today's columns, until a refresh replaces it."""

from pipelines.warehouse.connection import Connection, identifier, table_names

# All its runs are Switchboard's, and all its reviews the review agent's.
_AS_FORMAT_3 = {
    "runs": """
        select
            *, 'switchboard' as producer, null::bigint as attempt, null::varchar as task_key,
            null::bigint as pull_request_number, false as is_time_estimated
        from {old}.runs
    """,
    "reviews": """
        select reviews.*, 'review' as reviewer, runs.cost_usd is not null as has_cost
        from {old}.reviews left join {old}.runs using (run_id)
    """,
    "runs_by_agent": """
        select *, true as has_workspaces, agent = 'review' as has_reviews from {old}.runs_by_agent
    """,
    "file_ledger": "select *, null::varchar as format from {old}.file_ledger",
    "run_usage": """
        select
            run_id, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
            cost_usd, 'unpriced' as cost_basis, unpriced_tokens
        from {old}.runs limit 0
    """,
    "run_labels": "select '' as run_id, '' as name, '' as value limit 0",
    "unattributed_tokens": "select 0 as tokens limit 0",
    "pull_requests": """
        select '' as repository, 0 as number, finished_at as created_at, finished_at as updated_at,
            finished_at as closed_at, finished_at as merged_at, '' as base_branch,
            '' as merge_revision, 0 as reverts_number, '' as reverts_revision
        from {old}.runs limit 0
    """,
}
_AS_FORMAT_4 = {
    "runs": "select *, null::bigint as queued_ms, null::varchar as conversation_id from {old}.runs",
    "file_ledger": """
        select *, null::varchar as copy_of, null::varchar as signature from {old}.file_ledger
    """,
    "passed_over_files": """
        select '' as file, 0 as size_bytes, '' as signature, '' as reason limit 0
    """,
    "future_events": """
        select '' as file, 0 as line, '' as run_id, null::timestamp as dated_at limit 0
    """,
}
# In those formats, only other producers' ids have a colon.
_PRODUCER = "if(contains(run_id, ':'), split_part(run_id, ':', 1), 'switchboard') as producer"
_AS_FORMAT_5 = {
    **{name: f"select *, {_PRODUCER} from {{old}}.{name}" for name in ("run_states", "reviews")},
    # Windows that no range equals, since the stored aggregates lack columns too.
    "report_scope": "select * replace (until_at as from_at) from {old}.report_scope",
    "run_usage": """
        select
            *, null::double as input_usd, null::double as output_usd,
            null::double as cache_read_usd, null::double as cache_write_usd
        from {old}.run_usage
    """,
    "runs": "select *, null::varchar as branch from {old}.runs",
    "pull_requests": """
        select
            *, null::varchar as head_branch, null::varchar as head_repository,
            null::varchar as default_branch
        from {old}.pull_requests
    """,
    "run_calls": """
        select
            '' as run_id, 0 as context_tokens, 0 as timed_tokens, 0 as expired_calls,
            0 as long_calls
        limit 0
    """,
    "dropped_logs": "select '' as service, '' as sender, 0 as records limit 0",
    "run_labels": "select *, 'run' as source from {old}.run_labels",
    "unattributed_usage": """
        select
            finished_at, finished_on, producer, agent, repository, requester, surface,
            map {{'': ''}} as labels, model, input_tokens, output_tokens, cache_read_tokens,
            cache_write_tokens, cost_usd, 'unpriced' as cost_basis, unpriced_tokens
        from {old}.runs limit 0
    """,
}
# Each has a table that identifies the part, a table that the format added, and the format's views.
_STEPS = (
    ("runs", "run_usage", _AS_FORMAT_3),
    ("runs", "future_events", _AS_FORMAT_4),
    ("runs", "unattributed_usage", _AS_FORMAT_5),
)


def upgrade_with_views(connection: Connection, catalog: str) -> None:
    """If the snapshot in ``catalog`` has an older format, switch the connection to views of it."""
    names, old = table_names(connection), catalog
    steps = [views for shown, brought, views in _STEPS if shown in names and brought not in names]
    for number, views in enumerate(steps, 1):
        # The last goes in the default schema, where a cursor that uses this database finds it.
        new = "memory.main" if number == len(steps) else f"memory.step_{number}"
        connection.execute(f"create schema if not exists {new}; use {new}")
        names |= views.keys()
        for name in sorted(names):
            query = views.get(name, f"from {{old}}.{identifier(name)}").format(old=old)
            connection.execute(f"create view {identifier(name)} as {query}")
        old = new
