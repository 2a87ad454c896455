"""Warnings, faults of input and empty queues, wherever a reader meets them."""

import shutil

import pytest

from pipelines.flow.queues import QUEUES
from pipelines.ingest.discovery import stat_input_file
from pipelines.operations.parts import flow_part
from pipelines.warehouse.connection import connect
from tests.support.board import MARKUP, write_exports
from tests.support.command import closeout
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.support.tracker import Tracker
from tests.web.markup import text_of

FINDINGS = {
    "links_name_known_tasks": "odd blocks gone, but the export has no gone",
    "no_agent_works_on_a_blocked_task": "busy-0 is in progress, but stuck (P-7) is not done",
    "no_cycle_of_blockers": "stuck (P-7) blocks stuck (P-7)",
    "no_last_event_is_missing": "lost is in Done, but its last event led to Doing",
    "no_project_over_its_limit": "p has 4 in progress, over its limit of 3",
    "no_task_waits_only_for_cancelled_ones": "orphan waits for dropped",
    "one_open_decision_for_each_task": "odd has 2 open decisions",
    "priorities_are_known": f'"{MARKUP}" on odd',
}
FAULTS = ("tracker/projects.csv was refused", "1 row of the tracker in quarantine.")


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """Everything that can be amiss. The blocked queue of project p is empty all the same."""
    tracker, folder = Tracker(), Folder(tmp_path_factory.mktemp("messy"))
    tracker.agent("coder")
    for number in range(4):
        tracker.task("p", f"busy-{number}", "Doing", assignee_id="coder")
    tracker.task("p", "stuck", "Blocked", key="P-7")
    tracker.task("p", "odd", priority=MARKUP)
    tracker.task("p", "lost", "Done")
    tracker.task("p", "bad", created="some day")
    tracker.task("q", "dropped", "Cancelled")
    tracker.task("q", "orphan")
    tracker.moves("p", "lost", ["To do", "Doing"], [5])
    for link in ("stuck busy-0", "stuck stuck", "odd gone", "dropped orphan"):
        tracker.blocks(*link.split())
    for decision in ("first", "second"):
        tracker.decision(decision, "odd", 1)
    write_exports(folder, {"projects": "name\nNo id\n"})
    return tracker.refreshed(folder)


def flow(folder, *arguments):
    result = closeout("flow", *arguments, "--dir", folder.root)
    assert result.code == 0, result.err
    return result


def test_every_warning_is_a_check_a_line_of_the_summary_and_a_note_on_the_tab(messy):
    checks = [check for table in flow_part(messy.settings).tables for check in table.checks]
    assert {c.name for c in checks if not c.is_blocking} == {*FINDINGS, "exports_accepted"}
    summary, tab = flow(messy, "summary").out, text_of(client_on(messy).get("/flow"))
    listed = {w["check"]: w["findings"] for w in flow(messy, "summary", "--json").json["warnings"]}

    for check, finding in FINDINGS.items():
        assert messy.warnings[check] == [{"finding": finding}]
        assert listed[check] == [finding]
        assert finding in summary
        assert finding in tab


@pytest.mark.parametrize("command", [*QUEUES, "summary"])
def test_every_command_reports_bad_input(messy, command):
    plain, as_json = flow(messy, command), flow(messy, command, "--json")

    assert isinstance(as_json.json, dict if command == "summary" else list)
    for fault in FAULTS:
        assert fault in plain.out
        assert fault in as_json.err


@pytest.mark.parametrize(
    "url", ["/api/flow", "/api/tasks?ready=true", "/api/projects/q/tasks?review=true"]
)
def test_every_answer_of_the_api_reports_bad_input(messy, url):
    answer = client_on(messy).get(url).json()

    assert [export["file"] for export in answer["refusedExports"]] == ["tracker/projects.csv"]
    assert (answer["quarantined"], answer["tasksExportMissing"]) == (1, False)


def test_an_empty_blocked_queue_counts_the_tasks_that_are_blocked_otherwise(messy):
    line = (
        "No unassigned task to do waits for a blocker. Not in this queue: 1 task in a Blocked"
        " status, and 1 task assigned or started with an unfinished blocker."
    )
    assert line in flow(messy, "blocked", "--project", "p").out
    assert line in text_of(client_on(messy).get("/flow?project=p"))


def test_exports_that_are_not_there_are_named(folder):
    write_exports(folder, {"users": "id\nu\n"})
    folder.refresh_flow()

    assert (
        "No decision is waiting. There is no export of decisions." in flow(folder, "decisions").out
    )
    assert "tracker/ has no export of the tasks." in flow(folder, "ready", "--json").err


def test_the_ledger_has_each_files_own_signature(messy):
    data = messy.settings.folder

    assert {row["file"]: row["signature"] for row in messy.rows("tracker_files", "flow")} == {
        f"tracker/{path.name}": stat_input_file(data, path).signature
        for path in data.tracker.iterdir()
    }


def test_a_snapshot_without_warnings_is_still_served(messy, tmp_path):
    folder = Folder(shutil.copytree(messy.root, tmp_path / "data"))
    with connect(folder.settings.folder.snapshot("flow")) as snapshot:
        snapshot.execute("drop table flow_warnings")

    assert flow(folder, "summary", "--json").json["warnings"] == []
    assert FAULTS[0] in text_of(client_on(folder).get("/flow?project=p"))
