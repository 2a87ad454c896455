"""The producer's events, key by key. A key that is not here is never parsed or stored."""

from typing import Any

from msgspec import UNSET, UnsetType, field

from pipelines.producers.switchboard.values import (
    Amount,
    Count,
    Double,
    Duration,
    Fields,
    Measures,
    PullRequest,
    StrictCount,
    Time,
    Weight,
)


class Failure(Fields):
    kind: str | None = None


class AnswerOutcome(Fields):
    ending: str | None = None


class Setup(Fields):
    requested: str | None = None
    reason: str | None = None
    seeding: str | None = None
    restored: bool | None = None
    reallocated: bool | None = None
    backend: str | None = None


class ReviewFinding(Fields):
    severity: str | None = None


class Verdict(Fields):
    verdict: str | None = None
    findings: list[ReviewFinding] | None = None


class ReviewPost(Fields):
    posted: bool | None = None
    head: str | None = None


class Profile(Fields):
    preset: str | None = None
    machine: str | None = None
    identity: str | None = None
    minutes: Amount | None = None


class ModelUsage(Measures):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    usd: Amount | UnsetType | None = UNSET


class Usage(Measures):
    turns: Count | None = None
    by_model: dict[str, ModelUsage] | None = None


class TimeShape(Measures):
    getting_ready_ms: Duration | None = None
    thinking_ms: Duration | None = None
    tools_ms: Duration | None = None
    finishing_up_ms: Duration | None = None
    overhead_ms: Duration | None = None
    not_recorded_ms: Duration | None = None
    not_loaded_ms: Duration | None = None


class Friction(Measures):
    count: Count | None = None
    duration_ms: Duration | None = None


class Diagnosis(Measures):
    tool_calls: Count | None = None
    shape: TimeShape | None = None
    by_category: dict[str, Friction] | None = None


class Record(Fields):
    id: str | None = None
    status: str | None = None
    provisional: bool | None = None
    restarting: bool | None = None
    written_at: Time | None = None
    received_at: Time | None = None
    started_at: Time | None = None
    finished_at: Time | None = None
    restart_until: Time | None = None
    agent: str | None = None
    model: str | None = None
    repo: str | None = None
    user_id: str | None = None
    channel_id: str | None = None
    failure: Failure | None = None
    answer_outcome: AnswerOutcome | None = None
    reply_ok: bool | None = None
    setup: Setup | None = None
    target_pr: PullRequest | None = None
    review_head: str | None = None
    head_sha: str | None = None
    verdict: Verdict | None = None
    review_post: ReviewPost | None = None
    profile: Profile | None = None
    route: Any = None
    parent_run_id: Any = None
    step_count: Count | None = None
    event_count: Count | None = None
    usage: Usage | None = None
    diagnosis: Diagnosis | None = None


class CleanClose(Record):
    """A bare or enveloped close that needs no tidying. Any other kind fails to decode as one."""

    record: Record | None = None
    blobs: None = None
    blob1: None = None
    live_run_ids: None = None
    failed_writes: None = None


class Envelope(Fields):
    record: Any  # Read apart, so that its fields have one name, with or without an envelope.
    written_at: Time | None = None


class Point(Fields):
    indexes: list[str | None] | None = None
    blobs: list[str | None] | None = None
    doubles: list[Double | None] | None = None
    weight: Weight | None = field(default=None, name="_sample_interval")


class LiveList(Fields):
    live_run_ids: list[str | None]
    at: Time | None = None


class FailedCounts(Fields):
    run: StrictCount | None = None
    review: StrictCount | None = None


class FailedWrites(Fields):
    failed_writes: FailedCounts
    at: Time | None = None
