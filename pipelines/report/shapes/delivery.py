"""The report's ``delivery``."""

from typing import Annotated, Literal, NotRequired, TypedDict

from pipelines.report.shapes.common import Day, Instant, about

VerdictState = Literal["delivered", "waiting", "refused", "expired"]


class VerdictCounts(TypedDict):
    delivered: int
    waiting: int
    refused: Annotated[int, about("Given up, or superseded.")]
    expired: Annotated[int, about("Undelivered for over 7 days.")]


class DeliveryDay(VerdictCounts):
    day: Day


class Installation(TypedDict):
    installationId: int
    owed: int
    backlog: Annotated[int, about("Its verdicts that are waiting.")]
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
    """Whatever the range: an undelivered verdict of the last 30 days, or a check left open."""

    state: Literal["waiting", "expired", "unconcluded"]
    sinceAt: Instant


class WithheldReview(TypedDict):
    runId: str
    repository: str
    reason: str
    withheldAt: Instant


class Delivery(VerdictCounts):
    refreshedAt: Annotated[Instant, about("The clock of the last refresh or sweep.")]
    owed: Annotated[int, about("All verdicts that finished in the range, delivered or not.")]
    p50Ms: Annotated[int | None, about("The median delay from finish to delivery.")]
    p95Ms: Annotated[int | None, about("The 95th percentile of the same.")]
    oldestWaiting: Undelivered | None
    byDay: list[DeliveryDay]
    installations: list[Installation]
    notDelivered: Annotated[list[Undelivered], about("The first 50, waiting ones first.")]
    withheld: Annotated[int, about("Reviews whose verdicts are not sent.")]
    withheldReviews: Annotated[list[WithheldReview], about("The latest 50 of those.")]
    outstanding: list[Outstanding]
    refusedIn30Days: Annotated[int, about("Whatever the range.")]


class DeliverySection(TypedDict):
    delivery: NotRequired[
        Annotated[Delivery | None, about("Absent when it is off; null without a readable store.")]
    ]
