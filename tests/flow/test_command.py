import re

import pytest

from tests.support.board import MARKUP, QUEUES, example_with_board, write_exports
from tests.support.command import closeout
from tests.support.folder import assert_holds


@pytest.fixture(scope="module")
def flow(example, tmp_path_factory):
    board = example_with_board(example, tmp_path_factory.mktemp("board"))
    return lambda *arguments: closeout("flow", *arguments, "--dir", board.root)


def cells(result):
    assert result.code == 0, result.err
    return [re.split(r"\s{2,}", line.strip()) for line in result.out.splitlines()]


@pytest.mark.parametrize("queue", QUEUES)
def test_a_queue_is_a_json_array_in_its_order(flow, queue):
    assert [task["id"] for task in flow(queue, "--json").json] == QUEUES[queue]


def test_a_project_narrows_a_queue(flow):
    assert [task["id"] for task in flow("ready", "--project", "api", "--json").json] == ["t2", "t1"]
    assert flow("review", "--project", "ops/eu", "--json").json == []
    assert flow("review", "--project", "ops/eu").out == "Nothing is waiting for review.\n"


def test_a_task_in_review_has_what_the_agent_said_of_its_pull_request(flow):
    reviewed, unreviewed = flow("review", "--json").json
    expected = {
        "count": 2,
        "lastVerdict": "changes_requested",
        "openFindings": {"total": 1, "major": 1, "minor": 0},
        "runIds": ["midnight", "moved"],
    }
    assert_holds(reviewed["reviews"], expected)
    assert unreviewed["reviews"] is None


def test_queues_read_as_tables(flow):
    header, _, urgent, untitled, _ = cells(flow("ready"))
    assert header == ["Task", "Project", "Title", "Priority", "Deadline", "Status"]
    assert urgent == ["API-2", "api", "Rotate the key", "Urgent", "20h 15m overdue", "To do"]
    assert untitled == ["t3", "ops/eu", "High", "15m overdue", "Backlog"]
    assert cells(flow("blocked"))[2][-2:] == ["2026-10-12 00:00 UTC", "API-7 (Doing)"]
    assert cells(flow("decisions"))[2][-2:] == ["2h 00m", "How many attempts? (Three · Five)"]
    reviewed, linked = cells(flow("review"))[2:]
    assert reviewed[-3:-1] == ["2d 0h", "acme/api#42"]
    assert reviewed[-1].startswith("2 reviews (Changes requested, 1 open finding")
    assert (linked[2], linked[-3]) == (MARKUP, "2d 0h (since creation)")


def test_the_summary_has_the_pulse_the_slots_and_what_was_unblocked(flow):
    rows = cells(flow("summary"))
    assert ["Ready to start", "3", "unassigned and unblocked"] in rows
    assert ["Public API", "3 of 3, at cap"] in rows
    assert ["Trim the logs (API-1 · after API-8)", "2026-10-02 12:00 UTC"] in rows
    assert flow("summary", "--json").json["pulse"]["projectsAtCap"] == 1


def test_metrics_read_as_tables(flow):
    rows = cells(flow("metrics", "api", "--from", "2026-10-02", "--to", "2026-10-05T00:00"))
    assert ["api: 2026-10-02 00:00 UTC to 2026-10-05 00:00 UTC"] in rows
    assert ["2026-10-04", "2", "0", "0", "2", "0", "0", "1", "150.0%"] in rows
    assert ["coder", "3", "4h 00m", "12h 00m", "6h 00m"] in rows


def test_a_to_that_is_only_a_day_includes_it(flow):
    series = flow("metrics", "api", "--from", "2026-10-04", "--to", "2026-10-04", "--json").json
    assert series["window"]["to"] == "2026-10-04T23:59:59.999999Z"
    assert [point["completions"] for point in series["throughput"]] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ready --project nope", ["'nope'", "api, ops/eu"]),
        ("metrics nope", ["'nope'"]),
        ("metrics api --interval month", ["interval", "day or week"]),
        ("metrics api --from yesterday", ["from", "ISO 8601"]),
        ("metrics api --from 2026-10-05 --to 2026-10-04", ["from", "not before"]),
        ("metrics api --to 2026-10-05 --to 2026-10-06", ["to", "more than once"]),
    ],
)
def test_a_mistake_is_one_line(flow, arguments, words):
    result = flow(*arguments.split())
    result.assert_refused(*words)
    assert (result.out, len(result.err.splitlines())) == ("", 1)


def test_before_the_first_export_and_refresh_it_says_what_to_do(folder):
    closeout("flow", "ready", "--dir", folder.root).assert_refused("tasks.csv", "closeout refresh")
    write_exports(folder, {"tasks": "id,project_id,status,created_at\n"})
    closeout("flow", "ready", "--dir", folder.root).assert_refused("closeout refresh")
