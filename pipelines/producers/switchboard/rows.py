"""Polars expressions that build run rows and review rows from closes and from points."""

from collections.abc import Collection

import polars as pl

from pipelines.core import vocabulary
from pipelines.forgetting.people import FORGOTTEN
from pipelines.producers.switchboard.outcome import (
    ERROR_TYPE,
    OTHERWISE,
    OUTCOME,
    SETUP_REASON,
    WORKSPACE,
    first_match,
    in_vocabulary,
    start_kind,
    status,
)
from pipelines.producers.switchboard.points import REVIEW_POINT, RUN_POINT

Columns = dict[str, pl.Expr]

_COMMON_COLUMNS = {
    "producer": pl.lit(vocabulary.SWITCHBOARD),
    "finished_at": pl.col("finished_at"),
    "finished_on": pl.col("finished_at").dt.date(),
}
_WALL_MS = (
    (pl.col("finished_at") - pl.coalesce("received_at", "started_at"))
    .dt.total_milliseconds()
    .clip(lower_bound=0)
)
_WAIT_MS = (pl.col("started_at") - pl.col("received_at")).dt.total_milliseconds()
_QUEUED_MS = pl.when(_WAIT_MS >= 0).then(_WAIT_MS)
_SURFACE = in_vocabulary(
    pl.col("channel").str.split_exact(":", 1).struct[0].str.strip_chars().str.to_lowercase(),
    vocabulary.SURFACES,
    None,
)

_CHANNEL = pl.col("channel").replace(
    {f"{name}:{FORGOTTEN}": FORGOTTEN for name in vocabulary.SURFACES}
)


def has_review(review_agents: Collection[str]) -> pl.Expr:
    """Whether a closed run gets a review row."""
    return (
        pl.col("agent").is_in(list(review_agents))
        & pl.col("verdict").is_not_null()
        & pl.col("error_type").ne_missing("restart_unclaimed")
    )


def run_from_close() -> Columns:
    """Return a run's columns from its close. Tokens and cost are the sums of ``run_usage``."""
    replied = pl.col("is_reply_ok")
    derived = {
        **_COMMON_COLUMNS,
        "weight": pl.lit(1),
        "status": status,
        "outcome": OUTCOME,
        "error_type": ERROR_TYPE,
        "workspace": WORKSPACE,
        "setup_reason": SETUP_REASON,
        "start_kind": start_kind(WORKSPACE, SETUP_REASON),
        "surface": _SURFACE,
        "channel": _CHANNEL,
        "wall_ms": _WALL_MS,
        "queued_ms": _QUEUED_MS,
        "dominant_friction": _dominant_friction(),
        "route_class": first_match([(pl.col("has_route"), "routed"), (OTHERWISE, "chosen")]),
        "reply": first_match([(replied, "ok"), (~replied, "failed"), (OTHERWISE, "none")]),
        "lineage": first_match([(pl.col("has_parent"), "child"), (OTHERWISE, "root")]),
        "is_time_estimated": pl.lit(False),
        "pull_request_number": pl.col("pull_request"),
    }
    return _copy_columns("state", *RUN_POINT.blobs, *RUN_POINT.doubles) | derived


def run_from_point() -> Columns:
    workspace = pl.col("workspace")
    reason = in_vocabulary(
        pl.col("setup_reason"),
        vocabulary.SETUP_REASONS,
        first_match([(workspace == "none", "lost_other"), (OTHERWISE, "fallback_other")]),
    )
    return {
        **_copy_columns("state", "weight", *RUN_POINT.blobs),
        # A point writes 0 for a number that was not recorded.
        **{name: pl.when(pl.col(name) > 0).then(_as_count(name)) for name in RUN_POINT.doubles},
        **{name: pl.when(pl.col(name) > 0).then(name) for name in ("cost_usd", "profile_minutes")},
        **_COMMON_COLUMNS,
        "is_time_estimated": pl.lit(False),
        "wall_ms": _as_count("wall_ms"),
        "channel": _CHANNEL,
        "error_type": in_vocabulary(pl.col("error_type"), vocabulary.ERROR_TYPES, "unclassified"),
        "setup_reason": reason,
        "start_kind": start_kind(workspace, reason),
        "dominant_friction": in_vocabulary(pl.col("dominant_friction"), vocabulary.FRICTIONS, None),
        **{
            name: in_vocabulary(pl.col(name), vocabulary.VOCABULARIES[name], None)
            for name in ("surface", "route_class", "reply", "lineage")
        },
    }


def review_from_close() -> Columns:
    severities = pl.col("finding_severities").list
    return {
        **_copy_columns("run_id", "repository", "pull_request", "requester", "has_cost", "surface"),
        "reviewer": pl.col("agent"),
        **_COMMON_COLUMNS,
        "source": pl.lit("close"),
        "weight": pl.lit(1),
        "head_revision": pl.coalesce("review_head", "head_sha"),
        "verdict": pl.col("verdict").replace(vocabulary.VERDICTS),
        "duration_ms": pl.col("wall_ms"),
        "findings": severities.len(),
        **{f"{name}_findings": severities.count_matches(name) for name in vocabulary.SEVERITIES},
    }


def review_from_point() -> Columns:
    return {
        **_copy_columns("weight", *REVIEW_POINT.blobs),
        # Bounded, so that a count times its weight fits in 64 bits.
        **{name: _as_count(name).clip(upper_bound=10**12) for name in REVIEW_POINT.doubles},
        "duration_ms": _as_count("duration_ms"),
        **_COMMON_COLUMNS,
        "source": pl.lit("point"),
        "reviewer": pl.col("run_agent").fill_null(vocabulary.REVIEW_AGENT),
        "has_cost": pl.col("has_cost").fill_null(False),
        "surface": in_vocabulary(pl.col("surface"), vocabulary.SURFACES, None),
    }


def _copy_columns(*names: str) -> Columns:
    return {name: pl.col(name) for name in names}


def _as_count(name: str) -> pl.Expr:
    return pl.col(name).clip(lower_bound=0).cast(pl.Int64)


def _dominant_friction() -> pl.Expr:
    """Return the friction category that occurred and took longest. The first listed wins a tie."""
    friction = pl.element().struct
    place = friction.field("category").replace_strict(
        vocabulary.FRICTIONS, range(len(vocabulary.FRICTIONS)), default=None, return_dtype=pl.Int64
    )
    # One number that orders by duration, then by place, so that a plain maximum decides.
    slots = len(vocabulary.FRICTIONS)
    score = friction.field("duration_ms").fill_null(0) * slots + (slots - 1 - place)
    best = pl.col("frictions").list.eval(pl.when(friction.field("count") > 0).then(score))
    return (slots - 1 - best.list.max() % slots).replace_strict(
        range(slots), vocabulary.FRICTIONS, default=None, return_dtype=pl.String
    )
