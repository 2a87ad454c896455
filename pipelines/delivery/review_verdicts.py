"""The pipeline's own review verdicts, as executions for the sweep to deliver."""

from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.core.settings import Delivery
from pipelines.core.text import counted
from pipelines.core.times import from_ms, to_ms
from pipelines.core.vocabulary import SEVERITIES
from pipelines.core.wording import label
from pipelines.delivery.checks import REPOSITORY
from pipelines.delivery.store import Execution, open_delivery_store
from pipelines.delivery.sweep import OLDEST_MS
from pipelines.warehouse.connection import records
from pipelines.warehouse.snapshots import open_snapshot, refresh_clock

_REVIEWS = """
    select * from reviews
    semi join (
        select run_id from runs
        where producer in ? and (producer = 'switchboard' or outcome = 'success')
    ) using (run_id)
    where source = 'close' and finished_at > ? and repository is not null
        and verdict in ('approved', 'changes_requested')
        and regexp_full_match(head_revision, '[0-9a-fA-F]{40}')
    order by finished_at, run_id
"""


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
        # Old history is never posted, even if the setting was first seen on an old --as-of.
        reviews = records(
            snapshot, _REVIEWS, [list(settings.producers), from_ms(max(since, now - OLDEST_MS))]
        )
        with store.transaction():
            return sum(
                store.add(_execution(review, check_name, installations[owner], now))
                for review in reviews
                if (owner := review["repository"].partition("/")[0]) in installations
                and REPOSITORY.fullmatch(review["repository"])
            )


def _execution(review: Json, check_name: str, installation: int, now: int) -> Execution:
    severities = ", ".join(f"{review[f'{word}_findings']:,} {word}" for word in SEVERITIES)
    findings = counted(review["findings"], "finding")
    return Execution(
        f"review:{review['run_id']}",
        check_name,
        review["repository"],
        review["head_revision"].lower(),
        "success" if review["verdict"] == "approved" else "failure",
        started_at=to_ms(review["finished_at"]) - (review["duration_ms"] or 0),
        completed_at=now,
        summary=f"{label(review['verdict'])}. {findings}: {severities}.",
        installation_id=installation,
    )
