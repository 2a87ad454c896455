"""Every line of the outcome and workspace tables, and which line wins when several match."""

import pytest

from tests.support.events import close, run_point
from tests.support.folder import Folder
from tests.support.reference import FAILURE_KINDS, FALLBACK_WORDS, LOST_WORDS

NEW = "added_tomorrow"
LOST = "ref_unresolved"


def ended(status, kind=None, reason=None, reply=None, ending=None):
    return {
        "status": status,
        "failure": kind and {"kind": kind},
        "setup": reason and {"requested": "resident", "reason": reason},
        "replyOk": reply,
        "answerOutcome": ending and {"ending": ending},
    }


def setup(requested="resident", status="completed", **fields):
    return {"status": status, "setup": {"requested": requested} | fields}


# A close's fields, its outcome and its error type.
OUTCOMES = [
    (ended("stopped_soft"), "cancellation", None),
    (ended("stopped_hard"), "cancellation", None),
    (ended("stopped_soft", "policy_refusal", LOST, False, "time_budget"), "cancellation", None),
    (ended("stopped_hard", "restart_unclaimed"), "cancellation", None),
    (ended("interrupted", "restart_unclaimed"), "error", "restart_unclaimed"),
    (ended("interrupted"), "error", "interrupted"),
    (ended("interrupted", "policy_refusal", LOST, False, "time_budget"), "error", "interrupted"),
    (ended("failed", "policy_refusal"), "failure", "policy_refusal"),
    (ended("failed", "policy_refusal", LOST, False, "time_budget"), "failure", "policy_refusal"),
    *((ended("failed", kind), "error", kind) for kind in FAILURE_KINDS if kind != "policy_refusal"),
    (
        ended("failed", "provider_transient", LOST, False, "time_budget"),
        "error",
        "provider_transient",
    ),
    *((ended("failed", reason=word), "error", word) for word in LOST_WORDS),
    (ended("failed", None, LOST, False, "time_budget"), "error", LOST),
    (ended("failed", reply=False), "error", "reply_failed"),
    (ended("failed", None, "workload_full", False, "time_budget"), "error", "reply_failed"),
    (ended("failed", ending="time_budget"), "timeout", "time_budget"),
    (ended("failed", reply=True, ending="turn_budget"), "timeout", "turn_budget"),
    (ended("failed"), "error", "unclassified"),
    (ended("failed", reason="workload_full"), "error", "unclassified"),
    (ended("failed", ending="interrupted"), "error", "unclassified"),
    (ended("failed", ending="hard_stop"), "error", "unclassified"),
    (ended("completed", ending="time_budget"), "timeout", "time_budget"),
    (ended("completed", ending="turn_budget"), "timeout", "turn_budget"),
    (ended("completed", ending="interrupted"), "error", "answer_interrupted"),
    (ended("completed", ending="hard_stop"), "cancellation", None),
    (ended("completed", ending="soft_stop"), "cancellation", None),
    (ended("completed"), "success", None),
    (ended("completed", ending="answered"), "success", None),
    (ended("completed", ending="unknown"), "success", None),
    (ended("completed", "policy_refusal", LOST, False), "success", None),
    ({"verdict": {"verdict": "request_changes"}}, "success", None),
    (ended(" Failed ", "POLICY_REFUSAL"), "failure", "policy_refusal"),
    # An unknown kind is still a kind, so it wins over the lines below it.
    (ended("failed", NEW), "error", "unclassified"),
    (ended("failed", NEW, LOST, False, "time_budget"), "error", "unclassified"),
    (ended("failed", reason=NEW), "error", "lost_other"),
    (ended("completed", ending=NEW), "success", None),
]

# A close's fields, its workspace and its setup reason.
WORKSPACES = [
    ({}, None, None),
    *((setup(reason=word), "none", word) for word in LOST_WORDS),
    (setup("cold", reason=LOST), "none", LOST),
    (setup(reason=LOST, backend="e2b"), "none", LOST),
    (setup(backend="local"), "local", None),
    (setup("cold", backend="e2b"), "e2b", None),
    (setup(reason="image_stale", seeding="snapshot", backend="e2b"), "e2b", "image_stale"),
    (setup(reason="image_stale", seeding="snapshot"), "sandbox_snapshot", "image_stale"),
    (
        setup(reason="image_stale", seeding="fresh_after_seed_failure"),
        "sandbox_seed_failed",
        "image_stale",
    ),
    (setup(reason="image_stale", seeding="fresh_no_snapshot"), "sandbox_fresh", "image_stale"),
    *((setup(reason=word), "sandbox_fresh", word) for word in FALLBACK_WORDS),
    (setup("cold"), "sandbox_cold", None),
    (setup("blank"), "sandbox_blank", None),
    (setup(restored=True), "resident_restored", None),
    (setup(restored=False), "resident", None),
    (setup(reallocated=True), "resident", None),
    (setup(), "resident", None),
    # An unknown reason is a fallback only where something shows that the run got a workspace.
    (setup(reason=NEW), "sandbox_fresh", "fallback_other"),
    (setup(status="failed", reason=NEW, seeding="snapshot"), "sandbox_snapshot", "fallback_other"),
    (setup(status="failed", reason=NEW, backend="local"), "local", "fallback_other"),
    (setup(status="failed", reason=NEW), "none", "lost_other"),
    (setup("cold", reason=NEW), "none", "lost_other"),
    (setup("cold", reason=NEW, backend="e2b"), "none", "lost_other"),
]

# A point's fields, and columns of its row.
POINTS = [
    ({"status": "failed"}, {"status": "failed", "outcome": "success"}),
    (
        {"outcome": "timeout", "error_type": "turn_budget"},
        {"outcome": "timeout", "error_type": "turn_budget"},
    ),
    ({"width": 16}, {"outcome": None, "error_type": None, "workspace": None, "surface": None}),
    (
        {"width": 16, "status": "failed", "error_type": "policy_refusal"},
        {"outcome": None, "error_type": "policy_refusal"},
    ),
    ({"outcome": "error", "error_type": NEW}, {"outcome": "error", "error_type": "unclassified"}),
    ({"workspace": "none", "setup_reason": NEW}, {"setup_reason": "lost_other"}),
    ({"workspace": "sandbox_fresh", "setup_reason": NEW}, {"setup_reason": "fallback_other"}),
    ({"surface": NEW, "dominant_friction": NEW}, {"surface": None, "dominant_friction": None}),
]

WITHOUT_A_CATCH_ALL = {
    "status": close("status", status=NEW),
    "requested": close("requested", **setup(NEW)),
    "seeding": close("seeding", **setup(reason="image_stale", seeding=NEW)),
    "backend": close("backend", **setup(backend=NEW)),
    "verdict": close("verdict", verdict={"verdict": NEW}),
    "outcome": run_point("outcome", outcome=NEW, error_type="unclassified"),
    "workspace": run_point("workspace", workspace=NEW),
}


def numbered(cases):
    return [pytest.param(number, *case, id=str(number)) for number, case in enumerate(cases)]


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("outcomes"))
    folder.write(
        "events.jsonl",
        [
            *(close(f"outcome-{n}", **case[0]) for n, case in enumerate(OUTCOMES)),
            *(close(f"workspace-{n}", **case[0]) for n, case in enumerate(WORKSPACES)),
            *(run_point(f"point-{n}", **case[0]) for n, case in enumerate(POINTS)),
            *WITHOUT_A_CATCH_ALL.values(),
        ],
    )
    folder.refresh()
    return folder


@pytest.fixture(scope="module")
def runs(loaded):
    return {row["run_id"]: row for row in loaded.rows("runs")}


@pytest.mark.parametrize(("number", "fields", "outcome", "error_type"), numbered(OUTCOMES))
def test_outcome_and_error_type(runs, number, fields, outcome, error_type):
    run = runs[f"outcome-{number}"]
    assert (run["outcome"], run["error_type"]) == (outcome, error_type), fields


@pytest.mark.parametrize(("number", "fields", "workspace", "reason"), numbered(WORKSPACES))
def test_workspace_and_setup_reason(runs, number, fields, workspace, reason):
    run = runs[f"workspace-{number}"]
    assert (run["workspace"], run["setup_reason"]) == (workspace, reason), fields


@pytest.mark.parametrize(("number", "fields", "expected"), numbered(POINTS))
def test_a_point_is_taken_as_written_but_for_unknown_words(runs, number, fields, expected):
    run = runs[f"point-{number}"]
    assert {column: run[column] for column in expected} == expected, fields


@pytest.mark.parametrize("field", WITHOUT_A_CATCH_ALL)
def test_an_unknown_word_without_a_catch_all_is_quarantined(loaded, runs, field):
    [entry] = loaded.built_sql(f"select reason from quarantine where run_id = '{field}'")
    assert field in entry["reason"]
    assert NEW in entry["reason"]
    assert field not in runs


def test_a_warning_names_the_unknown_word(loaded):
    assert {e["finding"].split('"')[1] for e in loaded.warnings["all_words_known"]} == {NEW}
