"""An export that is half written never takes the place of the last whole one."""

import pytest

from pipelines.flow import load, partial_exports
from tests.flow.test_input import HEADER, task

LINKS = {
    "links.csv": "from_task_id,to_task_id,type\nt1,t12,BLOCKS\nt2,t13,BLOCKS\nt3,t14,BLOCKS\n",
    "LINKS.csv": 'type,from_task_id,to_task_id\r\nBLOCKS,"t1",t12\r\nBLOCKS,t2,t13\r\n',
    "links.jsonl": '{"from_task_id": "t1", "to_task_id": "t12", "type": "BLOCKS"}\n' * 2,
}


@pytest.mark.parametrize("name", LINKS)
def test_a_cut_anywhere_inside_a_row_is_refused(tracker, name):
    text = LINKS[name]
    tracker.load(name, text)
    whole, start = tracker.rows("links"), text.index("\n") + 1

    for end in range(start + 1, start + len(text.splitlines()[1])):
        tracker.load(name, text[:end])
        assert (tracker.rows("links"), len(tracker.refusals)) == (whole, 1), text[:end]

    tracker.load(name, text.rstrip())
    assert (tracker.rows("links"), tracker.refusals) == (whole, [])


def test_a_row_that_an_editor_added_without_a_line_break_counts(tracker):
    tracker.load("tasks.csv", HEADER + task("a", title="Trim the logs"))
    tracker.load("tasks.csv", HEADER + task("a", title="Trim the logs") + task("b", title="T")[:-1])
    assert (tracker.values("tasks"), tracker.refusals) == (["a", "b"], [])


@pytest.mark.parametrize(("writes", "ids"), [(3, ["a", "b", "b", "b"]), (99, None)])
def test_a_load_waits_while_an_export_grows(tracker, monkeypatch, writes, ids):
    tracker.load("users.csv", "id\nold\n")
    path, rows = tracker.path / "users.csv", [f"b{number}\n" for number in range(writes)]
    path.write_text("id\na\n")

    def sleep(_seconds):
        if rows:
            path.write_text(path.read_text() + rows.pop())

    settled = partial_exports.wait_for_exports
    monkeypatch.setattr(load, "wait_for_exports", lambda folder: settled(folder, sleep))
    tracker.load()

    assert [name[0] for name in tracker.values("users")] == (ids or ["o"])
    assert tracker.refusals == ([] if ids else [partial_exports.STILL_CHANGING])


def test_projects_that_differ_only_in_letter_case_are_one(tracker):
    rows = ("a,API,Todo,2026-10-01,\n", "b,api,Todo,2026-10-01,\n", "c,api,Todo,2026-10-01,\n")
    tracker.load("tasks.csv", HEADER + "".join(rows))
    assert tracker.values("tasks", "project_id") == ["api"] * 3

    tracker.load("projects.csv", "id,name\nApi,Public API\napi,Public API\n")
    tracker.load("statuses.csv", "project_id,name\nAPI,Todo\napi,todo\napi,Done\n")

    assert tracker.rows("projects") == [{"id": "Api", "name": "Public API"}]
    assert tracker.values("tasks", "project_id") == ["Api"] * 3
    assert tracker.values("statuses", "project_id") == ["Api"] * 2
    assert tracker.quarantine == []


def test_a_bad_link_that_names_two_tasks_blocks_while_it_is_in_quarantine(tracker):
    tracker.load("links.csv", "from_task_id,to_task_id,type\na,b\na,c,BLOCKS,extra\na,,BLOCKS\n")

    assert [tuple(row.values()) for row in tracker.rows("links")] == [
        ("a", "b", "BLOCKS"),
        ("a", "c", "BLOCKS"),
    ]
    assert len(tracker.quarantine) == 3
