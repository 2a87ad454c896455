"""A tracker's export onto the board, and the board into the published tables."""

import json

import pytest

from pipelines.board.board import Board
from pipelines.flow.queues import QUEUES
from pipelines.flow.series import read_series
from tests.support.board import EXPORTS, write_exports
from tests.support.command import closeout
from tests.support.folder import Folder
from tests.support.live_board import CODER, on_store
from tests.support.tracker import read_queue


def import_(live, source, *options):
    return closeout("board", "import", source, *options, "--dir", live.folder.root)


def refresh_without_a_board(folder):
    """As before the board was started, when no PostgreSQL was named either."""
    with on_store("sqlite"):
        folder.refresh_flow()


@pytest.fixture
def export(tmp_path):
    def export(**changed):
        folder = Folder(tmp_path / "export")
        write_exports(folder, EXPORTS | changed)
        return folder.settings.folder.tracker

    return export


def test_an_import_changes_no_queue_or_chart_and_keeps_the_history_loaded_before(unstarted, export):
    live, folder = unstarted, unstarted.folder.settings.folder
    write_exports(live.folder, EXPORTS)
    refresh_without_a_board(live.folder)

    def published():
        return [read_queue(folder, queue) for queue in QUEUES], read_series(folder, "api")

    before = published()
    done = import_(live, export(flow_events=EXPORTS["flow_events"].splitlines()[0]))

    assert "2 projects, 10 tasks, 2 links, 10 events, 2 decisions" in done.out, done.err
    live.started().refresh()
    assert published() == before
    assert (live.add(), live.claim()) == ("API-11", None)
    live.ok("PATCH", "API-7/decision-request", {"answer": "Five"})
    live.move("API-7", "Done", CODER)
    assert (live.queue()[:2], live.claim()) == (["API-2", None], "API-2")
    live.wait(hours=1)
    live.move("API-2", "In review", CODER)
    claimed = live.ok("POST", "/api/projects/ops/eu/tasks/claim-next-ready", by=CODER)
    assert (claimed["id"], claimed["status"]) == ("t3", "In Progress")
    live.wait(hours=1)
    live.assert_live_equals_published()
    assert sum(point["completions"] for point in read_series(folder, "api")["throughput"]) == 4
    import_(live, export()).assert_refused("already has the project api")


def test_a_bad_export_starts_no_board(folder, export, tmp_path):
    def import_(source, *options):
        return closeout("board", "import", source, *options, "--dir", folder.root)

    import_(tmp_path / "nowhere").assert_refused("must be a folder with a tasks.csv")
    import_(export(tasks="id,status\nt1,Done")).assert_refused(
        "tasks.csv was refused", "project_id"
    )
    source = export(tasks=EXPORTS["tasks"] + "t11,API-11,api,Done,,soon,,,Late\n")
    import_(source).assert_refused("tasks.csv, line 12: created_at", "--skip-bad-rows")
    assert not folder.settings.folder.has_board
    done = import_(source, "--skip-bad-rows")
    assert (done.code, "skipped tasks.csv, line 12" in done.err) == (0, True)


def test_an_empty_board_keeps_the_history_that_the_warehouse_holds(unstarted):
    write_exports(unstarted.folder, EXPORTS)
    refresh_without_a_board(unstarted.folder)
    assert "no longer read" in closeout("board", "init", "--dir", unstarted.folder.root).err
    unstarted.refresh()
    assert len(unstarted.folder.sql("from raw_flow_events")) == 10
    assert unstarted.folder.rows("tasks", "flow") == []


def tasks_in(project, *statuses):
    rows = (
        f"{project}{n},{project},{status},2026-10-0{n + 1}" for n, status in enumerate(statuses)
    )
    return "\n".join(["id,project_id,status,created_at", *rows, ""])


@pytest.fixture
def import_only(unstarted, tmp_path):
    def import_only(name, **tables):
        write_exports(Folder(tmp_path / name), tables)
        done = import_(unstarted, tmp_path / name / "tracker")
        assert done.code == 0, done.err
        return " ".join(done.out.split())

    return import_only


def test_usual_status_names_are_understood_and_no_other_is_a_claims_target(unstarted, import_only):
    names = ["Won't Fix", "ON_HOLD", "Parked", "Resolved", "Needs Review", "New"]
    web_rows = tasks_in("web", *names, "In Development").partition("\n")[2]
    printed = import_only("export", tasks=tasks_in("api", *names) + web_rows)

    for reading in (
        "Won't Fix Cancelled",
        "ON_HOLD Blocked",
        "Parked In progress, name not known",
        "Resolved Done",
        "Needs Review In progress, in review",
        "New To do",
    ):
        assert printed.count(reading) == 2
    live = unstarted.started()
    for project, target in (("api", "In Progress"), ("web", "In Development")):
        claimed = live.ok("POST", f"/api/projects/{project}/tasks/claim-next-ready", by=CODER)
        assert (claimed["id"], claimed["status"]) == (f"{project}5", target)
    live.assert_live_equals_published()


def test_history_that_was_loaded_twice_or_for_another_project_stops_no_import(
    unstarted, import_only
):
    events = "id,task_id,project_id,type,occurred_at,pr_id\n" + "".join(
        f"{event},{project}0,{project},PR_REVERTED,2026-10-05,7\n"
        for event, project in (("e1", "api"), ("e2", "api"), ("e3", "web"))
    )
    write_exports(unstarted.folder, {"tasks": tasks_in("api", "Open"), "flow_events": events})
    refresh_without_a_board(unstarted.folder)

    import_only("first", tasks=tasks_in("api", "Open"), flow_events=events)
    import_only("second", tasks=tasks_in("ops", "Open"))
    import_only("third", tasks=tasks_in("WEB", "Open"), flow_events=events)

    live = unstarted.started()
    live.assert_live_equals_published()
    assert len(live.contents()["flow_events"]) == 2
    assert [project["id"] for project in live.ok("GET", "/api/projects")] == ["api", "ops", "web"]
    series = read_series(live.folder.settings.folder, "API")
    assert series["rework"]["summary"]["revertedPrCount"] == 1


def test_statuses_that_format_1_read_as_in_progress_are_read_again(unstarted, import_only):
    links = "from_task_id,to_task_id,type\napi1,api2,BLOCKS\n"
    import_only("export", tasks=tasks_in("api", "Odd", "Odder", "Open"), links=links)
    live = unstarted.started()
    live.store_as_format_1(
        "delete from statuses where name = 'In Progress'",
        *(
            f"update {table} set {column} = '{name}' where {column} = '{placeholder}'"
            for table, column in (("statuses", "name"), ("tasks", "status"))
            for placeholder, name in (("Odd", "Duplicate"), ("Odder", "Resolved"))
        ),
    )

    assert live.ok("GET", "api0")["category"] == "cancelled"
    claimed = live.ok("POST", "claim-next-ready", by=CODER)
    assert (claimed["id"], claimed["status"]) == ("api2", "In Progress")
    live.assert_live_equals_published()


def test_a_jira_file_is_imported_and_a_blocker_that_it_lacks_holds_until_removed(
    unstarted, tmp_path
):
    source = tmp_path / "Jira export.dat"
    source.write_text(
        "Issue key,Status,Status Category,Assignee,Created,Inward issue link (Blocks),Description\n"
        "API-1,Groomed,To Do,,01/Oct/26 9:15 AM,API-7,Use the new table.\n"
        "API-2,Groomed,To Do,Kim Example,01/Oct/26 9:15 AM,,\n"
        "API-3,With vendor,To Do,,01/Oct/26 9:15 AM,,\n"
    )
    (tmp_path / "statuses.csv").write_text("project_id,name,category\napi,With vendor,blocked\n")

    done = import_(unstarted, source)

    assert "To do, as the export says" in done.out, done.err
    live = unstarted.started()
    (blocker,) = live.ok("GET", "API-1")["blockers"]
    assert (blocker["key"], blocker["status"], blocker["isDone"]) == ("API-7", "unknown", False)
    assert (live.queue("blocked"), live.claim()) == (["API-1"], None)
    live.assert_live_equals_published()
    live.ok("DELETE", "API-1/blockers/api-7")
    assert (live.claim(), live.claim(), live.add()) == ("API-1", None, "API-8")
    with Board(live.folder.settings).reading() as session:
        task = session.task("API-1")
    assert (task["status"], task["description"]) == ("In Progress", "Use the new table.")

    url = "https://github.example/acme/web/issues/4"
    issue = {"url": url, "state": "OPEN", "assignees": [], "createdAt": "2026-10-01T09:00:00Z"}
    source.write_text(json.dumps([issue]))
    assert "Imported 1 project, 1 task" in import_(live, source).out
    assert live.ok("POST", "/api/projects/acme/web/tasks/acme:web%234/claim")["key"] == "web#4"


def test_a_later_export_adds_its_new_tasks_and_frees_those_that_they_blocked(unstarted, tmp_path):
    source = tmp_path / "jira.csv"

    def import_rows(*rows):
        header = "Issue key,Status,Resolution,Assignee,Inward issue link (Blocks)"
        source.write_text("\n".join([header, *rows, ""]))
        return import_(unstarted, source)

    import_rows("API-1,To Do,,,API-3", "API-2,To Do,,,")
    live = unstarted.started()
    live.ok("DELETE", "API-2")
    assert (live.add(), live.claim(), live.claim()) == ("API-4", "API-4", None)
    import_rows("API-1,Done,Done,,").assert_refused("already has every task")
    import_rows("API-4,To Do,,,").assert_refused("another task with the key API-4")

    done = import_rows("API-1,Done,Done,,API-9", "API-2,To Do,,,", "API-3,Shipped,Done,,")

    assert "0 projects, 1 task, 0 links" in done.out, done.err
    assert "Left 2 tasks unchanged" in done.out
    assert live.queue() == ["API-1"]
    live.assert_live_equals_published()


def test_a_later_import_brings_a_blocker_that_a_link_named_by_its_key(unstarted, import_only):
    links = "from_task_id,to_task_id,type\nweb-7,api0,BLOCKS\n"
    import_only("first", tasks=tasks_in("api", "Open"), links=links)
    import_only("later", tasks="id,key,project_id,status,created_at\nw,WEB-7,web,Done,2026-10-01\n")

    assert unstarted.started().ok("POST", "claim-next-ready", by=CODER)["id"] == "api0"
