"""A decoded record as a flat row, and the Arrow type of that row."""

from collections.abc import Iterable
from typing import Any, TypeVar

import pyarrow as pa
from msgspec import UNSET

from pipelines.producers.switchboard import shapes
from pipelines.producers.switchboard.values import is_absent

T = TypeVar("T")

TIME, TEXT, FLAG, WHOLE = pa.timestamp("ms"), pa.string(), pa.bool_(), pa.int64()


def _typed(kind: pa.DataType, names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, kind) for name in names.split()]


_MODEL_USAGE = pa.struct(
    [
        ("model", TEXT),
        *_typed(WHOLE, "input_tokens output_tokens cache_read_tokens cache_write_tokens"),
        ("usd", pa.float64()),
        ("is_usd_null", FLAG),
    ]
)
_FRICTION = pa.struct([("category", TEXT), *_typed(WHOLE, "count duration_ms")])

# Line by line, these are the values of `close_row`.
CLOSE_ROW = pa.struct(
    [
        *_typed(TEXT, "run_id status agent model repository"),
        *_typed(TEXT, "requester channel review_head head_sha"),
        *_typed(TIME, "written_at received_at started_at finished_at restart_until_at"),
        *_typed(FLAG, "is_provisional is_restarting is_reply_ok"),
        *_typed(TEXT, "failure_kind answer_ending"),
        *_typed(TEXT, "setup_requested setup_reason setup_seeding setup_backend"),
        *_typed(FLAG, "has_setup is_restored is_reallocated"),
        *_typed(FLAG, "has_route has_parent"),
        *_typed(TEXT, "verdict preset machine_class identity"),
        ("profile_minutes", pa.float64()),
        *_typed(WHOLE, "pull_request steps events tool_calls turns"),
        *_typed(WHOLE, "getting_ready_ms thinking_ms tools_ms finishing_up_ms"),
        *_typed(WHOLE, "overhead_ms not_recorded_ms not_loaded_ms"),
        ("finding_severities", pa.list_(TEXT)),
        ("usage_by_model", pa.list_(_MODEL_USAGE)),
        ("frictions", pa.list_(_FRICTION)),
        ("unreadable_measures", pa.list_(TEXT)),
        *(("is_review_posted", FLAG), ("posted_head", TEXT)),
    ]
)

_NO_FAILURE, _NO_ANSWER, _NO_SETUP = shapes.Failure(), shapes.AnswerOutcome(), shapes.Setup()
_NO_VERDICT, _NO_PROFILE, _NO_USAGE = shapes.Verdict(), shapes.Profile(), shapes.Usage()
_NO_DIAGNOSIS, _NO_SHAPE, _NO_POST = shapes.Diagnosis(), shapes.TimeShape(), shapes.ReviewPost()


def close_row(r: shapes.Record, written_at: int | None, unreadable: list[str]) -> tuple[Any, ...]:
    setup, verdict = r.setup or _NO_SETUP, r.verdict or _NO_VERDICT
    profile, usage = r.profile or _NO_PROFILE, r.usage or _NO_USAGE
    diagnosis, post = r.diagnosis or _NO_DIAGNOSIS, r.review_post or _NO_POST
    shape = diagnosis.shape or _NO_SHAPE
    return (
        r.id, r.status, r.agent, r.model, r.repo,
        r.user_id, r.channel_id, r.review_head, r.head_sha,
        written_at, r.received_at, r.started_at, r.finished_at, r.restart_until,
        r.provisional is True, r.restarting is True, r.reply_ok,
        (r.failure or _NO_FAILURE).kind, (r.answer_outcome or _NO_ANSWER).ending,
        setup.requested, setup.reason, setup.seeding, setup.backend,
        r.setup is not None, setup.restored is True, setup.reallocated is True,
        r.route is not None and _is_present(r.route),
        r.parent_run_id is not None and _is_present(r.parent_run_id),
        verdict.verdict, profile.preset, profile.machine, profile.identity,
        profile.minutes,
        r.target_pr, r.step_count, r.event_count, diagnosis.tool_calls, usage.turns,
        shape.getting_ready_ms, shape.thinking_ms, shape.tools_ms, shape.finishing_up_ms,
        shape.overhead_ms, shape.not_recorded_ms, shape.not_loaded_ms,
        [finding.severity for finding in verdict.findings if finding] if verdict.findings else (),
        _model_usage(usage.by_model) if usage.by_model else (),
        _frictions(diagnosis.by_category) if diagnosis.by_category else (),
        unreadable,
        post.posted, post.head,
    )  # fmt: skip


def _is_present(value: object) -> bool:
    return value is not False and not is_absent(value)


def _model_usage(by_model: dict[str, shapes.ModelUsage]) -> list[tuple[Any, ...]]:
    return [
        (
            model, m.input_tokens, m.output_tokens, m.cache_read_tokens, m.cache_write_tokens,
            None if m.usd is UNSET else m.usd, m.usd is None,
        )
        for model, m in _in_key_order(by_model)
    ]  # fmt: skip


def _frictions(by_category: dict[str, shapes.Friction]) -> list[tuple[Any, ...]]:
    return [(category, f.count, f.duration_ms) for category, f in _in_key_order(by_category)]


def _in_key_order(entries: dict[str, T]) -> Iterable[tuple[str, T]]:
    """So that the order of keys does not tell two equal events apart.

    Sorting the lists in Polars, after the keys are tidied, would double the cost of a close.
    """
    if len(entries) == 1:
        return entries.items()
    return sorted(entries.items(), key=lambda entry: entry[0].strip().lower())
