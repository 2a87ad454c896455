"""The pipeline's own review verdicts, as executions for the sweep to deliver."""

import re

from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.settings import Delivery
from pipelines.core.text import counted
from pipelines.core.times import from_ms, to_ms
from pipelines.core.vocabulary import SEVERITIES, SWITCHBOARD
from pipelines.core.wording import label
from pipelines.delivery.checks import LEASE_WAIT_SECONDS, REPOSITORY
from pipelines.delivery.store import IS_OWED, Execution, Store, open_delivery_store
from pipelines.delivery.sweep import OLDEST_MS
from pipelines.models.sql_files import macro_sql
from pipelines.warehouse.connection import records
from pipelines.warehouse.snapshots import open_snapshot, refresh_clock

_IS_FAR_AHEAD = macro_sql("events", "is_far_ahead", "reviews.finished_at")
_REVIEWS = f"""
    with candidates as (
        select reviews.*, runs.producer, runs.status, runs.outcome
        from reviews inner join runs using (run_id)
        where producer in $producers and source = 'close' and not {_IS_FAR_AHEAD}
            and (reviews.finished_at > $since or run_id in (select unnest($unsent::varchar[])))
            and reviews.repository is not null and verdict in ('approved', 'changes_requested')
            and regexp_full_match(head_revision, '[0-9a-fA-F]{{40}}')
    ),
    -- Of all its terminal closes: a green check cannot be taken back, so one `false` is enough.
    posts as (
        select
            run_id,
            bool_and(is_review_posted) as is_posted,
            lower(arg_max(posted_head, (coalesce(written_at, finished_at), arrival))) as posted_head
        from run_events semi join candidates using (run_id)
        where kind = 'terminal'
        group by run_id
    )
    select * from candidates left join posts using (run_id) order by finished_at, run_id
"""
_PREFIX = "review:"
# A runner's own executions were opened, whatever their ids.
_UNSENT = f"""
    select * from executions
    where id like '{_PREFIX}%' and opened_at is null and {IS_OWED}
        and check_run_id is null and create_attempted_at is null
"""
_FULL_REVISION = re.compile(r"[0-9a-f]{40}")


def add_review_verdicts(folder: DataFolder, settings: Delivery, check_name: str) -> int:
    """Gives the number added. It calls nothing."""
    installations = {owner.lower(): number for owner, number in settings.installations.items()}
    with open_snapshot(folder) as snapshot, open_delivery_store(folder) as store:
        now = to_ms(refresh_clock(snapshot))
        store.query(
            "insert into review_checks values (?, ?) on conflict do nothing", [check_name, now]
        )
        ((since,),) = store.query(
            "select first_seen_at from review_checks where name = ?", [check_name]
        )
        unsent = [Execution(**row) for row in store.query(_UNSENT)]
        chosen = {
            "producers": list(settings.producers),
            # Old history is never posted, even if the setting was first seen on an old --as-of.
            "since": from_ms(max(since, now - OLDEST_MS)),
            "unsent": [row.id.removeprefix(_PREFIX) for row in unsent],
        }
        found = [
            (_execution(review, check_name, installations[owner], now), _why_withheld(review))
            for review in records(snapshot, _REVIEWS, chosen)
            if (owner := review["repository"].partition("/")[0]) in installations
            and REPOSITORY.fullmatch(review["repository"])
        ]
        # A later close or an unload still counts, until the verdict is on its way.
        standing = {_verdict(execution) for execution, reason in found if not reason}
        for row in unsent:
            if _verdict(row) not in standing:
                _take_back(store, row)
        with store.transaction():
            return sum(_add(store, execution, reason) for execution, reason in found)


def _verdict(row: Execution) -> tuple[object, ...]:
    return row.id, row.repo, row.sha, row.status, row.summary


def _take_back(store: Store, row: Execution) -> None:
    with store.lease(row.id, LEASE_WAIT_SECONDS):
        store.query(
            f"delete from executions where id = ? and id in (select id from ({_UNSENT}))", [row.id]
        )


def _add(store: Store, execution: Execution, why_withheld: str | None) -> bool:
    run_id = execution.id.removeprefix(_PREFIX)
    if not why_withheld:
        store.query("delete from withheld_reviews where run_id = ?", [run_id])
        return store.add(execution)
    if not store.find(execution.id):
        store.query(
            "insert into withheld_reviews values (?, ?, ?, ?) on conflict do nothing",
            [run_id, execution.repo, why_withheld, execution.completed_at],
        )
    return False


def _why_withheld(review: Json) -> str | None:
    """A green check can let a change merge, so a review in any doubt is not sent."""
    is_switchboards = review["producer"] == SWITCHBOARD
    ending, good = (
        (review["status"], "completed") if is_switchboards else (review["outcome"], "success")
    )
    if ending != good:
        return f"its run ended as {ending or 'unknown'}"
    if review["is_posted"] is False:
        return "the producer did not post it"
    return None if _commit(review) else "it was posted on a commit that is not known in full"


def _commit(review: Json) -> str | None:
    """Where the producer posted the review, which after a rebase is not where it was made."""
    own, posted = review["head_revision"].lower(), review["posted_head"]
    if not review["is_posted"] or (posted and own.startswith(posted)):
        return str(own)
    return posted if posted and _FULL_REVISION.fullmatch(posted) else None


def _execution(review: Json, check_name: str, installation: int, now: int) -> Execution:
    severities = ", ".join(f"{review[f'{word}_findings']:,} {word}" for word in SEVERITIES)
    findings = counted(review["findings"], "finding")
    return Execution(
        _PREFIX + review["run_id"],
        check_name,
        review["repository"],
        _commit(review) or "",
        "success" if review["verdict"] == "approved" else "failure",
        started_at=min(to_ms(review["finished_at"]) - (review["duration_ms"] or 0), now),
        completed_at=now,
        summary=f"{label(review['verdict'])}. {findings}: {severities}.",
        installation_id=installation,
    )
