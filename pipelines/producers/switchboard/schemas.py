"""Pandera schemas for incoming events. A row that breaks a rule is quarantined."""

from collections.abc import Iterator

import polars as pl

from pipelines.core import vocabulary
from pipelines.core.times import EARLIEST_MS, END_MS, LOOKS_LIKE_SECONDS, OUT_OF_RANGE
from pipelines.models.rules import Rule, RuleSchema, one_of, required
from pipelines.producers.facts import MAX_MEASURE
from pipelines.producers.switchboard.close_fields import CLOSE_FIELDS, Field
from pipelines.producers.switchboard.decode import Kind
from pipelines.producers.switchboard.outcome import backend, is_fallback, requested, seeding
from pipelines.producers.switchboard.points import MAX_BLOB_BYTES, REVIEW_POINT, RUN_POINT, Layout


def valid_run_id(field: str = "run_id") -> list[Rule]:
    well_formed = pl.col("run_id").str.contains(f"^{vocabulary.RUN_ID_PATTERN}$")
    return [
        required("run_id", field),
        Rule("run_id", field, "is not 1 to 64 of A-Z a-z 0-9 _ -", well_formed),
    ]


def error_type_matches_outcome(field: str = "error_type") -> list[Rule]:
    """Return rules that require an error type unless the run succeeded or was cancelled."""
    expects_no_error = pl.col("outcome").is_in(["success", "cancellation"])
    has_error = pl.col("error_type").is_not_null()
    return [
        Rule(
            "error_type",
            field,
            "is set on a success or cancellation",
            ~expects_no_error | ~has_error,
        ),
        Rule("error_type", field, "is missing for this outcome", expects_no_error | has_error),
    ]


def _rules_of(field: Field) -> Iterator[Rule]:
    if field.is_required:
        yield required(field.column, field.path)
    if field.allowed:
        yield one_of(field.column, field.allowed, field.path)


_wants_resident = requested == "resident"
_plain_resident = _wants_resident & pl.col("setup_reason").is_null() & backend.is_null()

_CLOSE_RULES = [
    *valid_run_id("id"),
    *(rule for field in CLOSE_FIELDS for rule in _rules_of(field)),
    Rule(
        "setup_requested",
        "setup.requested",
        "is missing",
        ~pl.col("has_setup") | requested.is_not_null(),
    ),
    Rule(
        "setup_reason",
        "setup.reason",
        "is a fallback word, which needs setup.requested resident",
        ~is_fallback | _wants_resident,
    ),
    Rule(
        "setup_seeding",
        "setup.seeding",
        "needs a fallback word in setup.reason",
        seeding.is_null() | is_fallback,
    ),
    Rule(
        "is_restored",
        "setup.restored",
        "needs setup.requested resident, with no reason and no backend",
        ~pl.col("is_restored") | _plain_resident,
    ),
]


def _point_rules(layout: Layout) -> list[Rule]:
    def width(column: str, field: str, widths: tuple[int, ...]) -> Rule:
        fits = pl.col("is_padded") | pl.col(column).is_in(widths)
        return Rule(column, field, f"must hold {' or '.join(map(str, widths))}", fits)

    finish, finish_field = pl.col("finished_at"), layout.field("finished_at")
    in_seconds = finish.is_between(EARLIEST_MS // 1000, END_MS // 1000, closed="left")
    return [
        width("index_count", "indexes", (1,)),
        width("blob_count", "blobs", layout.blob_widths),
        width("double_count", "doubles", (len(layout.doubles),)),
        Rule(
            "oversized_text",
            "a blob or index",
            f"is over {MAX_BLOB_BYTES} bytes",
            pl.col("oversized_text").is_null(),
        ),
        *valid_run_id(layout.field("run_id")),
        required("finished_at", finish_field),
        Rule("finished_at", finish_field, LOOKS_LIKE_SECONDS, ~in_seconds),
        Rule(
            "finished_at",
            finish_field,
            OUT_OF_RANGE,
            finish.is_between(EARLIEST_MS, END_MS, closed="left"),
        ),
    ]


_RUN_POINT_RULES = [
    *_point_rules(RUN_POINT),
    required("status", RUN_POINT.field("status")),
    *(
        one_of(name, vocabulary.VOCABULARIES[name], RUN_POINT.field(name))
        for name in ("status", "outcome", "workspace")
    ),
    *error_type_matches_outcome(RUN_POINT.field("error_type")),
]

_number = pl.col("pull_request").cast(pl.Int64, strict=False)
_REVIEW_POINT_RULES = [
    *_point_rules(REVIEW_POINT),
    required("verdict", REVIEW_POINT.field("verdict")),
    one_of("verdict", vocabulary.VERDICTS.values(), REVIEW_POINT.field("verdict")),
    Rule(
        "pull_request",
        REVIEW_POINT.field("pull_request"),
        "is not a pull request number",
        pl.col("pull_request").is_null() | _number.is_between(1, MAX_MEASURE).fill_null(False),
    ),
]
_RULES = {
    Kind.CLOSE: _CLOSE_RULES,
    Kind.RUN_POINT: _RUN_POINT_RULES,
    Kind.REVIEW_POINT: _REVIEW_POINT_RULES,
    Kind.LIVE_LIST: [required("observed_at", "at")],
    Kind.FAILED_WRITES: [required("observed_at", "at")],
}
SCHEMAS = {kind: RuleSchema(kind, rules) for kind, rules in _RULES.items()}
