"""Report what was loaded, quarantined or left unresolved, over the whole warehouse."""

from collections import Counter
from math import ceil
from typing import Annotated, TypedDict

from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.core.vocabulary import STATES
from pipelines.models.sql_files import macro_sql
from pipelines.report.engines import sites_of
from pipelines.report.figures import Instant, describe, row_as, stated_total
from pipelines.report.scope import require_one_of
from pipelines.sites.manifests import FAILED_WRITES, folder_counts
from pipelines.warehouse.connection import Connection, Readable, records, scalar
from pipelines.warehouse.snapshots import refresh_clock

MAX_ROWS = 100

# A snapshot of an earlier release has no `removed_at`, and is read until the next refresh.
_QUARANTINE = """(
    from quarantine union all by name
    (select null::timestamp as removed_at, false as is_dismissed limit 0)
)"""

LISTS = {
    "badLines": f"""
        select file, line, run_id, reason, removed_at from {_QUARANTINE}
        where resolved_at is null
        order by file, line, event_id
    """,
    "removedLines": f"""
        select file, line, reason, removed_at from {_QUARANTINE}
        where removed_at is not null and run_id is null and not is_dismissed
        order by removed_at desc, file, line, event_id
    """,
    "files": "from file_ledger order by unloaded_at is null, loaded_at desc, file desc",
    "passedOver": "from passed_over_files order by file not like 'inbox/%', file",
    "quarantine": """
        select
            cause,
            count(*) as events,
            arg_max(file || ':' || line, event_id) as place,
            arg_max(reason, event_id) as reason
        from (
            from quarantine
            where resolved_at is null
            qualify event_id = min(event_id) over (partition by digest)
        )
        group by cause
        order by events desc, cause
    """,
    "unknownWords": "from unknown_words order by occurrences desc, vocabulary, word",
    "futureEvents": "from future_events order by file, line",
    "droppedLogs": "from dropped_logs order by records desc, service, sender",
    "conflicts": """
        select run_id, finished_at, outcome, conflicting_outcome
        from run_states inner join runs using (run_id)
        where is_conflict
        order by finished_at desc, run_id
    """,
    "waiting": """
        select run_id, state, waiting_since_at
        from run_states
        where waiting_since_at is not null
        order by waiting_since_at, run_id
    """,
}


class Freshness(TypedDict):
    refreshedAt: Instant
    newestRunAt: Annotated[Instant | None, describe("The latest finish, whatever the filters.")]


class DataCounts(TypedDict):
    """Unweighted counts of run ids by state, and of data problems, over the whole history."""

    closed: int
    fromPoint: Annotated[int, describe("Runs with a metrics point but no close.")]
    swept: Annotated[int, describe("Runs that did not end by their deadline.")]
    awaitingSuccessor: int
    provisional: Annotated[int, describe("Runs that started and have not closed.")]
    conflicts: Annotated[int, describe("Runs whose closes disagree.")]
    quarantined: Annotated[int, describe("Events that were refused.")]
    unattributedTokens: Annotated[int, describe("Tokens with no run. Spend includes them.")]


class FailedWrites(TypedDict):
    """The producer's newest counts of the rows that it failed to write, whatever the range."""

    run: int | None
    review: int | None


def freshness(snapshot: Readable) -> Freshness:
    """Return the time of the last refresh, and when the newest run finished."""
    is_mistaken = macro_sql("events", "is_far_ahead", "finished_at")
    newest = scalar(snapshot, f"select max(finished_at) from runs where not {is_mistaken}")
    return {"refreshedAt": iso(refresh_clock(snapshot)), "newestRunAt": newest and iso(newest)}


def data_counts(snapshot: Readable) -> DataCounts:
    sites, counts = sites_of(snapshot), Counter(dict.fromkeys((*STATES, "conflicts"), 0))
    for folder in sites.folder_counts if sites else [folder_counts(snapshot)]:
        for state, ids, conflicts in folder.states:
            counts.update({state: ids, "conflicts": conflicts})
        counts.update(quarantined=folder.quarantined, unattributedTokens=folder.unattributed_tokens)
    return row_as(DataCounts, counts)


def failed_writes(snapshot: Readable) -> FailedWrites | None:
    if sites := sites_of(snapshot):
        pairs = [pair for folder in sites.folder_counts for pair in folder.failed_writes]
    else:
        pairs = snapshot.execute(FAILED_WRITES).fetchall()
    rows = [{"run": run, "review": review} for run, review in pairs]
    return row_as(FailedWrites, {k: stated_total(rows, k) for k in rows[0]}) if rows else None


def data_quality(snapshot: Connection, paged: str = "badLines", page: int = 1) -> Json:
    """Return the Data page's content: page ``page`` of the list ``paged``, page 1 of the others."""
    require_one_of("list", paged, LISTS)
    return {
        **freshness(snapshot),
        "data": data_counts(snapshot),
        "pullRequests": scalar(snapshot, "select count(*) from pull_requests"),
        **{
            name: _read_page(snapshot, sql, page if name == paged else 1)
            for name, sql in LISTS.items()
        },
    }


def _read_page(snapshot: Connection, query: str, page: int) -> Json:
    """Return one page of a query, or its last page if the list has shrunk since the link."""
    length = scalar(snapshot, f"select count(*) from ({query})")
    pages = max(ceil(length / MAX_ROWS), 1)
    page = min(page, pages)
    skipped = (page - 1) * MAX_ROWS
    rows = records(snapshot, f"{query} limit {MAX_ROWS} offset {skipped:d}")
    return {"length": length, "page": page, "pages": pages, "skipped": skipped, "rows": rows}
