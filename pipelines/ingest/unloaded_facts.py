"""Keep unloaded facts out when they are received or pulled again, and let all others in.

Nobody chooses which of the receiver's files a fact lands in. So the unload of such a file ends at
its last loaded event, and what was unloaded is recognised by a fingerprint of each fact.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pipelines.core.format_names import FACTS_FORMAT
from pipelines.forgetting.people import FORGOTTEN
from pipelines.models.sql_files import model_sql
from pipelines.warehouse.connection import Connection, has_rows, table_names


class _Identity(NamedTuple):
    """What makes two facts the same, as lists of SQL expressions.

    Fingerprints are stored, so these must not change. They leave out what a later release may read
    differently from the same file, and keep all that a sender may correct.
    """

    fields: str
    people: str = "null"  # The fields that `forget` can rewrite.


# These tools write their own files, so nobody corrects and resends their runs.
_IS_FROM_A_TOOL = (
    "producer in ('claude-code', 'codex', 'copilot', 'cursor', 'gemini', 'opencode', 'github')"
)
_CORRECTABLE_FIELDS = """
    outcome, error_type, epoch_ms(requested_at), epoch_ms(started_at), duration_ms, attempt, agent,
    model, repository, pull_request, surface, task, review.verdict, review.head_revision,
    review.findings, review.blocking_findings,
    [
        json_array(
            u.model, u.input_tokens, u.output_tokens, u.cache_read_tokens, u.cache_write_tokens,
            u.cost_usd
        )
        for u in usage
    ]
"""
_IDENTITIES = {
    "raw_run_facts": _Identity(
        "regexp_replace(run_id, ':open$', ':started'), conversation, epoch_ms(seen_at), outcome,"
        f" if({_IS_FROM_A_TOOL}, null, json_array({_CORRECTABLE_FIELDS}))",
        f"if({_IS_FROM_A_TOOL}, null, json_array(requester, labels))",
    ),
    "raw_calls": _Identity(
        "split_part(call_id, ':compaction:', 1),"
        " coalesce(request_id, run_id, conversation)"  # A gateway may use one id for all its calls.
    ),
    "raw_listings": _Identity("repository, total, run_ids"),
    "raw_spans": _Identity("trace_id, span_id, start_ns, end_ns"),
    "raw_pull_requests": _Identity("repository, number, epoch_ms(updated_at)"),
    "raw_dropped_logs": _Identity("service, records, times_digest"),
    "raw_pushed_values": _Identity("epoch_ms(given_at)"),
}
_FACT_FILES = f"select file from raw_file_reads where format = '{FACTS_FORMAT}'"


def _fingerprints_sql(table: str) -> str:
    """Return a subquery for each row's digests. A fingerprint is `fields:people[:sender]`."""
    fields, people = (f"json_array({part})::varchar" for part in _IDENTITIES[table])
    return f"""(
        select
            event_id, load_id, file, left(sha256({fields}), 20) as fields,
            left(sha256({people}), 6) as people, left(sha256(sender), 12) as sender_digest,
            contains({people}, '"{FORGOTTEN}"') as is_forgotten
        from {table}
    )"""


def withdrawn_events_sql() -> str:
    """Return a query for the ids of the events that an unload excludes."""
    return f"""
        with loaded_events as not materialized ({model_sql("staging", "loaded_events")})
        select event_id from ({model_sql("staging", "unloaded_events")}) where is_withdrawn
    """


def remember_facts(connection: Connection, files: Sequence[str]) -> None:
    """Add the fingerprints of the facts that no longer count now that these files are unloaded."""
    facts = " union all ".join(f"from {_fingerprints_sql(table)}" for table in _IDENTITIES)
    connection.execute(
        f"""
        with withdrawn as (
            select event_id, file, concat_ws(':', fields, people, sender_digest) as mark
            from ({facts}) semi join ({withdrawn_events_sql()}) using (event_id)
        ),
        by_file as (
            select file, mark from withdrawn
            union all
            select copies.file, mark
            from withdrawn inner join raw_duplicates as copies
                on withdrawn.event_id = copies.original_event_id
        )
        update raw_unloaded_files as unloaded
        set fingerprints = list_distinct(list_concat(fingerprints, (
            select list(mark) from by_file where by_file.file = unloaded.file
        )))
        where file in (select unnest(?::varchar[]))
        """,
        [list(files)],
    )


def drop_unloaded_facts(connection: Connection, load_id: int, files: Sequence[str]) -> None:
    """Delete this load's copies of unloaded facts in these files, and count them as duplicates."""
    if not (files and has_rows(connection, "raw_unloaded_files")):
        return
    for table in _IDENTITIES:
        connection.execute(
            f"""
            create or replace temp table sent_again as
            select event_id, file
            from {_fingerprints_sql(table)} as new
            semi join (select unnest(fingerprints) as mark from raw_unloaded_files)
                on new.fields = split_part(mark, ':', 1)
                and (new.people = split_part(mark, ':', 2) or new.is_forgotten)
                -- Unloading one sender's copy of a fact must not keep out another sender's.
                and split_part(mark, ':', 3) in ('', new.sender_digest)
            where load_id = $load and file in (select unnest($files::varchar[]))
            """,
            {"load": load_id, "files": list(files)},
        )
        connection.execute(f"""
            delete from {table} where event_id in (select event_id from sent_again);
            insert into load_copies (file) select file from sent_again;
        """)


def migrate_format_4_unloads(connection: Connection) -> None:
    """Migrate from format 4, where an unload also hid everything that the receiver added later."""
    if not {"raw_unloaded_files", *_IDENTITIES} <= set(table_names(connection)):
        return
    connection.execute(f"""
        update raw_unloaded_files as unloaded
        set until_event_id = (
            -- A later copy of such a file was unloaded whole, though it may hold later runs too.
            select if(unloaded.copy_of is null, max(first_event_id + events_read), 0)
            from raw_file_reads as reads
            where reads.file = unloaded.file and reads.load_id <= unloaded.content_load_id
        )
        where file in ({_FACT_FILES});

        -- Unloaded facts that were sent again did not count, and must not begin to count now.
        delete from raw_duplicates as copies
        using raw_unloaded_files as unloaded
        where copies.file = unloaded.file and copies.event_id >= unloaded.until_event_id
            and copies.original_event_id in (
                select event_id
                from ({model_sql("staging", "loaded_events")}) as firsts
                semi join raw_unloaded_files as earlier on firsts.file = earlier.file
                    and firsts.event_id >= earlier.from_event_id
                    and firsts.event_id < coalesce(earlier.until_event_id, firsts.event_id + 1)
            );

        delete from raw_unloaded_files where until_event_id = 0;
    """)
    files = connection.execute("select file from raw_unloaded_files").fetchall()
    remember_facts(connection, [file for (file,) in files])
