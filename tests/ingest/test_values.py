from math import inf, nan

from pipelines.core.times import EARLIEST_MS, END_MS, from_ms
from tests.ingest.decoding import as_line, assert_reasons, assert_rows, decoded
from tests.support.events import T0, close


def finishing(time):
    return close() | {"finishedAt": time}


def test_spellings_of_a_time():
    spellings = [T0, T0 + 0.9, f" {T0} ", "2026-10-09T12:00:00.0009Z", "2026-10-09T17:30+05:30"]
    assert_rows(
        *((finishing(time), {"finished_at": from_ms(T0)}) for time in spellings),
        *((finishing(ms), {"finished_at": from_ms(ms)}) for ms in (EARLIEST_MS, END_MS - 1)),
    )


def test_a_bad_time_is_refused_with_its_field_and_value():
    assert_reasons(
        (finishing("2026-10-09T12:00"), 'finishedAt has no time zone: "2026-10-09T12:00"'),
        (finishing(T0 // 1000), "finishedAt looks like seconds, not milliseconds: 1791547200"),
        (finishing(EARLIEST_MS - 1), "finishedAt is not in the years 2000 to 2099"),
        (finishing(END_MS), "finishedAt is not in the years 2000 to 2099"),
        (finishing("0001-01-01T00:00+05:00"), "finishedAt is not in the years"),
        (finishing(10**400), "finishedAt is not in the years"),
        (finishing(True), "finishedAt is not a time: true"),
        (close(receivedAt="today"), "receivedAt is neither epoch milliseconds nor ISO 8601"),
    )


def test_numbers_may_be_text_but_not_booleans_or_fractions_of_a_count():
    assert_rows(
        (close(targetPr="42", stepCount=" 7 "), {"pull_request": 42, "steps": 7}),
        (close(targetPr=42.0, stepCount="1e3"), {"pull_request": 42, "steps": 1000}),
        (close(diagnosis={"shape": {"toolsMs": 1.9}}), {"tools_ms": 1}),
    )
    assert_reasons(
        (close(targetPr=True), "targetPr is not a number: true"),
        (close(targetPr=1.9), "targetPr is not a whole number from 1 to 1,000,000,000,000: 1.9"),
    )


def test_an_unusable_measure_is_noted_and_does_not_cost_the_run():
    noted = {"steps": None, "unreadable_measures": ["stepCount"]}
    unusable = [-1, 10**12 + 1, 1.9, True, "many", "NaN", "1,200", [], {}, nan, inf, -inf]
    assert_rows(
        *((close(stepCount=value), noted) for value in unusable),
        (as_line(close(stepCount=1234)).replace(b"1234}", b"1e999}"), noted),
        (close(stepCount=10**12), {"steps": 10**12, "unreadable_measures": []}),
        (close(stepCount=nan, model='"NaN\\'), {"steps": None, "model": '"NaN\\'}),
        (close(stepCount=0), {"steps": 0}),
        (close(usage="lots"), {"turns": None, "unreadable_measures": ["usage"]}),
    )


def test_null_empty_text_and_a_false_flag_are_absent():
    keys = ["model", "receivedAt", "stepCount", "setup", "provisional", "replyOk", "route"]
    plain, *others = decoded(
        close(),
        *(close() | dict.fromkeys(keys, absent) for absent in (None, "", "  ")),
        close(provisional=False, restarting=False),
    )
    assert others == [plain] * 4
    assert_reasons((close(provisional="true"), 'provisional is not true or false: "true"'))


def test_a_null_usd_differs_from_a_missing_one():
    models = {"a": {"usd": None}, "b": {}, "c": {"usd": "0.5"}, "d": {"usd": -1}}
    (row,) = decoded(close(usage={"byModel": models}))
    assert [(m["usd"], m["is_usd_null"]) for m in row["usage_by_model"]] == [
        (None, True),
        (None, False),
        (0.5, False),
        (None, False),
    ]
    assert row["unreadable_measures"] == ["usage.byModel.d.usd"]


def test_text_is_trimmed_and_composed_and_only_some_is_lower_cased():
    assert_rows(
        (close(" R1\t", status=" Completed "), {"run_id": "R1", "status": "completed"}),
        (close(agent="Review", repo="Acme/API"), {"agent": "review", "repository": "acme/api"}),
        (close(userId="Zoe\u0308\u00a0", model="A/X"), {"requester": "Zo\u00eb", "model": "A/X"}),
    )


def test_free_text_and_unknown_keys_leave_no_trace_even_with_half_an_emoji():
    text = {"label": "cut \ud83d", "prompt": "\ude00", "events": [{"id": 1}], "new": {"x": []}}
    plain, with_text, path = decoded(close(), close(**text), close(model="\\ud83d \U0001f600"))
    assert with_text == plain
    assert path["model"] == "\\ud83d \U0001f600"


def test_a_line_in_another_encoding_is_refused_even_where_it_is_not_read():
    line = as_line(close(label="cafe")).replace(b"cafe", "café".encode("latin-1"))
    assert_reasons((line, "the text is not UTF-8"))


def test_nesting_is_limited_to_200_levels():
    def nested(levels):
        return as_line(close())[:-1] + b', "events": %s%s}' % (b"[" * levels, b"]" * levels)

    assert_rows(
        (nested(199), {"run_id": "r1"}),
        (close(label='\\"' + "[{" * 300, events=[{}] * 300), {"run_id": "r1"}),
    )
    too_deep = "the event is nested more than 200 levels deep"
    assert_reasons((nested(200), too_deep), (nested(100_000), too_deep))


def test_a_long_value_is_cut_in_the_reason():
    (reason,) = decoded(close(status="x" * 10_000))
    assert len(reason) < 200
