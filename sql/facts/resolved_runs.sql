{% set stated = ["agent", "repository", "requester", "pull_request", "task", "model", "surface", "attempt"] %}
with gathered as (
    select
        closes.run_id,
        {% for column in ["producer", "outcome", "stated_finish_at", "finished_at"] %}
        arg_min_null(closes.{{ column }}, place) as {{ column }},
        {% endfor %}
        arg_min_null(error_type, place) as error_type,
        arg_min_null(duration_ms, place) as duration_ms,
        {% for column in stated + ["default_agent", "review", "conversation"] %}
        arg_min({{ column }}, place) as {{ column }},
        {% endfor %}
        coalesce(arg_min(started_at, place) filter (closes.is_final), min(started_at)) as started_at,
        min(requested_at) as requested_at,
        bool_and(has_optional_outcome) as has_optional_outcome,
        -- A bill often comes late, and replaces the one before.
        arg_max(usage, (closes.is_final, arrival)) filter (len(usage) > 0) as usage,
        arg_min(running_total, place) filter (len(running_total) > 0) as running_total,
        max(min_tokens) as min_tokens,
        arg_min(default_labels, place) filter (len(default_labels) > 0) as default_labels
    from {{ ref('linked_closes') }} as closes
    inner join {{ ref('run_observations') }} using (event_id)
    group by closes.run_id
),

given as (
    select
        {% for name in ["agent", "repository", "requester", "model", "task", "pullRequest"] %}
        min(value) filter (name = '{{ name }}') as {{ name | lower }},
        {% endfor %}
        run_id
    from {{ ref('run_defaults') }}
    group by run_id
),

timed as (
    select
        gathered.*,
        state,
        state = 'swept' and not has_optional_outcome as is_unfinished,
        epoch_ms(stated_finish_at) - epoch_ms(started_at) as elapsed_ms,
        finished_at < date_trunc('day', clock_at) - to_days({{ param('requester_days') }}::integer) as is_outlived
    from gathered
    inner join {{ ref('run_states') }} using (run_id)
    cross join {{ ref('refresh_clock') }}
)

select
    timed.run_id,
    timed.producer,
    timed.state,
    timed.finished_at,
    timed.stated_finish_at is null as is_time_estimated,
    coalesce(timed.elapsed_ms < 0, false) as ends_before_its_start,
    case
        when timed.is_unfinished or timed.elapsed_ms < 0 then null
        when timed.state = 'swept' then nullif(timed.elapsed_ms, 0)
        else coalesce(timed.duration_ms, timed.elapsed_ms)
    end as wall_ms,
    if(
        timed.started_at >= timed.requested_at,
        epoch_ms(timed.started_at) - epoch_ms(timed.requested_at),
        null
    ) as queued_ms,
    if(timed.is_unfinished, 'error', timed.outcome) as outcome,
    case
        when timed.is_unfinished then 'unfinished'
        when timed.outcome not in ('success', 'cancellation') then timed.error_type
    end as error_type,
    coalesce(timed.agent, given.agent, timed.default_agent) as agent,
    coalesce(timed.repository, given.repository) as repository,
    -- What was given for a file holds for its runs of any age, so it is hidden here, run by run.
    if(
        timed.is_outlived and coalesce(timed.requester, given.requester) is not null,
        'forgotten',
        coalesce(timed.requester, given.requester)
    ) as requester,
    coalesce(timed.task, given.task) as task,
    coalesce(timed.pull_request, try_cast(given.pullrequest as bigint)) as pull_request,
    timed.model,
    given.model as given_model,
    timed.surface,
    timed.attempt,
    timed.conversation,
    timed.review,
    timed.usage,
    timed.running_total,
    timed.min_tokens,
    timed.default_labels
from timed
left join given using (run_id)
