{% set reported_columns = ["agent", "repository", "pull_request", "task", "model", "surface", "attempt"] %}
with combined_closes as (
    select
        closes.run_id,
        {% for column in ["producer", "outcome", "stated_finish_at", "finished_at"] %}
        arg_min_null(closes.{{ column }}, place) as {{ column }},
        {% endfor %}
        arg_min_null(error_type, place) as error_type,
        arg_min_null(duration_ms, place) as duration_ms,
        {% for column in reported_columns + ["default_agent", "default_repository", "branch", "review", "conversation"] %}
        arg_min({{ column }}, place) as {{ column }},
        {% endfor %}
        min(owner) as owner,
        arg_min(requester, (owner is null, log_event is null, place)) as requester,
        coalesce(
            arg_min(started_at, place) filter (closes.is_final),
            arg_min(started_at, (log_event is not null, started_at))
        ) as started_at,
        min(requested_at) as requested_at,
        bool_and(has_optional_outcome) as has_optional_outcome,
        -- Usage is often reported late, so the newest report wins, unless it is from a shorter copy.
        arg_max(usage, (closes.is_final, if(closes.is_final, 0, progress), arrival)) filter (len(usage) > 0) as usage,
        arg_min(running_total, place) filter (len(running_total) > 0) as running_total,
        max(min_tokens) as min_tokens,
        arg_min(default_labels, place) filter (len(default_labels) > 0) as default_labels
    from {{ ref('linked_closes') }} as closes
    inner join {{ ref('run_observations') }} using (event_id)
    group by closes.run_id
),

defaults as (
    select
        {% for name in ["agent", "repository", "requester", "model", "task", "pullRequest", "branch"] %}
        min(value) filter (name = '{{ name }}') as {{ name | lower }},
        {% endfor %}
        run_id
    from {{ ref('run_defaults') }}
    group by run_id
),

timed_runs as (
    select
        combined_closes.*,
        state,
        state = 'swept' and not has_optional_outcome as is_unfinished,
        epoch_ms(stated_finish_at) - epoch_ms(started_at) as elapsed_ms,
        finished_at < date_trunc('day', clock_at) - to_days({{ param('requester_days') }}::integer) as is_past_retention
    from combined_closes
    inner join {{ ref('run_states') }} using (run_id)
    cross join {{ ref('refresh_clock') }}
)

select
    runs.run_id,
    runs.producer,
    runs.state,
    runs.finished_at,
    runs.stated_finish_at is null as is_time_estimated,
    coalesce(runs.elapsed_ms < 0, false) as ends_before_its_start,
    case
        when runs.is_unfinished or runs.elapsed_ms < 0 then null
        when runs.state = 'swept' then nullif(runs.elapsed_ms, 0)
        else coalesce(runs.duration_ms, runs.elapsed_ms)
    end as wall_ms,
    if(
        runs.started_at >= runs.requested_at,
        epoch_ms(runs.started_at) - epoch_ms(runs.requested_at),
        null
    ) as queued_ms,
    if(runs.is_unfinished, 'error', runs.outcome) as outcome,
    case
        when runs.is_unfinished then 'unfinished'
        when runs.outcome not in ('success', 'cancellation') then runs.error_type
    end as error_type,
    coalesce(runs.agent, defaults.agent, runs.default_agent) as agent,
    coalesce(runs.repository, defaults.repository, lower(runs.default_repository)) as repository,
    -- A file's `--set` requester applies to runs of any age, so retention hides it here, run by run.
    if(
        runs.is_past_retention and coalesce(runs.requester, defaults.requester) is not null,
        'forgotten',
        coalesce(runs.requester, defaults.requester)
    ) as requester,
    coalesce(runs.task, defaults.task) as task,
    coalesce(runs.pull_request, try_cast(defaults.pullrequest as bigint)) as pull_request,
    runs.model,
    defaults.model as default_model,
    runs.surface,
    runs.attempt,
    runs.conversation,
    runs.review,
    runs.usage,
    runs.running_total,
    runs.min_tokens,
    runs.default_labels,
    runs.owner,
    coalesce(runs.branch, nullif(regexp_replace(defaults.branch, '^refs/heads/', ''), 'HEAD')) as branch
from timed_runs as runs
left join defaults using (run_id)
