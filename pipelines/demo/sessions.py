"""Synthetic Claude Code transcripts and Codex rollouts, in the shapes that those tools write."""

from collections.abc import Iterator
from random import Random

from pipelines.core.json import Json
from pipelines.demo.synthetic import hex_id, stamp

PROJECTS = ("api", "web", "billing", "infra")

Lines = Iterator[tuple[int, Json]]  # Each line with its time in epoch milliseconds.


def transcript(random: Random, at_ms: int) -> Lines:
    shared = {
        "sessionId": hex_id(random),
        "cwd": f"/home/demo/{random.choice(PROJECTS)}",
        "version": "2.1.300",
    }
    model, context = random.choice(("claude-sonnet-4-6", "claude-sonnet-4-6", "claude-opus-4-6")), 0

    def line(kind: str, message: Json) -> tuple[int, Json]:
        fields = {
            "type": kind,
            "uuid": hex_id(random),
            "timestamp": stamp(at_ms),
            "message": message,
        }
        return at_ms, shared | fields

    for _ in range(random.randint(1, 6)):
        yield line("user", {"content": "Synthetic text."})
        is_interrupted = random.random() < 0.08
        for remaining_calls in reversed(range(random.randint(1, 5))):
            at_ms += int(random.lognormvariate(10.3, 0.8))
            new_tokens = random.randint(500, 4_000) if context else 18_000
            usage = {
                "input_tokens": random.randint(2, 40),
                "output_tokens": random.randint(80, 2_400),
                "cache_read_input_tokens": context,
                "cache_creation_input_tokens": new_tokens,
            }
            context += new_tokens
            stop = "tool_use" if remaining_calls or is_interrupted else "end_turn"
            answer = {"id": hex_id(random), "model": model, "stop_reason": stop, "usage": usage}
            yield line("assistant", answer)
        if is_interrupted:
            yield line("user", {"content": "[Request interrupted by user]"})
        at_ms += random.randint(20_000, 400_000)


def rollout(random: Random, at_ms: int) -> Lines:
    def line(kind: str, **payload: object) -> tuple[int, Json]:
        return at_ms, {"timestamp": stamp(at_ms), "type": kind, "payload": payload}

    project = random.choice(PROJECTS)
    git = {"repository_url": f"https://github.example/acme/{project}.git", "branch": "main"}
    cwd = f"/home/demo/{project}"
    yield line("session_meta", id=hex_id(random), cwd=cwd, cli_version="0.160.0", git=git)
    for _ in range(random.randint(1, 4)):
        turn, duration_ms = hex_id(random), int(random.lognormvariate(11.3, 0.7))
        yield line("event_msg", type="task_started", turn_id=turn)
        yield line("turn_context", turn_id=turn, model="gpt-5.5")
        at_ms += duration_ms
        input_tokens = random.randint(20_000, 90_000)
        usage = {
            "input_tokens": input_tokens,
            "cached_input_tokens": int(input_tokens * 0.8),
            "output_tokens": random.randint(200, 3_000),
        }
        yield line("token_usage_record", turn_id=turn, response_id=hex_id(random), usage=usage)
        ending = "turn_aborted" if random.random() < 0.06 else "task_complete"
        yield line("event_msg", type=ending, turn_id=turn, duration_ms=duration_ms)
        at_ms += random.randint(20_000, 300_000)
