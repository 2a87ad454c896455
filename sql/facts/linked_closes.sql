with closes as (
    select
        coalesce(into_run_id, run_id) as whole_run_id,
        log_event is not null as is_from_logs,
        arg_min(producer, into_run_id is not null) over (partition by coalesce(into_run_id, run_id)) as producer,
        has_optional_outcome and not is_from_logs as is_from_transcript,
        event_id, is_final, outcome, seen_at, settles_at, file_modified_at,
        -- The earliest final close ranks first, or else the latest observation. The other columns
        -- break ties, so that the order of loading does not matter.
        row_number() over (
            partition by coalesce(into_run_id, run_id)
            order by
                into_run_id is not null,
                is_final desc,
                if(is_final, 1, -1) * epoch_ms(seen_at) nulls last,
                progress desc,
                (outcome, error_type, started_at, duration_ms, default_agent, default_labels, review),
                (agent, repository, requester, pull_request, task, model, surface, attempt, conversation),
                arrival
        ) as own_place
    from {{ ref('run_observations') }}
    left join {{ ref('run_merges') }} using (run_id)
    where is_part is not false
),

-- Logs only imply an ending. They decide if no other source has an ending, and no transcript is as recent.
last_words as (
    select
        whole_run_id,
        arg_min_null(outcome, own_place) filter (not is_from_logs) is null
        and coalesce(
            max(seen_at) filter (is_from_logs) > max(seen_at) filter (is_from_transcript) + interval 1 second, true
        ) as do_logs_decide
    from closes
    group by whole_run_id
),

ranked_closes as (
    select closes.*, row_number() over (partition by whole_run_id order by is_from_logs <> do_logs_decide, own_place) as place
    from closes
    inner join last_words using (whole_run_id)
),

run_times as (
    select whole_run_id, arg_min(seen_at, place) as seen_at, arg_min(file_modified_at, place) as file_modified_at
    from ranked_closes
    group by whole_run_id
),

last_calls as (
    select coalesce(into_run_id, run_id) as whole_run_id, max(called_at) as called_at
    from {{ ref('calls') }}
    left join {{ ref('run_merges') }} using (run_id)
    group by coalesce(into_run_id, run_id)
)

select
    whole_run_id as run_id,
    event_id,
    producer,
    place,
    if(outcome is null, 'provisional', 'terminal') as kind,
    is_final,
    outcome,
    if(outcome is null, greatest(run_times.seen_at, called_at), run_times.seen_at) as stated_finish_at,
    coalesce(stated_finish_at, run_times.file_modified_at) as finished_at,
    if(outcome is null, finished_at + interval 6 hour, settles_at) as deadline_at
from ranked_closes
inner join run_times using (whole_run_id)
left join last_calls using (whole_run_id)
