{% from "events.sql" import is_changed, is_first_shared_token, open_to, owner with context %}
{% set close_columns %}
    event_id, file, line, producer, is_final, progress, outcome, error_type, has_optional_outcome,
    requested_at, started_at, seen_at, duration_ms, attempt, agent, default_agent, model, repository,
    pull_request, requester, surface, task, labels, default_labels, review, usage, running_total,
    min_tokens, conversation, included_call_ids, duplicate_scope, file_modified_at, ci_attempt,
    log_event, branch, default_repository, {{ owner() }} as owner
{% endset %}
with facts as not materialized (
    select * from {{ ref('raw_run_facts') }} inner join {{ ref('run_facts') }} using (event_id)
),

starts as (
    select conversation, close_owner, started_at, min(run_id) as run_id
    from (select *, {{ open_to(owner()) }} as close_owner from facts) as open_facts
    where run_id is not null and conversation is not null and started_at is not null and log_event is null
    group by conversation, close_owner, started_at
),

-- A file that begins in the middle of a run goes on with the one that had last started.
continuations as (
    select unnamed.event_id, starts.run_id
    from (select *, coalesce({{ owner() }}, '') as close_owner from facts where run_id is null) as unnamed
    asof join starts
        on unnamed.conversation = starts.conversation and unnamed.close_owner = starts.close_owner
        and unnamed.started_at >= starts.started_at
)

select
    coalesce(split_runs.run_id, facts.run_id, continuations.run_id) as run_id,
    split_runs.run_id is not null as is_split,
    arrival,
    null::varchar as trace_id,
    null::timestamp as settles_at,
    {{ close_columns }}
from facts
left join continuations using (event_id)
left join {{ ref('split_runs') }} using (event_id)
where coalesce(facts.run_id, continuations.run_id) is not null
window same_run as (partition by coalesce(split_runs.run_id, facts.run_id, continuations.run_id))
-- The first personal token to send a run owns it, and other senders' closes of that run are ignored.
qualify owner is not distinct from arg_min(owner, arrival) over same_run
    and {{ is_first_shared_token("same_run") }}
    -- A command is a run only if the model answers it: a skill is, and /model is not.
    and (log_event is distinct from 'command' or bool_or(log_event = 'model') over same_run)

union all

select
    run_id,
    false as is_split,
    event_id as arrival,
    trace_id,
    settles_at,
    {{ close_columns }}
from {{ ref('traced_runs') }}
where run_id is not null and {{ is_changed("trace_id", "trace_ids") }}
