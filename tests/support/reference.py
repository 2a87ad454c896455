"""A plain Python model of the way from events to rows, to compare the pipeline with.

It plays well-formed events one at a time, as a store would, and shares no code or vocabulary
with the pipeline, so that a mistake in one does not hide in the other.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from unicodedata import normalize

GRACE_MS = 5 * 60_000
DAY_MS = 24 * 60 * 60_000

SURFACES = ("slack", "mcp", "web", "http", "cli")
BUDGET_ENDINGS = ("time_budget", "turn_budget")
FAILURE_KINDS = (
    "policy_refusal",
    "provider_transient",
    "model_stream_incomplete",
    "sandbox_fleet_busy",
    "restart_unclaimed",
    "harness_ending_unconfirmed",
    "runtime_shutdown_unconfirmed",
    "tool_recovery_exhausted",
)
FALLBACK_WORDS = (
    "workload_full",
    "workload_unverified",
    "fleet_draining",
    "deploy_fence",
    "workspace_preserved",
    "settlement_pending",
    "recreate_in_progress",
    "image_stale",
    "memory_pressure",
    "owner_unverified",
    "attach_failed",
    "not_resident",
    "resident_unreachable",
    "restore_failed",
    "resident_not_serviceable",
    "reattach_refused",
    "fallback_other",
)
LOST_WORDS = (
    "sandbox_start_timeout",
    "stopped_in_drain",
    "resident_claim_error",
    "ref_unresolved",
    "registration_mismatch",
    "seed_claim_refused",
    "lost_other",
)
ERROR_TYPES = (
    *FAILURE_KINDS,
    *LOST_WORDS,
    *BUDGET_ENDINGS,
    "interrupted",
    "answer_interrupted",
    "reply_failed",
    "unclassified",
)
VERDICTS = {"approve": "approved", "request_changes": "changes_requested"}


@dataclass
class Resolution:
    states: dict = field(default_factory=dict)
    conflicts: set = field(default_factory=set)
    runs: dict = field(default_factory=dict)
    reviews: dict = field(default_factory=dict)


def resolve(events, clock_ms, quarantined_ids=frozenset()):
    store = _Store(clock_ms)
    for event in events:
        store.play(event)

    resolution = Resolution()
    for run_id, held in store.by_id.items():
        is_spared = run_id in store.live_ids or run_id in quarantined_ids
        state, run = _state_and_run(held, clock_ms, is_spared)
        review = _review_of_close(held.terminal, run) if held.terminal else held.review_point
        if state:
            resolution.states[run_id] = state
        if run:
            resolution.runs[run_id] = run
        if review:
            resolution.reviews[run_id] = review
        if len(held.terminal_outcomes) > 1:
            resolution.conflicts.add(run_id)
    return resolution


@dataclass
class _Held:
    """The best candidate of each kind that one id has had so far."""

    terminal: dict | None = None
    terminal_outcomes: set = field(default_factory=set)
    restarting: dict | None = None
    has_provisional: bool = False
    run_point: dict | None = None
    review_point: dict | None = None


class _Store:
    """Replaces a candidate only with a strictly better one, so a tie goes to the first arrival."""

    def __init__(self, clock_ms):
        self.clock_ms = clock_ms
        self.by_id = defaultdict(_Held)
        self.live_at = 0
        self.live_ids = set()

    def play(self, event):
        event = {key: value for key, value in event.items() if value is not None}
        weight = int(event.get("_sample_interval", 1))
        if "blobs" in event:
            self._play_point(event["blobs"], event["doubles"], weight)
        elif "blob1" in event:
            blobs = [event[f"blob{position}"] for position in range(1, 21)]
            doubles = [event[f"double{position}"] for position in range(1, 21)]
            self._play_point(blobs, doubles, weight)
        elif "liveRunIds" in event:
            self._play_live_list(_ms(event["at"]), event["liveRunIds"])
        elif "record" in event:
            record = event["record"]
            written_at = event.get("writtenAt") or record.get("writtenAt")
            self._play_close(record | {"writtenAt": written_at})
        elif "failedWrites" not in event:
            self._play_close(event)

    def _play_close(self, close):
        held = self.by_id[close["id"].strip()]
        if close.get("provisional"):
            held.has_provisional = True
        elif close.get("restarting"):
            held.restarting = _best(held.restarting, close, lambda c: (-_deadline(c), _order(c)))
        else:
            held.terminal_outcomes.add(_outcome(close)[0])
            held.terminal = _best(held.terminal, close, _order)

    def _play_point(self, blobs, doubles, weight):
        if blobs[0] == "1":
            held = self.by_id[blobs[15]]
            held.run_point = _best(
                held.run_point,
                _run_of_point(blobs, doubles, weight),
                lambda run: (run["weight"], run["outcome"] is None),
            )
        elif blobs[0] == "review-1":
            held = self.by_id[blobs[1]]
            review = {
                "verdict": _word(blobs[5]),
                "pull_request": int(blobs[3]) if blobs[3] else None,
                "findings": int(doubles[2]),
                "weight": weight,
            }
            held.review_point = _best(held.review_point, review, lambda row: row["weight"])

    def _play_live_list(self, at, run_ids):
        if abs(at - self.clock_ms) > DAY_MS or at < self.live_at:
            return
        if at > self.live_at:
            self.live_at, self.live_ids = at, set()
        self.live_ids.update(run_ids)


def _best(stored, incoming, rank):
    return incoming if stored is None or rank(incoming) < rank(stored) else stored


def _state_and_run(held, clock_ms, is_spared):
    if held.terminal:
        return "closed", _run_of_close(held.terminal)
    if held.run_point:
        return "fromPoint", held.run_point
    if held.restarting and _deadline(held.restarting) < clock_ms and not is_spared:
        sweep = {"status": "interrupted", "outcome": "error", "error_type": "restart_unclaimed"}
        return "swept", _run_of_close(held.restarting) | sweep
    if held.restarting:
        return "awaitingSuccessor", None
    return ("provisional" if held.has_provisional else None), None


def _order(close):
    return _ms(close.get("writtenAt") or close["finishedAt"])


def _deadline(close):
    until = close.get("restartUntil")
    return _ms(until) if until else _ms(close["finishedAt"]) + GRACE_MS


def _run_of_close(close):
    outcome, error_type = _outcome(close)
    finished_ms = _ms(close["finishedAt"])
    prefix, colon, _ = (close.get("channelId") or "").strip().partition(":")
    return {
        "status": _word(close["status"]),
        "outcome": outcome,
        "error_type": error_type,
        "workspace": _workspace(close),
        "setup_reason": _setup_reason(close),
        "surface": prefix if colon and prefix in SURFACES else None,
        "wall_ms": max(0, finished_ms - _ms(close.get("receivedAt") or close["startedAt"])),
        "finished_ms": finished_ms,
        "weight": 1,
    }


def _run_of_point(blobs, doubles, weight):
    surface, workspace, reason, outcome = map(_word, blobs[16:] or [""] * 4)
    if reason and reason not in FALLBACK_WORDS + LOST_WORDS:
        reason = "lost_other" if workspace == "none" else "fallback_other"
    return {
        "status": _word(blobs[4]),
        "outcome": outcome,
        "error_type": _or_unclassified(_word(blobs[5]), ERROR_TYPES),
        "workspace": workspace,
        "setup_reason": reason,
        "surface": surface if surface in SURFACES else None,
        "wall_ms": max(0, int(doubles[0])),
        "finished_ms": int(doubles[19]),
        "weight": weight,
    }


def _review_of_close(close, run):
    verdict = _nested_word(close, "verdict", "verdict")
    is_review = _word(close.get("agent")) == "review"
    if not is_review or not verdict or run["error_type"] == "restart_unclaimed":
        return None
    return {
        "verdict": VERDICTS[verdict],
        "pull_request": int(close["targetPr"]) if close.get("targetPr") else None,
        "findings": len(close["verdict"].get("findings") or []),
        "weight": 1,
    }


def _outcome(close):
    status = _word(close["status"])
    kind = _or_unclassified(_nested_word(close, "failure", "kind"), FAILURE_KINDS)
    ending = _nested_word(close, "answerOutcome", "ending")
    if status in ("stopped_soft", "stopped_hard"):
        return "cancellation", None
    if status == "interrupted":
        return "error", "restart_unclaimed" if kind == "restart_unclaimed" else "interrupted"
    if status == "failed":
        return _outcome_of_failed(close, kind, ending)
    if ending in BUDGET_ENDINGS:
        return "timeout", ending
    if ending == "interrupted":
        return "error", "answer_interrupted"
    if ending in ("hard_stop", "soft_stop"):
        return "cancellation", None
    return "success", None


def _outcome_of_failed(close, kind, ending):
    if kind == "policy_refusal":
        return "failure", kind
    if kind:
        return "error", kind
    if (reason := _setup_reason(close)) in LOST_WORDS:
        return "error", reason
    if close.get("replyOk") is False:
        return "error", "reply_failed"
    if ending in BUDGET_ENDINGS:
        return "timeout", ending
    return "error", "unclassified"


def _setup_reason(close):
    reason = _nested_word(close, "setup", "reason")
    if reason is None or reason in FALLBACK_WORDS + LOST_WORDS:
        return reason
    got_a_workspace = (
        _nested_word(close, "setup", "seeding")
        or _nested_word(close, "setup", "backend")
        or _word(close["status"]) == "completed"
    )
    asked_for_resident = _nested_word(close, "setup", "requested") == "resident"
    return "fallback_other" if asked_for_resident and got_a_workspace else "lost_other"


def _workspace(close):
    if not close.get("setup"):
        return None
    reason = _setup_reason(close)
    if reason in LOST_WORDS:
        return "none"
    if backend := _nested_word(close, "setup", "backend"):
        return backend
    if reason:
        seeded = {"snapshot": "sandbox_snapshot", "fresh_after_seed_failure": "sandbox_seed_failed"}
        return seeded.get(_nested_word(close, "setup", "seeding"), "sandbox_fresh")
    if (requested := _nested_word(close, "setup", "requested")) != "resident":
        return f"sandbox_{requested}"
    return "resident_restored" if close["setup"].get("restored") else "resident"


def _or_unclassified(word, known):
    return word if word is None or word in known else "unclassified"


def _nested_word(close, parent, key):
    return _word((close.get(parent) or {}).get(key))


def _word(text):
    return normalize("NFC", (text or "").strip()).lower() or None


def _ms(time):
    try:
        return int(float(time))
    except ValueError:
        return round(datetime.fromisoformat(time).timestamp() * 1000)
