"""Transcripts and the receiver."""

import os
import re
import shutil
import sys
from itertools import count
from pathlib import Path
from random import Random

import httpx
import msgspec
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from pipelines.core.times import parse_ms
from pipelines.demo.sessions import hex_id, transcript
from tests.benchmarks.measure import Cost, call, line, medians, process
from tests.benchmarks.records import AS_OF
from tests.resilience.processes import started
from tests.support.command import COMMAND
from tests.support.folder import Folder

CCUSAGE = Path(sys.prefix) / "ccusage/node_modules/.bin/ccusage"
DAY_MS = 86_400_000
SPANS_A_SECOND = 2_000


def add_real_keys(answer):
    """What Claude Code writes on each of the model's answers, and the demo leaves out."""
    message = answer["message"]
    answer |= {"requestId": f"req_{message['id']}", "userType": "external", "gitBranch": "main"}
    message |= {"type": "message", "role": "assistant", "stop_sequence": None}
    if usage := message.get("usage"):
        usage |= {
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
            "cache_creation": {
                "ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"],
                "ephemeral_5m_input_tokens": 0,
            },
            "service_tier": "standard",
            "speed": "standard",
            "iterations": [],
        }


def write_transcripts(directory, files, file_bytes=185_000, seed=1):
    """Sessions with the bulk of real ones: tool results between answers, 2.4 KB a line."""
    random, end_ms = Random(seed), parse_ms(AS_OF)
    words = [hex_id(random, random.randint(2, 9)) for _ in range(5_000)]
    texts = [
        " ".join(random.choices(words, k=int(random.expovariate(1 / 420)))) for _ in range(999)
    ]
    for number in range(files):
        lines, size, session = [], 0, hex_id(random)
        at_ms = end_ms - random.randint(DAY_MS, 89 * DAY_MS)
        while size < file_bytes:
            timed = list(transcript(random, at_ms + 60_000))
            at_ms = timed[-1][0]
            for _, entry in timed:
                entry |= {"sessionId": session, "parentUuid": hex_id(random), "isSidechain": False}
                written = [entry]
                if entry["type"] == "assistant":
                    add_real_keys(entry)
                    entry["message"]["content"] = [
                        {"type": "text", "text": random.choice(texts)[:600]}
                    ]
                    text = random.choice(texts)
                    result = {"content": [{"type": "tool_result", "content": text}]}
                    if entry["message"]["stop_reason"] == "tool_use":
                        written += [
                            entry,
                            entry
                            | {
                                "type": "user",
                                "message": result,
                                "toolUseResult": {"stdout": text},
                            },
                        ]
                lines.append(msgspec.json.Encoder().encode_lines(written))
                size += len(lines[-1])
        path = directory / f"project-{number % 50}" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(lines))


def transcripts(bench):
    """A laptop: the first refresh, one with nothing new, and one with a new session."""
    files = bench.size(1_500)
    home = bench.inputs / f"claude-{files}"
    if not home.exists():
        write_transcripts((draft := home.with_suffix(".draft")) / "projects", files)
        draft.rename(home)
    directory, seeds = home / "projects", count(2)
    size = sum(path.stat().st_size for path in directory.rglob("*.jsonl"))

    def ccusage():
        homes = (f"{name}={home}" for name in ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"))
        return process(shutil.which("env"), *homes, CCUSAGE, "claude", "daily", "--offline")

    def refresh_again():
        return bench.refresh("transcripts", directory, afresh=False)

    def add_a_session():
        write_transcripts(bench.work / "transcripts" / "inbox", 1, seed=next(seeds))
        return refresh_again()

    work = f"First refresh, {size / 1e6:.0f} MB in {files:,} transcripts"
    if CCUSAGE.exists():
        first, theirs = medians(
            bench.repeats, lambda: bench.refresh("transcripts", directory), ccusage
        )
        line(f"{work}, against ccusage", first, theirs, 8, 1)
    else:
        bench.refresh("transcripts", directory)
        print(f"| {work}: skipped, because `make bench` has not installed ccusage |")
    unchanged, one_more, importing = medians(
        bench.repeats + 2,
        refresh_again,
        add_a_session,
        lambda: process(sys.executable, "-c", "import duckdb"),
    )
    line("↳ again with nothing new, against `import duckdb`", unchanged, importing, 5)
    line("↳ again with one new session, against `import duckdb`", one_more, importing, 15)


def export_request(random, spans=512):
    """Traces of an agent and seven calls, each call with a prompt of 1 KB."""
    request = ExportTraceServiceRequest()
    scope, start = request.resource_spans.add().scope_spans.add(), parse_ms(AS_OF) * 10**6
    for number in range(spans):
        if is_agent := number % 8 == 0:
            trace, root = random.randbytes(16), random.randbytes(8)
        span = scope.spans.add(
            trace_id=trace, start_time_unix_nano=start, end_time_unix_nano=start + 10**9
        )
        span.span_id, span.parent_span_id = (root, b"") if is_agent else (random.randbytes(8), root)
        attributes = {
            "gen_ai.operation.name": "invoke_agent" if is_agent else "chat",
            "gen_ai.request.model": "gpt-4.1",
            "gen_ai.usage.input_tokens": str(random.randint(1, 9_000)),
            "gen_ai.usage.output_tokens": str(random.randint(1, 900)),
            "gen_ai.input.messages": hex_id(random, 1_000),
            **{f"app.detail.{n}": "value" for n in range(10)},
        }
        for key, value in attributes.items():
            span.attributes.add(key=key).value.string_value = value
    return request.SerializeToString()


def receiver(bench):
    """One sender, which waits for each answer. The receiver is killed after the last."""
    random, root = Random(1), bench.work / "receiver"
    bodies = [export_request(random) for _ in range(bench.size(400))]
    shutil.rmtree(root, ignore_errors=True)
    command = [*COMMAND, "serve", "--port", "0", "--dir", root]
    with started(command, env=os.environ | {"CLOSEOUT_INGEST_TOKEN": "bench"}) as server:
        server.read_until("Receiving")
        url = re.search(r"http\S+/v1/traces", server.output)[0]
        with httpx.Client(headers={"Authorization": "Bearer bench"}, trust_env=False) as client:
            taken = call(
                lambda: [client.post(url, content=body).raise_for_status() for body in bodies]
            )
        server.process.kill()
    spans = 512 * len(bodies)
    refresh = bench.refresh("receiver", afresh=False)
    assert len(Folder(root).sql("select event_id from raw_spans")) == spans
    allowed = Cost(spans / SPANS_A_SECOND)
    line(f"Receiving {spans:,} spans in batches of 512, against 2,000 a second", taken, allowed, 1)
    line("↳ the refresh that loads them all after a kill, once", refresh, allowed)
