from pipelines.core.times import from_ms
from tests.ingest.decoding import assert_reasons, assert_rows, decoded
from tests.support.events import (
    RUN_DOUBLES,
    T0,
    as_analytics_row,
    review_point,
    run_point,
)


def test_each_position_gets_its_name():
    ids = ["preset", "model", "channel", "machine_class", "requester", "identity"]
    texts = {name: name.upper() for name in ids}
    numbers = {name: n for n, name in enumerate(list(RUN_DOUBLES)[:-1], 1)}
    renamed = {"dollars": "cost_usd", "minutes": "profile_minutes"}
    assert_rows(
        (run_point(**texts), texts),
        (run_point(**numbers), {renamed.get(name, name): n for name, n in numbers.items()}),
        (
            run_point(repository="Acme/API", status=" Completed"),
            {"repository": "acme/api", "status": "completed", "finished_at": from_ms(T0)},
        ),
        (
            review_point(findings=10, blocking=1, major=2, minor=3, nit=4),
            {
                "pull_request": 42,
                "head_revision": "abc1234",
                "verdict": "approved",
                "duration_ms": 60_000,
                "findings": 10,
                "blocking_findings": 1,
                "major_findings": 2,
                "minor_findings": 3,
                "nit_findings": 4,
                "weight": 1,
            },
        ),
        (review_point(pull_request=""), {"pull_request": None}),
    )


def test_every_form_of_a_point_gives_the_same_row():
    points = [run_point(), run_point(width=16), review_point()]
    as_text = [point | {"doubles": [str(n) for n in point["doubles"]]} for point in points]
    rows = decoded(*points, *map(as_analytics_row, points), *as_text)
    assert rows == rows[:3] * 3
    assert [rows[1][name] for name in ("surface", "workspace", "outcome")] == [None] * 3


def test_another_schema_is_ignored_whatever_it_holds():
    assert decoded({"blobs": ["intake-1", 5]}, {"blob1": "2", "double1": "?"}) == [None, None]


def test_widths_and_sizes():
    def cut(point, key, width):
        return point | {key: (point[key] * 2)[:width]}

    assert_rows((run_point(model="é" * 48, turns=10**13 - 1), {"model": "é" * 48}))
    assert_reasons(
        *((cut(run_point(), "blobs", n), f"blobs must hold 16 or 20: {n}") for n in (15, 17, 21)),
        (cut(run_point(), "doubles", 19), "doubles must hold 20: 19"),
        (cut(run_point(), "indexes", 2), "indexes must hold 1: 2"),
        (cut(review_point(), "blobs", 9), "blobs must hold 8: 9"),
        (cut(review_point(), "doubles", 8), "doubles must hold 7: 8"),
        (run_point(model="é" * 49), "a blob or index is over 96 bytes"),
        (run_point() | {"indexes": ["x" * 97]}, "a blob or index is over 96 bytes"),
        (run_point(turns=-(10**13)), "double9 is not below 10^13 in size: -10000000000000"),
        (run_point(turns=float("nan")), "double9 is not below 10^13 in size"),
        (run_point(turns=True), "double9 is not a number: true"),
        (as_analytics_row(run_point()) | {"blob4": 4}, "blob4 is not text: 4"),
        ({"blobs": []}, "blob1 (schema) is missing"),
        ({"blob1": 1}, "blob1 (schema) is not text: 1"),
    )


def test_the_weight():
    def weighing(weight):
        return as_analytics_row(run_point(), weight)

    assert_rows(
        (weighing(None), {"weight": 1}),
        (weighing("20"), {"weight": 20}),
        (run_point() | {"_sample_interval": 10**6}, {"weight": 10**6}),
    )
    refused = "_sample_interval is not a whole number from 1 to 1,000,000"
    assert_reasons(*((weighing(n), f"{refused}: {n}") for n in (0, 1.5, 10**6 + 1)))


def test_what_a_point_needs():
    assert_reasons(
        (run_point(""), "blob16 (run_id) is missing"),
        (review_point("r/1"), "blob2 (run_id) is not 1 to 64"),
        (run_point(finished_ms=None), "double20 (finished_at) is missing"),
        (run_point(finished_ms=0), "double20 (finished_at) is not in the years"),
        (review_point(finished_ms=T0 // 1000), "double1 (finished_at) looks like seconds"),
        (run_point(status=""), "blob5 (status) is missing"),
        (run_point(status="new"), 'blob5 (status) is not a known word: "new"'),
        (run_point(outcome="new"), "blob20 (outcome) is not a known word"),
        (run_point(workspace="new"), "blob18 (workspace) is not a known word"),
        (review_point(verdict=""), "blob6 (verdict) is missing"),
        (review_point(verdict="approve"), "blob6 (verdict) is not a known word"),
        (review_point(pull_request="1.9"), "blob4 (pull_request) is not a pull request number"),
        (run_point(error_type="interrupted"), "blob6 (error_type) is set on a success"),
        (run_point(outcome="timeout"), "blob6 (error_type) is missing"),
    )


def test_values_with_a_catch_all_are_stored_unchanged():
    new = dict.fromkeys(["error_type", "setup_reason", "surface", "dominant_friction"], "new")
    assert_rows(
        (run_point(outcome="error", **new), new),
        (run_point(width=16, error_type="new"), {"error_type": "new", "outcome": None}),
    )
