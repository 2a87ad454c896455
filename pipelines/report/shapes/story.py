"""The story of one run id."""

from typing import Annotated, TypedDict

from pipelines.core.json import Json
from pipelines.report.shapes.common import Instant, about
from pipelines.report.shapes.usage import Tokens


class Event(TypedDict):
    file: str
    line: int
    kind: str
    status: str | None
    writtenAt: Instant | None
    finishedAt: Instant | None
    weight: int | None
    counted: bool
    duplicate: bool
    why: Annotated[str, about("What became of it, in words.")]


class QuarantinedLine(TypedDict):
    file: str
    line: int
    reason: str
    resolvedAt: Instant | None


class RunRow(TypedDict):
    """Its row of `runs`. It has that table's other columns too."""

    finishedAt: Instant
    producer: str
    agent: str | None
    model: str | None
    outcome: str | None
    errorType: str | None
    workspace: str | None
    setupReason: str | None
    wallMs: int | None
    gettingReadyMs: int | None
    costUsd: float | None
    unpricedTokens: int | None


class UsageRow(Tokens):
    """A row of `run_usage`. It has that table's other columns too."""

    model: str | None
    costUsd: float | None
    costBasis: str | None
    unpricedTokens: int | None


class Story(TypedDict):
    runId: str
    state: str | None
    why: Annotated[str, about("Why it is in that state, in words.")]
    conflict: Annotated[bool, about("A later terminal close has another outcome.")]
    events: Annotated[list[Event], about("In order of arrival.")]
    quarantined: list[QuarantinedLine]
    run: RunRow | None
    review: Annotated[Json | None, about("Its row of `reviews`.")]
    usage: list[UsageRow]
    labels: dict[str, str]
