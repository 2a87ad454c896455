from pipelines.core.times import from_ms
from pipelines.producers.broken_lines import run_id_in
from pipelines.producers.switchboard.batches import decode_batch
from pipelines.producers.switchboard.decode import Kind
from tests.ingest.decoding import as_line, assert_reasons, assert_rows, decoded
from tests.support.events import (
    T0,
    as_analytics_row,
    close,
    envelope,
    live_list,
    review_point,
    run_point,
)
from tests.support.memory import Memory

FAILED = {"at": T0, "failedWrites": {"run": 2, "review": "0"}}


def test_the_first_telling_key_that_is_not_null_gives_the_kind():
    nulls = dict.fromkeys(["blobs", "blob1", "liveRunIds", "failedWrites", "record"])
    row = as_analytics_row(review_point())
    assert_rows(
        (close(record="0098"), {"run_id": "r1"}),
        (close() | nulls, {"kind": Kind.CLOSE}),
        (close("outer") | {"record": close("inner")}, {"run_id": "inner"}),
        (envelope(close(), T0) | FAILED, {"kind": Kind.FAILED_WRITES}),
        (FAILED | live_list(T0), {"kind": Kind.LIVE_LIST}),
        (live_list(T0) | row, {"kind": Kind.REVIEW_POINT}),
        (row | run_point(), {"kind": Kind.RUN_POINT}),
    )


def test_an_envelopes_time_wins_and_its_other_keys_are_ignored():
    record = close(writtenAt=T0 + 1)
    assert_rows(
        (record, {"written_at": from_ms(T0 + 1)}),
        ({"record": record}, {"written_at": from_ms(T0 + 1)}),
        (envelope(record, T0 + 2), {"written_at": from_ms(T0 + 2)}),
        (envelope(record, str(T0 + 2)) | {"status": 200}, {"written_at": from_ms(T0 + 2)}),
    )


def test_live_lists_and_failed_writes():
    assert_rows(
        (live_list(T0, "r2", " r1 ", "r2", None), {"run_ids": ["r1", "r2"]}),
        (live_list("2026-10-09T12:00:00Z"), {"observed_at": from_ms(T0), "run_ids": []}),
        (FAILED, {"observed_at": from_ms(T0), "run_rows": 2, "review_rows": 0}),
    )


def test_what_is_no_event_of_its_kind_is_refused():
    assert_reasons(
        (b"{oops", "the line is not valid JSON"),
        (as_line(close()) * 2, "the line is not valid JSON"),
        (b"[", "the line opens JSON that spans lines; such a file must end in .json"),
        ([1], "the event is not a JSON object"),
        (b"null", "the event is not a JSON object"),
        ({}, "id is missing"),
        ({"record": "r1"}, 'record is not an object: "r1"'),
        ({"liveRunIds": []}, "at is missing"),
        ({"at": T0, "liveRunIds": "r1"}, 'liveRunIds is not an array: "r1"'),
        ({"at": T0, "failedWrites": {"run": -1}}, "failedWrites.run is not a whole number"),
    )


def test_a_run_with_an_outcome_is_not_misread_for_also_having_a_status(tmp_path):
    memory = Memory(tmp_path)
    events = [
        close("agrees", outcome="success"),
        close("failed", outcome="failure"),
        close("billed", outcome="success", inputTokens=7),
        close("done", outcome="success", status="done"),
    ]
    memory.write("e.jsonl", b"\n".join(map(as_line, events)))
    memory.load()
    runs = memory.build().rows("(select run_id, outcome, input_tokens from runs)")
    assert [tuple(run.values()) for run in runs] == [
        ("agrees", "success", None),
        ("custom:billed", "success", 7),
        ("custom:done", "success", None),
        ("custom:failed", "failure", None),
    ]


def test_a_bad_line_does_not_shift_its_neighbours():
    a, bad, worse, other, b = decoded(
        close("a"), close(status="x"), b"?", {"blobs": ["intake-1"]}, close("b")
    )
    assert (a["run_id"], b["run_id"], other) == ("a", "b", None)
    assert bad.startswith("status")
    assert worse.startswith("the line")


def test_a_refused_line_gives_the_id_of_its_run():
    cases = [
        (close("r1", status="x"), "r1"),
        ({"events": [{"id": "e1"}]} | close("r2", finishedAt="soon"), "r2"),
        ({"id": "delivery-9"} | envelope(close("r3"), "soon"), "r3"),
        (run_point("r4", wall_ms="long"), "r4"),
        (as_analytics_row(review_point("r5"), weight=0), "r5"),
        (as_line(close("r6"))[:40], "r6"),
        (close("x" * 65), None),
        ({"blobs": 3}, None),
    ]
    lines = [as_line(event) for event, _ in cases]
    assert len(decode_batch(lines).problems) == len(cases)
    assert list(map(run_id_in, lines)) == [run_id for _, run_id in cases]
