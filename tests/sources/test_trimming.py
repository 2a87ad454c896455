import json

import msgspec
import pytest

from pipelines.producers.switchboard.batches import decode_batch
from pipelines.producers.switchboard.trimming import trim_record, trim_row
from tests.support.events import as_analytics_row, close, run_point

PROSE = "PROSE that someone typed"


def reading(line):
    batch = decode_batch([line])
    rows = {kind: frame.to_dicts() for kind, frame in batch.frames.items()}
    return rows, [problem.cause for problem in batch.problems.values()]


@pytest.mark.parametrize(
    "fields",
    [
        {"label": PROSE, "events": [{"text": PROSE}], "pr": {"title": PROSE}},
        {"route": {"reason": PROSE}, "parentRunId": "r0"},
        {"route": False, "parentRunId": " "},
        {"route": {}, "parentRunId": 0},
        {"failure": {"kind": "brand_new", "message": PROSE}, "replyOk": False},
        {"setup": {"requested": "lukewarm", "note": PROSE}},
        {"verdict": {"summary": PROSE, "findings": [{"severity": "odd", "title": PROSE}, None]}},
        {"usage": {"byModel": {"a": {"usd": None, "note": PROSE}, "b": {"inputTokens": "7"}}}},
        {"diagnosis": {"byCategory": {"new": {"count": 1, "worst": PROSE}}, "shape": PROSE}},
        {"stepCount": -1, "eventCount": float("inf"), "usage": [PROSE]},
        {"startedAt": 1_791_547_200},
        {"targetPr": 1.9},
        {"agent": {"prompt": PROSE}},
        {"failure": PROSE},
        {"failure": " "},
        {"verdict": {"findings": [PROSE]}},
        {"verdict": {"findings": {"title": PROSE}}},
    ],
)
def test_a_trimmed_record_has_no_prose_and_reads_the_same(fields):
    record = close(**fields)
    line = msgspec.json.encode(trim_record(record))
    assert b"PROSE" not in line
    assert reading(line) == reading(json.dumps(record).encode())


def test_a_misplaced_word_stays_for_quarantine_to_show():
    assert trim_record({"setup": "resident"}) == {"setup": "resident"}


@pytest.mark.parametrize("weight", [1, "3", "heavy", {"note": PROSE}])
def test_a_trimmed_row_has_no_prose_and_reads_the_same(weight):
    row = as_analytics_row(run_point(), weight) | {"note": PROSE}
    line = msgspec.json.encode(trim_row(row))
    assert b"PROSE" not in line
    assert reading(line) == reading(json.dumps(row).encode())
