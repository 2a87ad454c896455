"""Derive a close's outcome, error type and workspace. In each table the first match wins."""

from collections.abc import Collection, Sequence

import polars as pl

from pipelines.core import vocabulary

OTHERWISE = pl.lit(True)


def in_vocabulary(
    value: pl.Expr, allowed: Collection[str], otherwise: str | pl.Expr | None
) -> pl.Expr:
    """Keep an allowed value or null, and replace any other value with ``otherwise``."""
    return pl.when(~value.is_in(list(allowed))).then(_text(otherwise)).otherwise(value)


def first_match(cases: Sequence[tuple[pl.Expr, str | pl.Expr | None]]) -> pl.Expr:
    """Return the value of the first true condition, like SQL's `case`."""
    result = _text(None)
    for condition, value in reversed(cases):
        result = pl.when(condition).then(_text(value)).otherwise(result)
    return result


def _text(value: str | pl.Expr | None) -> pl.Expr:
    return value if isinstance(value, pl.Expr) else pl.lit(value, pl.String)


status = pl.when("is_swept").then(pl.lit("interrupted")).otherwise("status")
ending = pl.col("answer_ending")
requested, seeding, backend = (pl.col(f"setup_{n}") for n in ("requested", "seeding", "backend"))

failure_kind = in_vocabulary(pl.col("failure_kind"), vocabulary.FAILURE_KINDS, "unclassified")

_got_a_workspace = seeding.is_not_null() | backend.is_not_null() | (pl.col("status") == "completed")
SETUP_REASON = in_vocabulary(
    pl.col("setup_reason"),
    vocabulary.SETUP_REASONS,
    first_match(
        [
            ((requested == "resident") & _got_a_workspace, "fallback_other"),
            (OTHERWISE, "lost_other"),
        ]
    ),
)
is_lost = SETUP_REASON.is_in(list(vocabulary.LOST_REASONS)).fill_null(False)
is_fallback = SETUP_REASON.is_in(list(vocabulary.FALLBACK_REASONS)).fill_null(False)

stopped = status.is_in(["stopped_soft", "stopped_hard"])
interrupted, failed, completed = (status == s for s in ("interrupted", "failed", "completed"))
unclaimed = pl.col("is_swept") | (failure_kind == "restart_unclaimed")
out_of_budget = ending.is_in(["time_budget", "turn_budget"])

# fmt: off
_OUTCOMES: list[tuple[pl.Expr, str, str | pl.Expr | None]] = [
    (stopped,                                               "cancellation", None),
    (interrupted & unclaimed,                               "error",        "restart_unclaimed"),
    (interrupted,                                           "error",        "interrupted"),
    (failed & (failure_kind == "policy_refusal"),           "failure",      "policy_refusal"),
    (failed & failure_kind.is_not_null(),                   "error",        failure_kind),
    (failed & is_lost,                                      "error",        SETUP_REASON),
    (failed & ~pl.col("is_reply_ok"),                       "error",        "reply_failed"),
    (failed & out_of_budget,                                "timeout",      ending),
    (failed,                                                "error",        "unclassified"),
    (completed & out_of_budget,                             "timeout",      ending),
    (completed & (ending == "interrupted"),                 "error",        "answer_interrupted"),
    (completed & ending.is_in(["hard_stop", "soft_stop"]),  "cancellation", None),
    (completed,                                             "success",      None),
]

WORKSPACE = first_match([
    (requested.is_null(),                    None),
    (is_lost,                                "none"),
    (backend.is_not_null(),                  backend),
    (seeding == "snapshot",                  "sandbox_snapshot"),
    (seeding == "fresh_after_seed_failure",  "sandbox_seed_failed"),
    (is_fallback,                            "sandbox_fresh"),
    (requested == "cold",                    "sandbox_cold"),
    (requested == "blank",                   "sandbox_blank"),
    (pl.col("is_restored"),                  "resident_restored"),
    (OTHERWISE,                              "resident"),
])
# fmt: on

OUTCOME = first_match([(condition, outcome) for condition, outcome, _ in _OUTCOMES])
ERROR_TYPE = first_match([(condition, error_type) for condition, _, error_type in _OUTCOMES])


def start_kind(workspace: pl.Expr, setup_reason: pl.Expr) -> pl.Expr:
    """Classify a run that asked for a resident workspace as warm, restored or cold; else null."""
    fell_back = setup_reason.is_in(list(vocabulary.FALLBACK_REASONS))
    return first_match(
        [
            (workspace == "resident", "warm"),
            (workspace == "resident_restored", "restored"),
            (workspace.is_in(vocabulary.COLD_START_WORKSPACES), "cold"),
            (workspace.is_in(vocabulary.BACKENDS) & fell_back, "cold"),
        ]
    )
