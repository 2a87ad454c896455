"""The final record of each synthetic run: who asked, where it ran, what it did, how it ended."""

from dataclasses import dataclass
from random import Random

from pipelines.core.json import Json
from pipelines.demo.days import Day
from pipelines.demo.synthetic import MINUTE_MS, draw, hex_id

# Each dictionary maps a value to its weight in a random draw.
_REPOSITORIES = {
    "acme/api": 28,
    "acme/web": 22,
    "acme/mobile": 13,
    "acme/billing": 11,
    "acme/infra": 10,
    "acme/search": 8,
    "acme/sdk": 5,
    "acme/docs": 3,
}
_REQUESTERS_AND_CHANNELS = {
    ("slack:U101", "slack:C10"): 17,
    ("slack:U102", "slack:C10"): 13,
    ("slack:U103", "slack:C20"): 10,
    ("slack:U104", "slack:C20"): 7,
    ("slack:U105", "slack:C30"): 4,
    ("http:ci", "http:hooks"): 15,
    ("mcp:U201", "mcp:editor"): 10,
    ("mcp:U202", "mcp:editor"): 6,
    ("web:U301", "web:home"): 7,
    ("web:U302", "web:home"): 4,
    ("cli:U401", "cli:terminal"): 5,
    ("cli:U402", "cli:terminal"): 2,
}
# Each model has its price in dollars per million input tokens.
_MODELS = {("demo/medium", 0.4): 62, ("demo/large", 1.2): 23, ("demo/small", 0.1): 15}

_STEADY_FALLBACKS = {
    "workload_unverified": 44,
    "fleet_draining": 13,
    "deploy_fence": 10,
    "workspace_preserved": 9,
    "settlement_pending": 5,
    "workload_full": 8,
    "not_resident": 5,
    "image_stale": 3,
    "fallback_other": 3,
}
_INCIDENT_FALLBACKS = {
    "workload_unverified": 95.8,
    "fleet_draining": 1.4,
    "deploy_fence": 1,
    "workspace_preserved": 0.8,
    "settlement_pending": 0.4,
    "fallback_other": 0.6,
}
_LOSSES = {"sandbox_start_timeout": 17, "stopped_in_drain": 5, "resident_claim_error": 2}
_SEEDINGS = {"snapshot": 84, "fresh_after_seed_failure": 14, "fresh_no_snapshot": 2}
_MEDIAN_COLD_READY_MS = {
    "snapshot": 55_000,
    "fresh_no_snapshot": 105_000,
    "fresh_after_seed_failure": 150_000,
}

# Status, failure kind and answer ending of the runs that got a workspace.
_ENDINGS: dict[tuple[str, str | None, str | None], float] = {
    ("completed", None, "answered"): 92.4,
    ("completed", None, "time_budget"): 1.2,
    ("completed", None, "turn_budget"): 0.6,
    ("completed", None, "interrupted"): 0.2,
    ("stopped_soft", None, "soft_stop"): 1.3,
    ("stopped_hard", None, "hard_stop"): 0.7,
    ("interrupted", None, None): 0.5,
    ("failed", "provider_transient", None): 1.3,
    ("failed", "model_stream_incomplete", None): 0.6,
    ("failed", "tool_recovery_exhausted", None): 0.4,
    ("failed", "policy_refusal", None): 0.3,
    ("failed", None, None): 0.45,
    ("failed", "context_overflow", None): 0.05,  # A value that the pipeline does not know.
}
_REVIEWS_PER_PULL_REQUEST = {1: 46, 2: 29, 3: 14, 4: 7, 5: 4}
_SEVERITIES = {"blocking": 6, "major": 24, "minor": 40, "nit": 30}
_FRICTIONS = {"slow_tool": 5, "slow_model_turn": 4, "failed_tool": 3, "retry": 1}
_BUDGET_MINUTES = 30


@dataclass(slots=True)
class _PullRequest:
    repository: str
    number: int
    requester: str
    channel: str
    remaining_reviews: int


class Team:
    """A synthetic team, which remembers its open pull requests from one run to the next."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._open: list[_PullRequest] = []
        self._last_numbers: dict[str, int] = {}

    def run(self, day: Day, received_ms: int) -> Json:
        """Generate the final record of one run."""
        random = self._random
        is_review = random.random() >= 0.06
        pull_request = self._next_to_review() if is_review else self._new_pull_request()
        model, input_price = draw(random, _MODELS)
        record: Json = {
            "id": f"run_{hex_id(random, 16)}",
            "agent": "review" if is_review else "coding",
            "model": model,
            "repo": pull_request.repository,
            "userId": pull_request.requester,
            "channelId": pull_request.channel,
            "profile": {"preset": "standard", "machine": "medium", "minutes": _BUDGET_MINUTES},
            "receivedAt": received_ms,
            "startedAt": received_ms + random.randint(100, 900),
        }
        if random.random() < 0.01 + 0.055 * day.severity:
            return record | self._setup_failure(record["startedAt"])

        record["setup"], ready_ms = self._setup(day, is_review)
        status, failure_kind, ending = draw(random, _ENDINGS)
        record["status"] = status
        record["replyOk"] = status != "failed" or random.random() < 0.6
        if failure_kind:
            record["failure"] = {"kind": failure_kind}
        if ending:
            record["answerOutcome"] = {"ending": ending}
        work_ms = self._work_ms(ending, is_review)
        record["finishedAt"] = record["startedAt"] + ready_ms + work_ms
        record |= self._measures(ready_ms, work_ms, model, input_price)
        if is_review and ending == "answered":
            record |= self._review(pull_request)
        return record

    def _next_to_review(self) -> _PullRequest:
        # The longer the queue, the likelier a second look, so that the queue stays short.
        slot = self._random.randrange(60)
        pull_request = self._open.pop(slot) if slot < len(self._open) else self._new_pull_request()
        pull_request.remaining_reviews -= 1
        if pull_request.remaining_reviews:
            self._open.append(pull_request)
        return pull_request

    def _new_pull_request(self) -> _PullRequest:
        repository = draw(self._random, _REPOSITORIES)
        number = self._last_numbers[repository] = self._last_numbers.get(repository, 100) + 1
        requester, channel = draw(self._random, _REQUESTERS_AND_CHANNELS)
        reviews = draw(self._random, _REVIEWS_PER_PULL_REQUEST)
        return _PullRequest(repository, number, requester, channel, reviews)

    def _setup_failure(self, started_ms: int) -> Json:
        reason = draw(self._random, _LOSSES)
        median_ms = 10 * MINUTE_MS if reason == "sandbox_start_timeout" else 30_000
        return {
            "status": "stopped_hard" if reason == "stopped_in_drain" else "failed",
            "setup": {"version": 1, "requested": "resident", "reason": reason},
            "finishedAt": started_ms + self._lognormal(median_ms, 0.1),
        }

    def _setup(self, day: Day, is_review: bool) -> tuple[Json, int]:
        """Return the run's setup record and the milliseconds until its workspace is ready."""
        random = self._random
        if not is_review and random.random() < 0.3:
            return {"version": 1, "requested": "cold"}, self._lognormal(90_000, 0.35)
        setup: Json = {"version": 1, "requested": "resident"}
        if random.random() < day.warm_share:
            if random.random() < 0.13:
                return setup | {"restored": True}, self._lognormal(24_000, 0.35)
            return setup, self._lognormal(4_000, 0.4)
        fallbacks = _INCIDENT_FALLBACKS if day.severity else _STEADY_FALLBACKS
        seeding = draw(random, _SEEDINGS)
        # Sandboxes start more slowly when every run wants one.
        ready_ms = self._lognormal(_MEDIAN_COLD_READY_MS[seeding] * (1 + 0.5 * day.severity), 0.35)
        return setup | {"reason": draw(random, fallbacks), "seeding": seeding}, ready_ms

    def _work_ms(self, ending: str | None, is_review: bool) -> int:
        budget_ms = _BUDGET_MINUTES * MINUTE_MS
        if ending == "time_budget":
            return budget_ms
        median_minutes = (5 if is_review else 11) * (1 if ending else 0.4)
        return min(budget_ms, self._lognormal(median_minutes * MINUTE_MS, 0.55))

    def _measures(self, ready_ms: int, work_ms: int, model: str, input_price: float) -> Json:
        random = self._random
        turns = 1 + self._lognormal(work_ms / 20_000, 0.25)
        tool_calls = self._lognormal(turns * 1.6, 0.2)
        thinking_ms = int(work_ms * random.uniform(0.45, 0.7))
        finishing_ms = work_ms // 30
        tools_ms = work_ms - thinking_ms - finishing_ms
        diagnosis: Json = {
            "toolCalls": tool_calls,
            "shape": {
                "gettingReadyMs": ready_ms,
                "thinkingMs": thinking_ms,
                "toolsMs": tools_ms,
                "finishingUpMs": finishing_ms,
            },
        }
        if random.random() < 0.3:
            friction = {"count": random.randint(1, 3), "durationMs": tools_ms // 3}
            diagnosis["byCategory"] = {draw(random, _FRICTIONS): friction}
        return {
            "stepCount": turns + tool_calls,
            "eventCount": 4 + 2 * (turns + tool_calls),
            "diagnosis": diagnosis,
            "usage": {"turns": turns, "byModel": {model: self._usage(turns, input_price)}},
        }

    def _usage(self, turns: int, input_price: float) -> Json:
        fresh = self._lognormal(turns * 2_200, 0.4)
        output = self._lognormal(turns * 450, 0.4)
        cache_read, cache_write = fresh * 9, fresh // 2
        as_input_tokens = fresh + 5 * output + 0.1 * cache_read + 1.25 * cache_write
        is_priced = self._random.random() >= 0.04
        return {
            "inputTokens": fresh,
            "outputTokens": output,
            "cacheReadTokens": cache_read,
            "cacheWriteTokens": cache_write,
            "usd": round(as_input_tokens * input_price / 1e6, 4) if is_priced else None,
        }

    def _review(self, pull_request: _PullRequest) -> Json:
        random = self._random
        head = hex_id(random, 12)
        is_approved = random.random() < (0.15 if pull_request.remaining_reviews else 0.93)
        if is_approved:
            severities = random.choices(("minor", "nit"), k=random.choice((0, 0, 1, 1, 2, 3)))
        else:
            severities = [draw(random, _SEVERITIES) for _ in range(random.randint(1, 6))]
        verdict = {
            "verdict": "approve" if is_approved else "request_changes",
            "findings": [{"severity": severity} for severity in severities],
        }
        is_branch_review = random.random() < 0.04
        if is_branch_review:
            return {"verdict": verdict, "headSha": head}
        return {"verdict": verdict, "targetPr": pull_request.number, "reviewHead": head}

    def _lognormal(self, median: float, spread: float) -> int:
        return round(median * self._random.lognormvariate(0, spread))
