"""Seeded, synthetic closes in the producer's format, with the keys that Closeout does not read.

Each is about 1.3 KB. With `is_full_size`, it has as much free text as a real one, and is 6 KB.
"""

import random
import string
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import msgspec

from pipelines.producers.switchboard import decode
from tests.benchmarks.measure import share_line

DAY_MS = 86_400_000
AS_OF = "2026-10-10T00:15:00Z"
END_MS = 1_791_590_400_000  # The midnight before AS_OF.

_SETUPS = [{"requested": "resident"}] * 14 + [
    {"requested": "resident", "restored": True},
    {"requested": "resident", "restored": True},
    {"requested": "resident", "reason": "workload_unverified", "seeding": "snapshot"},
    {"requested": "resident", "reason": "fleet_draining", "seeding": "snapshot"},
    {"requested": "resident", "reason": "attach_failed", "seeding": "fresh_after_seed_failure"},
    {"requested": "cold"},
]
_SURFACES = ("slack", "slack", "mcp", "web", "http", "cli")
_SEVERITIES = ("blocking", "major", "minor", "minor", "nit", "nit")


def record(rng, run_id, finished_at, padding=0):
    def below(limit):
        return int(rng.random() * limit)

    wall, surface = int(rng.lognormvariate(12.6, 0.55)), _SURFACES[below(6)]
    model, has_failed = f"synthetic/model-{below(3)}", below(100) < 7
    findings = [{"severity": _SEVERITIES[below(6)], "title": "A finding"} for _ in range(below(4))]
    verdict = {
        "verdict": "request_changes" if findings else "approve",
        "summary": "The change does what it says — see the findings.",
        "findings": findings,
    }
    head = f"{rng.getrandbits(160):040x}"
    return {
        "id": run_id,
        "agent": "review",
        "model": model,
        "repo": f"acme/repository-{below(40)}",
        "userId": f"{surface}:U{below(30)}",
        "channelId": f"{surface}:C{below(20)}",
        "status": "failed" if has_failed else "completed",
        "receivedAt": finished_at - wall,
        "startedAt": finished_at - wall + below(900),
        "finishedAt": finished_at,
        **({"failure": {"kind": "provider_transient"}} if has_failed else {"verdict": verdict}),
        "answerOutcome": {"ending": "answered"},
        "replyOk": True,
        "setup": {"version": 1, **_SETUPS[below(20)]},
        "targetPr": (number := 1 + below(5000)),
        "pr": {"number": number},
        "reviewHead": head,
        "reviewPost": {"posted": True, "head": head, "reason": "The head is verified."},
        "profile": {"preset": "standard", "machine": "m", "identity": "bot", "minutes": 30},
        "stepCount": below(60),
        "eventCount": below(400),
        "usage": {
            "turns": (turns := below(30)),
            "byModel": {
                model: {
                    "turns": turns,
                    "inputTokens": below(90_000),
                    "outputTokens": below(9_000),
                    "cacheReadTokens": below(400_000),
                    "cacheWriteTokens": below(30_000),
                    "usd": below(9_000) / 10_000,
                }
            },
        },
        "diagnosis": {
            "toolCalls": below(50),
            "shape": {
                "gettingReadyMs": 2_000 + below(80_000),
                "thinkingMs": wall // 2,
                "toolsMs": wall // 3,
                "overheadMs": below(3_000),
            },
            "byCategory": {"slow_tool": {"count": below(3), "durationMs": below(40_000)}},
        },
        "title": f"Review of pull request {number}",
        "activity": "Reading the diff",
        "label": "Review the pull request and say what stands in the way of merging it.",
        **(
            {"events": [{"type": "text", "text": "x" * 1000}] * (padding // 1024)}
            if padding
            else {}
        ),
    }


def with_long_text(close, rng, words):
    def prose(length):
        start = rng.randrange(len(words) - length)
        return words[start : start + length]

    close |= {"prompt": prose(2_800), "label": prose(200), "activity": prose(200)}
    if verdict := close.get("verdict"):
        verdict["summary"] = prose(1_400)
        for finding in verdict["findings"]:
            finding["title"] = prose(200)
    return close


def write_closes(directory, closes, files, *, days=89, padding=0, seed=1, is_full_size=False):
    """Terminal closes of distinct runs, evenly over the days before END_MS, in order of finish."""
    directory, rng, encode = Path(directory), random.Random(seed), msgspec.json.Encoder().encode
    directory.mkdir(parents=True, exist_ok=True)
    start, span = END_MS - days * DAY_MS, days * DAY_MS
    words = _words() if is_full_size else ""
    for number in range(files):
        with (directory / f"{seed}-{number:05}.jsonl").open("wb") as file:
            for n in range(closes * number // files, closes * (number + 1) // files):
                run_id = f"{rng.getrandbits(96):024x}"
                close = record(rng, run_id, start + span * n // closes, padding)
                file.write(encode(with_long_text(close, rng, words) if words else close) + b"\n")
    return directory


def _words():
    """Six megabytes of made-up words, of which a few are common, as in English."""
    rng = random.Random(0)
    words = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(5_000)
    ]
    return " ".join(rng.choices(words, [1 / rank for rank in range(1, 5_001)], k=1_000_000))


def fallback_share(directory, lines_per_file=2_000):
    """The share of the files' first lines that the fast decoder hands to the slow one."""
    lines = []
    for path in sorted(Path(directory).glob("*.jsonl")):
        with path.open("rb") as file:
            lines += islice(file, lines_per_file)
    with patch.object(decode, "decode_parsed", wraps=decode.decode_parsed) as slow_decoder:
        for line in lines:
            decode.decode_event(line)
    return slow_decoder.call_count / len(lines)


def print_fallback_share(directory):
    share_line("↳ closes that fell back to the slow decoder", fallback_share(directory), most=0.01)
