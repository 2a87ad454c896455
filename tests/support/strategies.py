"""Hypothesis strategies for sequences of valid events.

Ids and times come from small pools, so that ties and boundaries are the rule, not the exception.
"""

from datetime import UTC, datetime
from functools import cache
from itertools import pairwise

from hypothesis import strategies as st

from tests.support.events import (
    DAY,
    MINUTE,
    T0,
    as_analytics_row,
    close,
    envelope,
    live_list,
    review_point,
    run_point,
)

CLOCK = T0 + 5 * MINUTE  # The default deadline of a close that finishes at T0.
ID_PREFIX = "run-"
RUN_IDS = tuple(ID_PREFIX + letter for letter in "abc")
UNKNOWN = "added_tomorrow"


@cache
def among(*values):
    """Cached, since Hypothesis spends longer on checking a new strategy than on a draw."""
    return st.sampled_from(values)


def maybe(*values):
    return among(None, *values)


def _iso(ms):
    return datetime.fromtimestamp(ms / 1000, UTC).isoformat(timespec="milliseconds")


def _spelled(times):
    return times | times.map(_iso)


# Either side of the clock's deadline, and of the first midnight of each standard window.
finish_times = st.sampled_from([T0 - 1, T0, T0 + 1]) | st.sampled_from(
    [T0 - DAY // 2 - (days - 1) * DAY - early for days in (1, 7, 30, 90) for early in (0, 1)]
)
write_times = _spelled(st.sampled_from([T0 - 1, T0, T0 + 1]))
deadlines = _spelled(st.sampled_from([T0, CLOCK - 1, CLOCK, CLOCK + 1]))
optional_write_times, optional_deadlines = st.none() | write_times, st.none() | deadlines
walls = st.sampled_from([-1, 0, MINUTE - 1, MINUTE, 7 * MINUTE, 31 * MINUTE])
weights = st.sampled_from([1, 1, 2, 10])
agents = st.sampled_from(["review", "review", "review", " Review", "coding", None])

setups = st.one_of(
    st.none(),
    st.fixed_dictionaries({"requested": st.just("resident"), "restored": st.booleans()}),
    st.fixed_dictionaries(
        {"requested": st.sampled_from(["resident", "cold", "blank"])},
        optional={
            "reason": st.sampled_from(["sandbox_start_timeout", "ref_unresolved", UNKNOWN]),
            "backend": st.sampled_from(["local", "e2b"]),
        },
    ),
    st.fixed_dictionaries(
        {
            "requested": st.just("resident"),
            "reason": st.sampled_from(["workload_unverified", "deploy_fence", UNKNOWN]),
        },
        optional={
            "seeding": st.sampled_from(
                ["snapshot", "fresh_no_snapshot", "fresh_after_seed_failure"]
            ),
            "backend": st.sampled_from(["local", "e2b"]),
        },
    ),
)
verdicts = st.none() | st.fixed_dictionaries(
    {
        "verdict": st.sampled_from(["approve", "request_changes"]),
        "findings": st.lists(
            st.sampled_from([{"severity": word} for word in ("blocking", "nit", UNKNOWN)]),
            max_size=3,
        ),
    }
)


@st.composite
def closes(draw, ids, flags):
    finished_at = draw(finish_times)
    kind = draw(maybe("policy_refusal", "provider_transient", "restart_unclaimed", UNKNOWN))
    ending = draw(maybe("answered", "time_budget", "interrupted", "soft_stop", UNKNOWN))
    record = close(
        draw(ids),
        **flags,
        status=draw(among("completed", "failed", "interrupted", "stopped_hard")),
        agent=draw(agents),
        channelId=draw(maybe("slack:C1", "web:home", f"{UNKNOWN}:C1")),
        userId=draw(maybe("slack:U1", "web:U2")),
        startedAt=finished_at - draw(walls),
        receivedAt=draw(maybe(finished_at - 2 * MINUTE)),
        finishedAt=finished_at,
        writtenAt=draw(optional_write_times),
        restartUntil=draw(optional_deadlines) if flags.get("restarting") else None,
        failure=kind and {"kind": kind},
        answerOutcome=ending and {"ending": ending},
        replyOk=draw(maybe(True, False)),
        setup=draw(setups),
        targetPr=draw(maybe(1, 2)),
        verdict=draw(verdicts),
    )
    written_at = draw(optional_write_times)
    return envelope(record, written_at) if written_at else record


@st.composite
def run_points(draw, ids):
    status, outcome, error_type = draw(
        st.sampled_from(
            [
                ("completed", "success", ""),
                ("completed", "timeout", "turn_budget"),
                ("stopped_soft", "cancellation", ""),
                ("failed", "error", "provider_transient"),
                ("failed", "error", UNKNOWN),
            ]
        )
    )
    workspace, reason = draw(
        st.sampled_from(
            [
                ("resident", ""),
                ("", ""),
                ("sandbox_snapshot", "workload_full"),
                ("sandbox_fresh", UNKNOWN),
                ("none", UNKNOWN),
            ]
        )
    )
    return run_point(
        draw(ids),
        width=draw(among(20, 16)),
        status=status,
        outcome=outcome,
        error_type=error_type,
        workspace=workspace,
        setup_reason=reason,
        surface=draw(among("slack", "cli", "", UNKNOWN)),
        wall_ms=draw(walls),
        getting_ready_ms=draw(among(0, 4_000, 70_000)),
        finished_ms=draw(finish_times),
    )


def review_points(ids):
    return st.builds(
        review_point,
        ids,
        verdict=st.sampled_from(["approved", "changes_requested"]),
        pull_request=st.sampled_from(["", "1", "2"]),
        findings=st.integers(0, 3),
        finished_ms=finish_times,
    )


def in_either_form(points):
    return points | st.builds(as_analytics_row, points, weights)


def live_lists(ids):
    # Only the newest list within a day counts, so that offset is drawn most often.
    offsets = [DAY, DAY, DAY, DAY + 1, 0, -1, -DAY, -DAY - 1]
    return st.builds(
        lambda offset, live: live_list(CLOCK + offset, *live),
        st.sampled_from(offsets),
        st.lists(ids, min_size=1, unique=True),
    )


@cache
def _kinds_of_event(run_id):
    ids = st.just(run_id)
    kinds = [
        closes(ids, {"restarting": True}),
        closes(ids, {}),
        closes(ids, {"provisional": True}) | closes(ids, {"provisional": True, "restarting": True}),
        in_either_form(run_points(ids)),
        in_either_form(review_points(ids)),
    ]
    return st.lists(st.sampled_from(kinds), min_size=1, max_size=3)


@st.composite
def histories(draw, run_id):
    """One id's events. Its kinds are drawn first, or nearly every id would end up closed."""
    chosen = draw(_kinds_of_event(run_id))
    return [event for kind in chosen for event in draw(st.lists(kind, min_size=1, max_size=3))]


@st.composite
def event_sequences(draw, run_ids=RUN_IDS):
    """The histories of a few ids, shuffled together with live lists and duplicates."""
    events = [event for run_id in run_ids for event in draw(histories(run_id))]
    events += draw(st.lists(live_lists(st.sampled_from(run_ids)), max_size=3))
    events += draw(st.lists(st.sampled_from(events), max_size=3))
    return draw(st.permutations(events))


@st.composite
def in_batches(draw, events, count):
    """The events in their order, cut into `count` batches of which some may be empty."""
    cuts = draw(st.lists(st.integers(0, len(events)), min_size=count - 1, max_size=count - 1))
    edges = [0, *sorted(cuts), len(events)]
    return [events[start:end] for start, end in pairwise(edges)]
