"""The report's ``delivery``: whether verdicts reach GitHub, and how soon."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, NotRequired, TypedDict, get_args

from pipelines.core.errors import CloseoutError
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.core.times import iso
from pipelines.delivery.last_sweep import delivery_clock, last_sweep_file
from pipelines.models.sql_files import model_sql
from pipelines.report.aggregates import Aggregates, local_day
from pipelines.report.engines import sites_of
from pipelines.report.figures import Day, Instant, Rows, describe, group_rows, row_as, total
from pipelines.warehouse.connection import Connection, connect, records, scalar

VerdictState = Literal["delivered", "waiting", "refused", "expired"]
STATES: tuple[VerdictState, ...] = get_args(VerdictState)
MAX_LISTED = 50

_SCOPED = f"""
    with delivery_scope as (
        select ?::timestamp as from_at, ?::timestamp as until_at, ?::varchar as repository
    ),
    scoped_verdicts as not materialized ({model_sql("delivery", "scoped_verdicts")})
"""
_NOT_DELIVERED = f"""
    select execution_id, repository, state, completed_at, waited_ms, last_error
    from scoped_verdicts
    where state <> 'delivered'
    order by state <> 'waiting', completed_at, execution_id
    limit {MAX_LISTED}
"""
_IN_THE_REPOSITORY = "repository = coalesce((select repository from delivery_scope), repository)"
_OUTSTANDING = f"""
    from ({model_sql("delivery", "outstanding_executions")})
    where {_IN_THE_REPOSITORY}
    order by state <> 'waiting', since_at, execution_id
"""
_RECENTLY_REFUSED = f"""
    select count(*) as verdicts from verdicts, delivery_clock
    where {_IN_THE_REPOSITORY} and state = 'refused' and completed_at >= clock_at - interval 30 day
"""
_WITHHELD = f"""
    from withheld_reviews
    where {_IN_THE_REPOSITORY} and withheld_at >= (select from_at from delivery_scope)
        and withheld_at < (select until_at from delivery_scope)
    order by withheld_at desc, run_id
"""


class VerdictCounts(TypedDict):
    delivered: int
    waiting: int
    refused: Annotated[int, describe("Verdicts that were abandoned or superseded.")]
    expired: Annotated[int, describe("Undelivered for over 7 days.")]


class DeliveryDay(VerdictCounts):
    day: Day


class Installation(TypedDict):
    installationId: int
    owed: int
    backlog: Annotated[int, describe("Its verdicts that are waiting.")]
    quotaRemaining: int | None
    quotaLimit: int | None
    quotaResetsAt: Instant | None
    pausedUntilAt: Instant | None


class _Execution(TypedDict):
    executionId: str
    repository: str
    lastError: str | None


class Undelivered(_Execution):
    state: VerdictState
    completedAt: Instant
    waitedMs: int


class Outstanding(_Execution):
    """An undelivered verdict of the last 30 days, or a check that is still open, in any range."""

    state: Literal["waiting", "expired", "unconcluded"]
    sinceAt: Instant


class WithheldReview(TypedDict):
    runId: str
    repository: str
    reason: str
    withheldAt: Instant


class Delivery(VerdictCounts):
    refreshedAt: Annotated[Instant, describe("The clock of the last refresh or sweep.")]
    owed: Annotated[int, describe("All verdicts that finished in the range, delivered or not.")]
    p50Ms: Annotated[int | None, describe("The median delay from finish to delivery.")]
    p95Ms: Annotated[int | None, describe("The 95th percentile of that delay.")]
    oldestWaiting: Undelivered | None
    byDay: list[DeliveryDay]
    installations: list[Installation]
    notDelivered: Annotated[list[Undelivered], describe("The first 50, waiting ones first.")]
    withheld: Annotated[int, describe("Reviews whose verdicts are not sent.")]
    withheldReviews: Annotated[list[WithheldReview], describe("The latest 50 withheld reviews.")]
    outstanding: list[Outstanding]
    refusedIn30Days: Annotated[int, describe("Refused in the last 30 days, in any range.")]


class DeliverySection(TypedDict):
    delivery: NotRequired[
        Annotated[
            Delivery | None, describe("Absent when it is off; null without a readable store.")
        ]
    ]


def delivery_section(aggregates: Aggregates, settings: Settings) -> DeliverySection:
    """Build ``delivery`` from the live store, because checks change between refreshes.

    There is no key when delivery is off. The value is null when the store is missing or unreadable.
    """
    if not settings.shows_delivery or sites_of(aggregates.snapshot):
        return {}
    from pipelines.delivery.tables import copy_store  # Loads PyArrow.

    folder = settings.folder
    if folder.delivery_store.exists() and (clock := delivery_clock(folder)):
        with suppress(CloseoutError), connect() as connection:
            copy_store(folder, connection, clock)
            connection.execute(f"create table verdicts as {model_sql('delivery', 'verdicts')}")
            return {"delivery": _summarize_delivery(connection, aggregates)}
    return {"delivery": None}


def delivery_inputs(folder: DataFolder) -> list[Path]:
    """List the files whose change makes a cached report's ``delivery`` out of date."""
    return [folder.delivery_store, Path(f"{folder.delivery_store}-wal"), last_sweep_file(folder)]


def _summarize_delivery(connection: Connection, aggregates: Aggregates) -> Delivery:
    scope = aggregates.scope

    def rows(query: str, ending: str = "") -> Rows:
        chosen = [scope.from_at, scope.until_at, scope.repository]
        return records(connection, f"{_SCOPED} select * from ({query}) {ending}", chosen)

    day = local_day(scope, "completed_at")
    counts = rows(model_sql("delivery", "verdicts_by_day", local_day=day))
    (delay,) = rows(model_sql("delivery", "delivery_delay"))
    backlogs = rows(model_sql("delivery", "backlog_by_installation"), "order by backlog desc, 1")
    pending = [row_as(Undelivered, row) for row in rows(_NOT_DELIVERED)]
    withheld = rows(_WITHHELD)
    days = group_rows(counts, "day")
    return {
        "refreshedAt": iso(scalar(connection, "select clock_at from delivery_clock")),
        "owed": total(counts, "verdicts"),
        **_count_by_state(counts),
        "p50Ms": delay["p50_ms"],
        "p95Ms": delay["p95_ms"],
        "oldestWaiting": next((row for row in pending if row["state"] == "waiting"), None),
        "byDay": [{"day": str(day), **_count_by_state(days[day])} for day in scope.days],
        "installations": [row_as(Installation, row) for row in backlogs],
        "notDelivered": pending,
        "withheld": len(withheld),
        "withheldReviews": [row_as(WithheldReview, row) for row in withheld[:MAX_LISTED]],
        "outstanding": [row_as(Outstanding, row) for row in rows(_OUTSTANDING)],
        "refusedIn30Days": rows(_RECENTLY_REFUSED)[0]["verdicts"],
    }


def _count_by_state(counts: Rows) -> VerdictCounts:
    states = group_rows(counts, "state")
    return row_as(VerdictCounts, {state: total(states[state], "verdicts") for state in STATES})
