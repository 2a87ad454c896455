{% from "events.sql" import is_changed, still_loaded with context %}
{% set shared %}
    event_id, file, line, producer, is_final, progress, outcome, error_type, may_end_unsaid,
    requested_at, started_at, seen_at, duration_ms, attempt, agent, default_agent, model, repository,
    pull_request, requester, surface, task, labels, default_labels, review, usage, running_total,
    least_tokens, conversation, covers, retells, file_modified_at
{%- endset %}
with readings as (
    select file, arg_max_null(reading, load_id) as reading
    from {{ ref('raw_file_reads') }}
    group by file
),

changed as (
    select * from {{ still_loaded("raw_run_facts") }} as facts
    where {{ is_changed("event_id", "fact_ids") }}
),

-- A row that was cut off in its last cell gives way to the row that it grew into.
outgrown as (
    select cut.event_id
    from (select * from changed where may_be_cut) as cut
    inner join changed as grown on cut.row_start = grown.row_start and cut.line = grown.line
    where starts_with(grown.run_id, cut.run_id) and (not grown.may_be_cut or grown.arrival > cut.arrival)
),

-- After a file's columns, outcomes or zone were corrected, a run's misreading gives way.
facts as (
    select facts.*, facts.reading is not distinct from readings.reading as is_read_aright
    from changed as facts
    anti join outgrown using (event_id)
    left join readings using (file)
    qualify is_read_aright = max(is_read_aright) over (partition by file, run_id)
),

starts as (
    select conversation, started_at, min(run_id) as run_id
    from facts
    where run_id is not null and conversation is not null and started_at is not null
    group by conversation, started_at
),

-- A file that begins in the middle of a run goes on with the one that had last started.
continuations as (
    select unnamed.event_id, starts.run_id
    from (select * from facts where run_id is null) as unnamed
    asof join starts
        on unnamed.conversation = starts.conversation and unnamed.started_at >= starts.started_at
)

select
    coalesce(facts.run_id, continuations.run_id) as run_id,
    arrival,
    null::varchar as trace_id,
    null::timestamp as settles_at,
{{ shared }}
from facts
left join continuations using (event_id)
where coalesce(facts.run_id, continuations.run_id) is not null

union all

select
    run_id,
    event_id as arrival,
    trace_id,
    settles_at,
{{ shared }}
from {{ ref('traced_runs') }}
where run_id is not null and {{ is_changed("trace_id", "trace_ids") }}
