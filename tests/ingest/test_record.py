import json
from codecs import BOM_UTF8
from itertools import product

import pytest
from polars.testing import assert_frame_equal

from pipelines.core.times import from_ms
from pipelines.producers.switchboard import decode
from pipelines.producers.switchboard.batches import decode_batch
from tests.ingest.decoding import as_line, assert_reasons, assert_rows, decoded
from tests.support.events import T0, close, envelope
from tests.support.folder import EXAMPLE

SHAPE = ["gettingReady", "thinking", "tools", "finishingUp", "overhead", "notRecorded", "notLoaded"]
FULL = close(
    provisional=True,
    writtenAt=T0 + 1,
    receivedAt=T0 - 70_000,
    restartUntil=T0 + 2,
    model="anthropic/x",
    failure={"kind": "policy_refusal"},
    answerOutcome={"ending": "answered"},
    replyOk=False,
    setup={
        "requested": "resident",
        "reason": "image_stale",
        "seeding": "snapshot",
        "backend": "e2b",
        "reallocated": True,
    },
    targetPr=42,
    reviewHead="aaa",
    headSha="bbb",
    verdict={"verdict": "approve", "findings": [{"severity": "nit"}, {"title": "none given"}]},
    reviewPost={"posted": False, "head": "d4d4", "reason": "free text"},
    profile={"preset": "deep", "machine": "large", "identity": "bot", "minutes": 30},
    route={},
    stepCount=11,
    eventCount=12,
    usage={
        "turns": 14,
        "byModel": {
            "m": {
                "inputTokens": 21,
                "outputTokens": 22,
                "cacheReadTokens": 23,
                "cacheWriteTokens": 24,
                "usd": 0.25,
            }
        },
    },
    diagnosis={
        "toolCalls": 13,
        "shape": {f"{name}Ms": n for n, name in enumerate(SHAPE, 1)},
        "byCategory": {"retry": {"count": 31, "durationMs": 32}},
    },
)


def test_every_field_lands_in_its_column():
    assert decoded(FULL) == [
        {
            "kind": decode.Kind.CLOSE,
            "run_id": "r1",
            "status": "completed",
            "is_provisional": True,
            "is_restarting": False,
            "written_at": from_ms(T0 + 1),
            "received_at": from_ms(T0 - 70_000),
            "started_at": from_ms(T0 - 60_000),
            "finished_at": from_ms(T0),
            "restart_until_at": from_ms(T0 + 2),
            "agent": "review",
            "model": "anthropic/x",
            "repository": "acme/api",
            "requester": "slack:U1",
            "channel": "slack:C1",
            "failure_kind": "policy_refusal",
            "answer_ending": "answered",
            "is_reply_ok": False,
            "setup_requested": "resident",
            "setup_reason": "image_stale",
            "setup_seeding": "snapshot",
            "setup_backend": "e2b",
            "is_restored": False,
            "is_reallocated": True,
            "pull_request": 42,
            "review_head": "aaa",
            "head_sha": "bbb",
            "verdict": "approve",
            "finding_severities": ["nit", None],
            "preset": "deep",
            "machine_class": "large",
            "identity": "bot",
            "profile_minutes": 30,
            "has_route": True,
            "has_parent": False,
            "steps": 11,
            "events": 12,
            "tool_calls": 13,
            "turns": 14,
            "getting_ready_ms": 1,
            "thinking_ms": 2,
            "tools_ms": 3,
            "finishing_up_ms": 4,
            "overhead_ms": 5,
            "not_recorded_ms": 6,
            "not_loaded_ms": 7,
            "usage_by_model": [
                {
                    "model": "m",
                    "input_tokens": 21,
                    "output_tokens": 22,
                    "cache_read_tokens": 23,
                    "cache_write_tokens": 24,
                    "usd": 0.25,
                    "is_usd_null": False,
                }
            ],
            "frictions": [{"category": "retry", "count": 31, "duration_ms": 32}],
            "unreadable_measures": [],
            "is_review_posted": False,
            "posted_head": "d4d4",
        }
    ]


def test_the_fast_path_and_the_tidying_path_give_the_same_row(monkeypatch):
    example = (EXAMPLE / "events.jsonl").read_bytes().splitlines()
    tidy_me = close(" r1 ", model="", route="", parentRunId=False, failure={"kind": " "})
    prices = close(usage={"byModel": {"b": {"usd": None}, "a": {"usd": 2}, "c": {"turns": 3}}})
    records = [FULL, tidy_me, prices]
    events = [*records, *(envelope(record, T0) for record in records), *example]
    # A byte-order mark stops the fast decoder and changes nothing else.
    tidied = decoded(*(b"\xef\xbb\xbf" + as_line(event) for event in events))
    assert decoded(*events) == tidied

    monkeypatch.setattr(decode, "decode_parsed", lambda _: pytest.fail("left the fast path"))
    assert decoded(*events[:6]) == tidied[:6]


def mutations(value):
    """Copies of a JSON value, each with one part replaced or one key added."""
    yield from (None, True, False, 0, -1, 7, 1.9, 2.0, 10**13, 2**70, T0, T0 + 0.5)
    yield from ("", " ", "7", " Approve ", "E\u0301", "a b c d e f g", [], [None], {}, {"a": {}})
    if isinstance(value, dict):
        yield from (value | {key: 1} for key in ("turns", "costUSD", "unknown"))
        for key, item in value.items():
            yield from (value | {key: changed} for changed in mutations(item))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in mutations(value[0]))


@pytest.mark.parametrize("event", [FULL, envelope(FULL, T0)], ids=["bare", "enveloped"])
def test_the_two_paths_agree_on_every_mutation_of_a_close(event):
    lines = [json.dumps(changed).encode() for changed in mutations(event)]
    fast, slow = decode_batch(lines), decode_batch([BOM_UTF8 + line for line in lines])

    assert fast.frames.keys() == slow.frames.keys() == {decode.Kind.CLOSE}
    assert_frame_equal(fast.frames[decode.Kind.CLOSE], slow.frames[decode.Kind.CLOSE])
    reasons = [{at: problem.reason for at, problem in b.problems.items()} for b in (fast, slow)]
    assert reasons[0] == reasons[1] != {}


def test_required_fields_and_closed_vocabularies():
    assert_rows((close("A-z_9" + "x" * 59), {"run_id": "A-z_9" + "x" * 59}))
    assert_reasons(
        *(
            (close() | {field: ""}, f"{field} is missing")
            for field in ("id", "status", "startedAt", "finishedAt")
        ),
        (close("r 1"), "id is not 1 to 64 of A-Z a-z 0-9 _ -"),
        (close("x" * 65), "id is not 1 to 64"),
        (close(7), "id is not text: 7"),
        (close(status="done"), 'status is not a known word: "done"'),
        (close(verdict={"verdict": "approved"}), 'verdict.verdict is not a known word: "approved"'),
        (close(setup={}), "setup.requested is missing"),
        (close(setup="cold"), 'setup is not an object: "cold"'),
        (close(setup={"requested": "hot"}), 'setup.requested is not a known word: "hot"'),
        (close(setup={"requested": "cold", "seeding": "x"}), "setup.seeding is not a known word"),
        (close(setup={"requested": "cold", "backend": "x"}), "setup.backend is not a known word"),
    )


def test_pr_and_review_post_are_not_the_reviewed_pull_request():
    event = close(pr={"number": 7}, reviewPost={"number": 8, "headSha": "abc"})
    assert_rows((event, {"pull_request": None, "head_sha": None}))


def test_every_combination_of_setup_fields():
    fallback, lost = "workload_full", "ref_unresolved"
    choices = {
        "requested": ["resident", "cold", "blank"],
        "reason": [None, fallback, lost],
        "seeding": [None, "snapshot"],
        "restored": [False, True],
        "backend": [None, "local"],
    }
    setups = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]

    def field_at_fault(requested, reason, seeding, restored, backend):
        if reason == fallback and requested != "resident":
            return "setup.reason"
        if seeding and reason != fallback:
            return "setup.seeding"
        if restored and (requested != "resident" or reason or backend):
            return "setup.restored"
        return None

    results = decoded(*(close(setup=setup) for setup in setups))
    blamed = [result.split()[0] if isinstance(result, str) else None for result in results]
    assert blamed == [field_at_fault(**setup) for setup in setups]


def test_values_with_a_catch_all_are_stored_unchanged():
    seeded = {"requested": "resident", "reason": "new", "seeding": "snapshot"}
    assert_rows(
        (close(failure={"kind": "New"}), {"failure_kind": "new"}),
        (close(answerOutcome={"ending": "new"}), {"answer_ending": "new"}),
        (close(status="failed", setup=seeded), {"setup_reason": "new"}),
        (close(setup={"requested": "cold", "reason": "new"}), {"setup_reason": "new"}),
        (close(channelId="fax:1"), {"channel": "fax:1"}),
        (close(verdict={"findings": [{"severity": "new"}]}), {"finding_severities": ["new"]}),
        (
            close(diagnosis={"byCategory": {"new": {"count": 1}}}),
            {"frictions": [{"category": "new", "count": 1, "duration_ms": None}]},
        ),
    )
