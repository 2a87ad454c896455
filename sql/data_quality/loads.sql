{% from "events.sql" import without_unloaded with context %}

with reads as (
    select
        load_id,
        min(loaded_at) as loaded_at,
        count(*) as files,
        sum(accepted)::bigint as accepted
    from {{ ref('raw_file_reads') }}
    {{ without_unloaded('raw_file_reads', 'first_event_id') }}
    where tracker_table is null
    group by load_id
),

-- A bad line counts against the load that first read it, and only until it is resolved.
bad_lines as (
    select digest, min(load_id) as load_id, min(cause) as cause
    from {{ ref('raw_quarantine') }}
    {{ without_unloaded('raw_quarantine') }}
    where resolved_at is null and tracker_table is null
    group by digest
),

causes as (
    select load_id, cause, count(*) as events from bad_lines group by load_id, cause
),

quarantine_totals as (
    select
        load_id,
        sum(events)::bigint as quarantined,
        first(cause order by events desc, cause) as main_cause,
        max(events) as main_cause_events
    from causes
    group by load_id
)

select
    reads.load_id,
    reads.loaded_at,
    reads.files,
    reads.accepted,
    coalesce(quarantine_totals.quarantined, 0) as quarantined,
    quarantine_totals.main_cause,
    quarantine_totals.main_cause_events
from reads
left join quarantine_totals on reads.load_id = quarantine_totals.load_id
