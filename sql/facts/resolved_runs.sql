{% set stated = ["agent", "repository", "requester", "pull_request", "task", "model", "surface", "attempt"] %}
with accounts as (
    select
        run_accounts.*,
        coalesce(into_run_id, run_id) as whole_run_id,
        -- The earliest ending stands; without one, the furthest sighting. The rest breaks ties,
        -- so that the order of arrival plays no part.
        row_number() over (
            partition by coalesce(into_run_id, run_id)
            order by
                into_run_id is not null,
                is_final desc,
                if(is_final, 1, -1) * epoch_ms(seen_at) nulls last,
                progress desc,
                (outcome, error_type, started_at, duration_ms, default_agent, default_labels, review),
                ({{ stated | join(", ") }}, conversation),
                arrival
        ) as place
    from {{ ref('run_accounts') }}
    left join {{ ref('run_merges') }} using (run_id)
    where is_part is not false
),

gathered as (
    select
        whole_run_id as run_id,
        {% for column in ["producer", "event_id", "outcome", "error_type", "duration_ms", "settles_at"] %}
        arg_min_null({{ column }}, place) as {{ column }},
        {% endfor %}
        {% for column in stated + ["default_agent", "review", "conversation", "seen_at", "file_modified_at"] %}
        arg_min({{ column }}, place) as {{ column }},
        {% endfor %}
        coalesce(arg_min(started_at, place) filter (is_final), min(started_at)) as started_at,
        min(requested_at) as requested_at,
        bool_and(may_end_unsaid) as may_end_unsaid,
        -- A bill often comes late, and replaces the one before.
        arg_max(usage, (is_final, arrival)) filter (len(usage) > 0) as usage,
        arg_min(running_total, place) filter (len(running_total) > 0) as running_total,
        max(least_tokens) as least_tokens,
        arg_min(default_labels, place) filter (len(default_labels) > 0) as default_labels
    from accounts
    group by whole_run_id
),

conflicts as (
    select
        gathered.run_id,
        arg_min(accounts.event_id, place) as conflicting_event_id,
        arg_min(accounts.outcome, place) as conflicting_outcome
    from accounts
    inner join gathered on accounts.whole_run_id = gathered.run_id
    where accounts.is_final and accounts.outcome <> gathered.outcome
    group by gathered.run_id
),

last_calls as (
    select coalesce(into_run_id, run_id) as run_id, max(called_at) as called_at
    from {{ ref('calls') }}
    left join {{ ref('run_merges') }} using (run_id)
    group by coalesce(into_run_id, run_id)
),

given as (
    select
        {% for name in ["agent", "repository", "requester", "model", "task", "pullRequest"] %}
        min(value) filter (name = '{{ name }}') as {{ name | lower }},
        {% endfor %}
        run_id
    from {{ ref('given_values') }}
    group by run_id
),

timed as (
    select
        gathered.*,
        if(outcome is null, greatest(seen_at, called_at), seen_at) as stated_finish_at,
        coalesce(stated_finish_at, file_modified_at) as finished_at,
        if(outcome is null, finished_at + interval 6 hour, settles_at) as deadline_at,
        case
            when deadline_at >= clock_at then 'provisional'
            when outcome is null then 'swept'
            else 'closed'
        end as state,
        state = 'swept' and not may_end_unsaid as is_unfinished,
        epoch_ms(stated_finish_at) - epoch_ms(started_at) as elapsed_ms,
        finished_at < date_trunc('day', clock_at) - to_days({{ param('requester_days') }}::integer) as is_outlived
    from gathered
    left join last_calls using (run_id)
    cross join {{ ref('refresh_clock') }}
)

select
    timed.run_id,
    timed.producer,
    timed.state,
    timed.event_id,
    timed.deadline_at,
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
    timed.least_tokens,
    timed.default_labels,
    conflicts.conflicting_event_id,
    conflicts.conflicting_outcome
from timed
left join given using (run_id)
left join conflicts using (run_id)
