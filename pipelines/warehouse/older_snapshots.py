"""A snapshot from before format 3, seen with today's columns until the next refresh replaces it."""

from pipelines.warehouse.connection import Connection, identifier, table_names

# All its runs are Switchboard's, and all its reviews the review agent's.
_TODAYS = {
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
    # Windows that no range equals, since the stored aggregates lack columns too.
    "report_scope": "select * replace (until_at as from_at) from {old}.report_scope",
    "run_usage": """
        select
            run_id, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
            cost_usd, 'unpriced' as cost_basis, unpriced_tokens
        from {old}.runs limit 0
    """,
    "run_labels": "select '' as run_id, '' as name, '' as value limit 0",
    "unattributed_tokens": "select 0 as tokens limit 0",
    "pull_requests": """
        select '' as repository, finished_at as created_at, finished_at as closed_at,
            finished_at as merged_at
        from {old}.runs limit 0
    """,
}


def see_as_today(connection: Connection, catalog: str) -> None:
    """The connection is using the snapshot's ``catalog``, and is left using views of it."""
    stored = table_names(connection)
    if "runs" not in stored or "run_usage" in stored:
        return
    connection.execute("use memory")
    for name in sorted(stored | _TODAYS.keys()):
        query = _TODAYS.get(name, f"from {{old}}.{identifier(name)}").format(old=catalog)
        connection.execute(f"create view {identifier(name)} as {query}")
