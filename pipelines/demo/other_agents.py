"""Synthetic runs of the agents that do not work on Switchboard, each in its own format."""

from functools import partial
from pathlib import Path
from random import Random

from pipelines.core.json import Json
from pipelines.demo.sessions import PROJECTS, Lines, rollout
from pipelines.demo.synthetic import DAY_MS, HOUR_MS, draw, hex_id, stamp, write_rows

DAYS = 90
_TEAMS = ("payments", "platform", "growth")


def write_other_agents(inbox: Path, now_ms: int) -> None:
    random, today = Random(11), now_ms - now_ms % DAY_MS
    for name, make, per_day in (
        ("codex/rollouts.jsonl", rollout, 4),
        ("otel/triage.jsonl", partial(_trace, upgraded_ms=today - 2 * DAY_MS), 30),
        ("github/docs-writer.jsonl", _workflow_run, 6),
        ("migrations.csv", _migration, 24),
    ):
        starts = (
            today - ago * DAY_MS + random.randint(6 * HOUR_MS, 20 * HOUR_MS)
            for ago in reversed(range(DAYS))
            for _ in range(random.randint(per_day * 3 // 4, per_day * 5 // 4))
        )
        lines = [line for start in starts for at, line in make(random, start) if at <= now_ms]
        write_rows(inbox / name, lines)


def _trace(random: Random, at_ms: int, upgraded_ms: int) -> Lines:
    """Yield a triage agent's trace. Its latest version costs more and is no better."""
    model, version = ("gpt-5.4", "1.5") if at_ms >= upgraded_ms else ("gpt-5.4-mini", "1.4")
    trace, root, duration_ms = (
        hex_id(random),
        hex_id(random, 16),
        int(random.lognormvariate(9.2, 0.5)),
    )
    has_failed = random.random() < 0.03

    def attributes(values: Json) -> list[Json]:
        return [{"key": key, "value": {"stringValue": str(v)}} for key, v in values.items()]

    def span(values: Json, **fields: object) -> Json:
        times = {
            "startTimeUnixNano": str(at_ms * 10**6),
            "endTimeUnixNano": str((at_ms + duration_ms) * 10**6),
        }
        return {"traceId": trace, **times, "attributes": attributes(values), **fields}

    call = {
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": random.randint(2_000, 9_000),
        "gen_ai.usage.output_tokens": random.randint(50, 600),
    }
    agent = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "triage",
        "closeout.team": random.choice(_TEAMS),
    } | ({"error.type": "RateLimitError"} if has_failed else {})
    spans = [
        span(call, spanId=hex_id(random, 16), parentSpanId=root),
        span(agent, spanId=root, status={"code": 2 if has_failed else 1}),
    ]
    service = attributes({"service.name": "support-desk", "service.version": version})
    batch = {"resource": {"attributes": service}, "scopeSpans": [{"spans": spans}]}
    yield at_ms + duration_ms, {"resourceSpans": [batch]}


def _workflow_run(random: Random, at_ms: int) -> Lines:
    ended = at_ms + int(random.lognormvariate(12.2, 0.4))
    run = {
        "id": at_ms,
        "name": "Docs writer",
        "run_attempt": 1,
        "status": "completed",
        "conclusion": draw(random, {"success": 92, "failure": 5, "cancelled": 3}),
        "run_started_at": stamp(at_ms),
        "updated_at": stamp(ended),
        "repository": {"full_name": f"acme/{random.choice(PROJECTS)}"},
    }
    yield ended, run


def _migration(random: Random, at_ms: int) -> Lines:
    """Yield a run of one of two versions. The newer fails less, costs less and is as fast."""
    version, failures, max_dollars = random.choice((("1.0", 0.22, 0.4), ("1.1", 0.05, 0.3)))
    ended = at_ms + int(random.lognormvariate(13, 0.5))
    outcome = "failed" if random.random() < failures else "ok"
    run = {
        "id": hex_id(random, 10),
        "agent": "migrator",
        "outcome": outcome,
        "errorType": "tests_failed" if outcome == "failed" else "",
        "requestedAt": stamp(at_ms - int(random.lognormvariate(10, 1))),
        "startedAt": stamp(at_ms),
        "finishedAt": stamp(ended),
        "repository": f"acme/{random.choice(PROJECTS)}",
        "model": "demo/large-1",
        "dollars": round(random.uniform(0.1, max_dollars), 2),
        "label.team": random.choice(_TEAMS),
        "label.version": version,
    }
    yield ended, run
