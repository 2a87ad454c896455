{% from "events.sql" import is_changed, still_loaded with context %}
with latest_readings as (
    select file, arg_max_null(reading, load_id) as reading
    from {{ ref('raw_file_reads') }}
    group by file
),

-- Reads whose format was misdetected: a later release read the same bytes and rejected that format.
mistaken_reads as (
    select earlier.file, earlier.load_id
    from {{ ref('raw_file_reads') }} as earlier
    inner join {{ ref('raw_file_reads') }} as later
        on earlier.file = later.file and earlier.checksum = later.checksum
    where earlier.load_id < later.load_id and earlier.format is not null and later.signature is not null
        and (later.format is null or (earlier.format like 'Claude Code %' and later.format like 'Cursor %'))
),

changed_facts as (
    select *
    from {{ still_loaded("raw_run_facts") }} as facts
    anti join mistaken_reads using (file, load_id)
    where {{ is_changed("event_id", "fact_ids") }}
),

replaced_facts as (
    -- A row that was cut off in its last cell is replaced by the row that it grew into.
    select cut.event_id
    from (select * from changed_facts where may_be_cut) as cut
    inner join changed_facts as grown on cut.row_start = grown.row_start and cut.line = grown.line
    where starts_with(grown.run_id, cut.run_id) and (not grown.may_be_cut or grown.arrival > cut.arrival)
        and (cut.sender is null or cut.sender = grown.sender)

    union all

    -- So is a run of which only the first line had been written.
    select first_line.event_id
    from (select * from changed_facts where not is_final and progress = 0) as first_line
    inner join changed_facts as grown on first_line.origin = grown.origin
    where (grown.is_final or grown.progress > 0) and (first_line.sender is null or first_line.sender = grown.sender)

    union all

    -- And so is a row that was edited in place. With a new agent or start, it would look like another run.
    select event_id
    from changed_facts
    where producer = 'custom' and is_final
        and file in (select file from {{ ref('raw_file_reads') }} group by file having count(*) > 1)
    qualify load_id < max(load_id) over (partition by file, line, reading, run_id, seen_at, outcome, usage)
),

-- When a file is read again with corrected columns, outcomes or time zone, the new reading wins.
facts as (
    select facts.*, facts.reading is not distinct from latest_readings.reading as is_current_reading
    from changed_facts as facts
    anti join replaced_facts using (event_id)
    left join latest_readings using (file)
    qualify is_current_reading = max(is_current_reading) over (partition by file, run_id)
)

select event_id, arrival from facts
