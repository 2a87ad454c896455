"""Find the runs that a refresh must rebuild.

Raw tables are append-only. A closed Switchboard run depends only on its own events, a traced run on
its trace, and any other run on the facts linked to it by some id. So a run's rows stay valid until
another such event arrives, however late.
"""

from datetime import datetime

from pipelines.core.vocabulary import SWITCHBOARD
from pipelines.runs.shared_ids import SUFFIX_MARK
from pipelines.runs.switchboard import RUN_TABLES
from pipelines.warehouse.connection import Connection, records, scalar, table_names
from pipelines.warehouse.tables import Lineage

_REPORTED_ID = f"split_part(run_id, '{SUFFIX_MARK}', 1)"
_EVENTS = " union all ".join(f"select run_id, event_id from {table}" for table in RUN_TABLES)

LINEAGE: Lineage = {
    "last_load_id": [("loaded_events", "load_id"), ("raw_file_reads", "load_id")],
    "last_revision": [("raw_file_values", "revision")],
    "clock_at": [("refresh_clock", "clock_at")],
    "unloaded_files": [("raw_unloaded_files", "file")],
    "run_ids": [
        *((table, "run_id") for table in (*RUN_TABLES, "raw_run_facts", "superseded_closes")),
        ("raw_duplicates", "original_event_id"),
        ("raw_quarantine", "event_id"),
    ],
    "trace_ids": [("raw_spans", "trace_id"), ("raw_pushed_values", "subject")],
    "fact_ids": [("raw_run_facts", "event_id"), ("raw_calls", "event_id")],
}

_CURRENT_STATE = """
    select
        null::varchar as since_build_id,
        (
            select coalesce(max(load_id), 0)::integer
            from (select load_id from raw_file_reads union all select load_id from loaded_events)
        ) as last_load_id,
        (select coalesce(max(revision), 0) from raw_file_values) as last_revision,
        (select clock_at from refresh_clock) as clock_at,
        (
            select coalesce(list(file || ':' || from_event_id order by file), [])
            from raw_unloaded_files
        ) as unloaded_files,
        []::varchar[] as run_ids,
        []::varchar[] as trace_ids,
        []::bigint[] as fact_ids
"""
_PREVIOUS_BUILD = f"""
    select
        getvariable('published_build') as build,
        before.last_load_id as load, before.last_revision as revision
    from changed_runs as before, ({_CURRENT_STATE}) as present
    where build is not null
        and before.unloaded_files = present.unloaded_files and before.clock_at <= present.clock_at
"""
_TOUCHED_EVENTS = """
    create or replace temp table touched as
    with files as (
        select file from raw_file_values where revision > $revision
        union
        select file from raw_file_reads
        group by file
        having max(load_id) > $load and count(distinct (reading, format)) > 1
    )
    select event_id from loaded_events where load_id > $load
    union
    select event_id from loaded_events semi join files using (file)
    union
    select original_event_id
    from raw_duplicates
    where event_id >= (select min(first_event_id) from raw_file_reads where load_id > $load)
        -- A quarantined line that is retried keeps its old event id.
        or event_id in (select event_id from raw_quarantine where resolved_at is not null)
        or file in (select file from files)
"""
# An incremental build holds its new rows in memory. So everything is built from nothing when the
# new events are more than this, and also more than a tenth of all events.
MAX_INCREMENTAL_EVENTS = 100_000
_IS_MUCH_OF_THE_HISTORY = """
    select count(*) > greatest(?, (select count(*) from loaded_events) / 10) from touched
"""
_IDS_OF_FACTS = """(
    select
        event_id, unnest([run_id, conversation, row_start, ci_attempt] || included_call_ids) as id
    from raw_run_facts
    union all
    select
        event_id,
        -- The last id is the running total, by which `distinct_calls` detects a replayed call.
        unnest([
            call_id, run_id, conversation, request_id, split_part(call_id, ':', 2),
            if(is_last_resort, regexp_extract(call_id, '[^:]*$'), null)
        ]) as id
    from raw_calls
    union all
    select
        event_id,
        unnest([
            trace_id, response_id, request_id,
            if(role = 'turn', 'claude-code:' || conversation, null)
        ]) as id
    from raw_spans
)"""
_START_LINKED_IDS = f"""
    create or replace temp table linked as
    select id from {_IDS_OF_FACTS} semi join touched using (event_id) where id is not null
    union
    select subject from raw_pushed_values semi join touched using (event_id)
    union
    select {_REPORTED_ID} from run_states where state = 'provisional'
    union
    select trace_id from traced_runs
    semi join (from run_states where state = 'provisional') using (run_id)
    union
    -- So that `calls` always holds every call that has no run.
    select call_id from calls where run_id is null
"""
_LINKED_FACTS = f"(select event_id from {_IDS_OF_FACTS} semi join linked using (id))"
_ADD_LINKED_IDS = f"""
    insert into linked
    select distinct id
    from {_IDS_OF_FACTS} semi join {_LINKED_FACTS} using (event_id) anti join linked using (id)
    where id is not null
"""
_STORE_CHANGES = f"""
    with traces as (
        select trace_id from raw_spans semi join linked on id = trace_id
    ),
    changed as (
        select run_id from ({_EVENTS}) semi join touched using (event_id)
        union
        -- The clock, the live lists and the quarantine can change these runs.
        select run_id from run_states where state <> 'closed' and producer = '{SWITCHBOARD}'
        union
        select run_id from superseded_closes
        union
        select run_id from run_states semi join linked on id = {_REPORTED_ID}
        union
        select run_id from traced_runs semi join traces using (trace_id) where run_id is not null
    )
    update changed_runs
    set since_build_id = ?,
        run_ids = (select coalesce(list(run_id), []) from changed),
        trace_ids = (select coalesce(list(trace_id), []) from traces),
        fact_ids = (select coalesce(list(distinct event_id), []) from {_LINKED_FACTS})
"""


def build_changed_runs(connection: Connection, _clock: datetime) -> None:
    """List the runs, traces and facts to rebuild. A null ``since_build_id`` means all of them."""
    has_previous = "changed_runs" in table_names(connection)
    previous = records(connection, _PREVIOUS_BUILD) if has_previous else []
    connection.execute(f"create or replace table changed_runs as {_CURRENT_STATE}")
    if not previous:
        return
    build_id = previous[0].pop("build")
    connection.execute(_TOUCHED_EVENTS, previous[0])
    if scalar(connection, _IS_MUCH_OF_THE_HISTORY, [MAX_INCREMENTAL_EVENTS]):
        return
    connection.execute(_START_LINKED_IDS)
    while scalar(connection, _ADD_LINKED_IDS):
        pass
    connection.execute(_STORE_CHANGES, [build_id])
