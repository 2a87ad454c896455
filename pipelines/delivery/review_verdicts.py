"""Copy the pipeline's review verdicts to the delivery store, for the delivery sweep to send."""

import re
from dataclasses import replace

from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.settings import Delivery
from pipelines.core.text import pluralize
from pipelines.core.times import from_ms, to_ms
from pipelines.core.vocabulary import SEVERITIES, SWITCHBOARD
from pipelines.core.wording import label
from pipelines.delivery.checks import REPOSITORY
from pipelines.delivery.schema import IS_OWED
from pipelines.delivery.store import REVIEW, WITHDRAWAL, Execution, Store, open_delivery_store
from pipelines.delivery.sweep import MAX_AGE_MS
from pipelines.models.sql_files import macro_sql
from pipelines.warehouse.connection import records, scalar
from pipelines.warehouse.snapshots import open_snapshot, refresh_clock

_IS_FAR_AHEAD = macro_sql("events", "is_far_ahead", "reviews.finished_at")
_REVIEWS = f"""
    with candidates as (
        select reviews.*, runs.status, runs.outcome
        from reviews inner join runs using (run_id)
        where run_id in (select unnest($tracked::varchar[])) or (
            runs.producer in $producers and verdict in ('approved', 'changes_requested')
            and reviews.finished_at > $since and not {_IS_FAR_AHEAD}
        )
    ),
    -- One terminal close with `false` is enough, because a green check can let a change merge.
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
_TRACKED = f"""
    select * from executions
    where id like '{REVIEW}%' and opened_at is null and (({IS_OWED}) or completed_at >= ?)
"""
_FIRST_SEEN = "select first_seen_at from review_checks where name = ?"
_FIRST_LOAD = """
    select epoch_ms(min(loaded_at))
    from (select loaded_at from loads union all select loaded_at from file_ledger)
"""
_FULL_REVISION = re.compile(r"[0-9a-f]{40}")
_UNLOADED = "its review was unloaded, or replaced by a close without one"
_WAIT_FOREVER = -1  # The sweep holds a row for a few attempts at most.


def add_review_verdicts(folder: DataFolder, settings: Delivery, check_name: str) -> int:
    """Add new verdicts, and correct those whose reviews have changed. Returns the number added.

    It sends nothing to GitHub.
    """
    with open_snapshot(folder) as snapshot, open_delivery_store(folder) as store:
        now = to_ms(refresh_clock(snapshot))
        store.query("insert or ignore into review_checks values (?, ?)", [check_name, now])
        ((since,),) = store.query(_FIRST_SEEN, [check_name])
        tracked = {
            row["id"].removeprefix(REVIEW): Execution(**row)
            for row in store.query(_TRACKED, [now - MAX_AGE_MS])
        }
        parameters = {
            "producers": list(settings.producers),
            # Old history is never posted, even if the setting was first seen on an old --as-of.
            "since": from_ms(max(since, now - MAX_AGE_MS)),
            "tracked": list(tracked),
        }
        reviews = {review["run_id"]: review for review in records(snapshot, _REVIEWS, parameters)}
        first_load = scalar(snapshot, _FIRST_LOAD) or now
        for run_id in tracked.keys() - reviews.keys():
            row = tracked[run_id]
            # After `init --reset` older reviews are missing, though nobody withdrew them.
            if not row.delivered_at or (row.completed_at or 0) >= first_load:
                _withdraw(store, row.id, _UNLOADED, now)
                _list_as_withheld(store, run_id, row.repo, _UNLOADED, now)
        return sum(
            _sync_verdict(store, review, tracked.get(run_id), settings, check_name, now)
            for run_id, review in reviews.items()
        )


def _sync_verdict(
    store: Store, review: Json, row: Execution | None, settings: Delivery, name: str, now: int
) -> bool:
    """Add, replace or withhold one review's verdict. Returns whether a verdict was added."""
    run_id, repository = review["run_id"], review["repository"] or ""
    installations = {owner.lower(): number for owner, number in settings.installations.items()}
    installation = installations.get(repository.partition("/")[0])
    review_problem, setup_problem = (
        _why_withheld(review),
        _why_not_set_up(review, settings, installation),
    )
    if row and row.delivered_at and setup_problem and not review_problem:
        return False  # A change of settings leaves delivered checks alone.
    reason = review_problem or setup_problem
    verdict = None if reason else _verdict_execution(review, name, installation, now)
    if row and (verdict is None or _verdict_fields(verdict) != _verdict_fields(row)):
        _withdraw(store, row.id, reason or "a later close changed its review", now)
    if verdict:
        store.query("delete from withheld_reviews where run_id = ?", [run_id])
        return not store.find(verdict.id) and _add_verdict(store, verdict)
    if not store.find(REVIEW + run_id):
        _list_as_withheld(store, run_id, repository, str(reason), now)
    return False


def _verdict_fields(row: Execution) -> tuple[object, ...]:
    return row.repo, row.sha, row.status, row.summary


def _withdrawal_id(row: Execution) -> str:
    return f"{WITHDRAWAL}{row.sha}:{row.id}"


def _withdraw(store: Store, execution_id: str, reason: str, now: int) -> None:
    """Remove a verdict. If GitHub may show it as an approval, queue a withdrawal.

    A failing check is not withdrawn, because GitHub lets a change merge past a neutral check.
    """
    with store.lease(execution_id, _WAIT_FOREVER) as row, store.transaction():
        store.remove(execution_id)
        if row and row.status == "success" and (row.check_run_id or row.create_attempted_at):
            withdrawal = Execution(_withdrawal_id(row), row.run, row.repo, row.sha, "skipped")
            columns = ("started_at", "installation_id", "check_run_id", "create_attempted_at")
            values = {name: getattr(row, name) for name in columns}
            summary = f"This approval was withdrawn: {reason}."
            store.add(replace(withdrawal, completed_at=now, summary=summary, **values))


def _add_verdict(store: Store, verdict: Execution) -> bool:
    """Store a verdict and return whether it is new. It reuses a pending withdrawal's check."""
    if not store.find(_withdrawal_id(verdict)):
        return store.add(verdict)
    with store.lease(_withdrawal_id(verdict), _WAIT_FOREVER) as old, store.transaction():
        if old and (old.run, old.repo) == (verdict.run, verdict.repo):
            store.remove(old.id)
            verdict = replace(
                verdict, check_run_id=old.check_run_id, create_attempted_at=old.create_attempted_at
            )
        return store.add(verdict)


def _list_as_withheld(store: Store, run_id: str, repository: str, reason: str, now: int) -> None:
    store.query(
        "insert into withheld_reviews values (?, ?, ?, ?) on conflict (run_id) do update"
        " set repo = excluded.repo, reason = excluded.reason"
        " where (repo, reason) <> (excluded.repo, excluded.reason)",
        [run_id, repository, reason, now],
    )


def _why_withheld(review: Json) -> str | None:
    """Return why a review is too doubtful to send, or None. A green check can allow a merge."""
    is_switchboard = review["producer"] == SWITCHBOARD
    ending = review["status" if is_switchboard else "outcome"]
    is_success = ending == ("completed" if is_switchboard else "success")
    has_verdict = review["verdict"] in ("approved", "changes_requested")
    has_repository = REPOSITORY.fullmatch(review["repository"] or "")
    reasons = {
        "its close has not been loaded": review["source"] != "close",
        f"its run ended as {ending or 'unknown'}": not is_success,
        "the producer did not post it": review["is_posted"] is False,
        "it neither approves nor requests changes": not has_verdict,
        "it names no repository as owner/name": not has_repository,
        "its head is not a full 40-digit commit id": not _FULL_REVISION.fullmatch(
            _check_commit(review)
        ),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _why_not_set_up(review: Json, settings: Delivery, installation: int | None) -> str | None:
    if review["producer"] not in settings.producers:
        return "its producer is not in [delivery] producers"
    return None if installation else "its repository's owner is not in [delivery.installations]"


def _check_commit(review: Json) -> str:
    """Return the commit for the check: where the review was posted, which a rebase can change."""
    reviewed, posted = (review["head_revision"] or "").lower(), review["posted_head"] or ""
    return (
        reviewed if not review["is_posted"] or (posted and reviewed.startswith(posted)) else posted
    )


def _verdict_execution(
    review: Json, check_name: str, installation: int | None, now: int
) -> Execution:
    severities = ", ".join(
        f"{review[f'{severity}_findings']:,} {severity}" for severity in SEVERITIES
    )
    findings = pluralize(review["findings"], "finding")
    return Execution(
        REVIEW + review["run_id"],
        check_name,
        review["repository"],
        _check_commit(review),
        "success" if review["verdict"] == "approved" else "failure",
        started_at=min(to_ms(review["finished_at"]) - (review["duration_ms"] or 0), now),
        completed_at=now,
        summary=f"{label(review['verdict'])}. {findings}: {severities}.",
        installation_id=installation,
    )
