{# The columns of a close that follow it from `raw_run_facts` to `run_accounts`. #}
{% macro close_columns() -%}
    event_id, file, line, producer, is_final, progress, outcome, error_type, may_end_unsaid,
    requested_at, started_at, seen_at, duration_ms, attempt, agent, default_agent, model, repository,
    pull_request, requester, surface, task, labels, default_labels, review, usage, running_total,
    least_tokens, conversation, covers, retells, file_modified_at
{%- endmacro %}
