"""The exports of Jira, Linear and GitHub, as those tools and spreadsheets write them."""

import json
import os
from datetime import datetime

import pytest

from pipelines.flow.queues import PublishedQueues
from pipelines.flow.snapshot import open_flow
from pipelines.flow.trackers.recognition import read_issues
from pipelines.flow.trackers.statuses import settle_statuses
from pipelines.ingest.errors import BadEventError
from tests.support.tracker import read_queue

JIRA = (
    "Summary,Issue key,Issue id,Status,Resolution,Assignee,Created,Updated,Resolved,"
    "Inward issue link (Blocks),Inward issue link (Blocks),Outward issue link (Blocks),"
    "Status Category\n"
)
LINEAR = "ID,Team,Title,Status,Assignee,Created,Updated,Started,Completed,Canceled,Archived\n"


def jira(
    number, status="To Do", category="To Do", *, day=2, resolution="", assignee="", links=",,"
):
    resolved = f"0{day}/Oct/26 8:00 AM" if resolution else ""
    return (
        f"Task {number},PAY-{number},{500 + number},{status},{resolution},{assignee},"
        f"01/Oct/26 9:15 AM,0{day}/Oct/26 2:05 PM,{resolved},{links},{category}\n"
    )


def gh(number, state="OPEN", repository="acme/api", **more):
    url = f"https://github.example/{repository}/issues/{number}"
    issue = {"number": number, "url": url, "state": state, "assignees": []}
    return issue | {"createdAt": "2026-10-01T09:00:00Z"} | more


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "export"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_issues(path, "export")

    return read


def moves(tracker):
    rows = tracker.rows("flow_events", "task_id, sequence, from_status, to_status, occurred_at")
    return [
        f"{r['task_id']} {r['from_status']} > {r['to_status']} {r['occurred_at']:%d %H:%M}"
        for r in rows
    ]


def test_three_tools_in_one_folder_give_the_right_queues(folder):
    tracker = folder.settings.folder.tracker
    tracker.mkdir()
    files = {
        "tasks.csv": JIRA
        + jira(1, links=",,PAY-2")
        + jira(2)
        + jira(3, "Resolved", "Done", resolution="Fixed")
        + jira(4, links=",503,")
        + jira(5, assignee="Kim Example"),
        "Jira (1).CSV": JIRA
        + jira(6, "Closed", "Done", resolution="Won't Do")
        + jira(7, links="PAY-6,OLD-9,")
        + jira(8, "Triage")
        + jira(9, "Groomed")
        + jira(10, "Icebox")
        + jira(11, "With vendor", "In Progress"),
        "statuses.csv": "project_id,name,category\n"
        "pay,Icebox,blocked\npay,With vendor,in_progress\n",
        "linear": LINEAR + "APP-1,Apps,One,Todo,,2026-10-01,,,,,\n",
        "issues.json": json.dumps(
            [
                gh(1, blockedBy={"nodes": [gh(8, "CLOSED")], "totalCount": 1}),
                gh(2, blockedBy={"nodes": [gh(3, "CLOSED")], "totalCount": 2}),
                gh(3, "CLOSED", stateReason="NOT_PLANNED"),
                gh(4, assignees=[{"login": "kim"}]),
            ]
        )
        + json.dumps([gh(1, repository="acme/web")]),
        "notes.txt": "Export on Mondays.\n",
    }
    for name, content in files.items():
        (tracker / name).write_text(content)

    folder.refresh_flow()

    data = folder.settings.folder
    ready = {(row["projectId"].upper(), row["key"]) for row in read_queue(data, "ready")}
    assert ready == {
        *(("PAY", f"PAY-{number}") for number in (1, 4, 9)),
        *(("APPS", "APP-1"), ("ACME/API", "api#1"), ("ACME/WEB", "web#1")),
    }
    blocked = read_queue(data, "blocked")
    with open_flow(data) as snapshot:
        PublishedQueues(snapshot, data).name_blockers(blocked)
    assert {
        row["key"]: [*zip(row["blockerNames"], row["blockerStatuses"], strict=True)]
        for row in blocked
    } == {
        "PAY-2": [("PAY-1", "To Do")],
        "PAY-7": [("OLD-9", "unknown"), ("PAY-6", "Won't Do")],
        "api#2": [("api#3", "Not planned"), ("unlisted blocker of api#2", "unknown")],
    }


def test_a_status_is_read_from_its_name_and_from_the_export(read):
    cases = {
        ("Live", "Done", ""): ("Live", "done"),
        ("Resolved", "In Progress", ""): ("Resolved", "in_progress"),
        ("Done", "Done", "Duplicate"): ("Duplicate", "cancelled"),
        ("Closed", "", "Not A Problem"): ("Not A Problem", "cancelled"),
        ("Withdrawn", "Done", ""): ("Withdrawn", "cancelled"),
        ("Verified", "", "Fixed"): ("Verified", "done"),
        ("Reopened", "", "Fixed"): ("Reopened", "todo"),
        ("Patch Available", "", ""): ("Patch Available", ""),
        ("Waiting for customer", "To Do", ""): ("Waiting for customer", "blocked"),
        ("Not Started", "To Do", ""): ("Not Started", "todo"),
    }
    rows = [jira(n, s, category, resolution=r) for n, (s, category, r) in enumerate(cases)]
    day = "2026-10-02"
    linear = {
        "Merged,,{0},,{0},,,": ("Merged", "in_progress"),
        "Deployed,,{0},,{0},{0},,{0}": ("Deployed", "done"),
        "Parked,,{0},,,,{0},": ("Parked", "cancelled"),
        "Next,,{0},,,,,": ("Next", "todo"),
        "Triage,,{0},,,,,": ("Triage", "blocked"),
        "Todo,,{0},,,,,{0}": ("Archived", "cancelled"),
    }
    issues = read(JIRA + "".join(rows))
    issues += read(LINEAR + "".join(f"A-1,A,T,{row.format(day)}\n" for row in linear))

    settle_statuses(issues)

    assert [(i.status, i.category) for i in issues] == [*cases.values(), *linear.values()]


@pytest.mark.parametrize(
    ("created", "other"),
    [
        ("03/Oct/26 2:15 PM", ""),
        ("3/Oct/2026 14:15", ""),
        ("03-Oct-26 14:15", ""),
        ("Oct/3/26 2:15 PM", ""),
        ("2026-10-03 14:15", ""),
        ("03.10.2026 14:15", ""),
        ("03/10/26 14:15", "13/10/26 09:00"),
        ("10/3/2026 2:15 PM", "10/13/2026 9:00 AM"),
        ("46298.59375", ""),
        ("Sat Oct 03 2026 16:15:00 GMT+0200 (Central European Summer Time)", ""),
    ],
)
def test_dates(read, created, other):
    header = "Issue key;Status;Assignee;Created;Updated;Due Date\n"
    (issue,) = read(f"{header}A-1;Open;Unassigned;{created};{other};09/Oct/26 12:00 AM\n")

    assert issue.times["created"] == datetime.fromisoformat("2026-10-03 14:15")
    assert issue.times["due"] == datetime.fromisoformat("2026-10-09 23:59:59.999999")
    assert (issue.project, issue.assignee) == ("A", "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "Issue key,Status,Created\nA-1,Open,2026-10-01\n",
            "missing: Assignee; add it to the Jira",
        ),
        (JIRA + jira(1).replace("01/Oct/26", "01/10/26"), 'Created on line 2 is "01/10/26 9:15'),
        (JIRA + jira(1).replace("01/Oct", "01/Okt"), 'Created is not a date: "01/Okt/26 9:15 AM"'),
        (JIRA + jira(1) + jira(2)[:30], "on line 3, looks cut off"),
        ((JIRA + jira(1)).encode("utf-16"), "not UTF-8"),
        ('[{"number": 1, "state": "OPEN"}]', "missing: url, assignees"),
        (json.dumps([gh(1)])[:-9], "not a JSON object or array"),
        (json.dumps([gh(1, "MERGED")]), 'state is not open or closed: "MERGED"'),
        ("", "Issue key"),
    ],
    ids=range(9),
)
def test_a_refusal_names_its_cause(read, content, cause):
    with pytest.raises(BadEventError) as refusal:
        read(content)

    assert cause in refusal.value.reason


def test_pages_of_the_rest_api_are_read_without_their_pull_requests(read):
    def item(number, kind="issues", **more):
        url = f"https://github.example/acme/api/{kind}/{number}"
        return {"url": "https://api.example/1", "html_url": url, "number": number, **more} | {
            "state": "open",
            "created_at": "2026-10-01T09:00:00Z",
            "assignees": [{"login": "kim"}],
        }

    pages = [[item(1, labels=[{"name": "priority: high"}])], [item(2, "pull", pull_request={})]]

    assert [(i.id, i.assignee, i.priority) for i in read(json.dumps(pages, indent=1))] == [
        ("acme:api#1", "kim", "high")
    ]


def test_one_refused_file_keeps_the_last_good_export_of_all(tracker):
    tracker.load("a.csv", JIRA + jira(1))
    tracker.load("b.csv", JIRA + jira(2) + jira(4).replace("01/Oct/26 9:15 AM", "soon"))
    assert [(r["file"], r["row_id"], r["reason"]) for r in tracker.quarantine] == [
        ("tracker/b.csv", "PAY-4", 'Created is not a date: "soon"')
    ]

    tracker.load("b.csv", "")
    tracker.load("a.csv", JIRA + jira(3))
    assert (tracker.values("tasks"), len(tracker.refusals)) == (["PAY-1", "PAY-2"], 1)

    (tracker.path / "b.csv").unlink()
    tracker.load()
    assert (tracker.values("tasks"), tracker.refusals) == (["PAY-3"], [])


def test_the_last_updated_copy_of_a_task_wins(tracker):
    tracker.load("new.csv", JIRA + jira(1, "Doing", "In Progress", day=5))
    os.utime(tracker.path / "new.csv", (1, 1))
    tracker.load("old.csv", JIRA + jira(1, links="PAY-9,,"))

    assert (tracker.values("tasks", "status"), tracker.rows("links")) == (["Doing"], [])


def test_of_two_copies_of_one_age_the_one_with_more_fields_wins(tracker):
    tracker.load("all.csv", JIRA + jira(1, links="PAY-9,,"))
    os.utime(tracker.path / "all.csv", (1, 1))
    tracker.load("few.csv", "Issue key,Status,Assignee,Updated\nPAY-1,To Do,,02/Oct/26 2:05 PM\n")

    assert tracker.values("links", "from_task_id") == ["PAY-9"]


def test_a_task_without_a_creation_time_is_as_old_as_its_first_sign(tracker):
    issues = [gh(1), gh(2, updatedAt="2026-10-03T00:00:00Z")]
    for issue in issues:
        del issue["createdAt"]
    tracker.load("gh.json", json.dumps(issues), "2026-10-05")
    issues[1]["updatedAt"] = "2026-10-08T00:00:00Z"
    tracker.load("gh.json", json.dumps(issues, indent=1), "2026-10-09")

    assert [at.day for at in tracker.values("tasks", "created_at")] == [3, 5]


def test_a_project_has_its_exported_name_unless_a_projects_file_gives_one(tracker):
    export = "Issue key,Project name,Status,Assignee\nA-1,Apps,Open,\nB-1,Billing,Open,\n"
    tracker.load("jira.csv", export)
    tracker.load("projects.csv", "id,name\nb,Payments\n")
    assert tracker.values("projects", "name") == ["Apps", "Payments"]

    tracker.load("jira.csv", export.replace("Apps", "Mobile"))
    assert tracker.values("projects", "name") == ["Mobile", "Payments"]


def test_an_epic_is_never_to_do(read):
    rows = "A-1,Epic,Open,\nA-2,Story,Open,\nA-3,Epic,Done,\n"
    issues = read("Issue key,Issue Type,Status,Assignee\n" + rows)
    issues += read(json.dumps([gh(1, issueType={"name": "Epic"})]))

    settle_statuses(issues)

    assert [issue.category for issue in issues] == ["blocked", "todo", "done", "blocked"]


def test_files_of_tables_add_to_an_export_and_a_tasks_file_replaces_it(tracker):
    tracker.load("jira.csv", JIRA + jira(1, assignee="Bot", links="PAY-8,,"))
    tracker.load("links.csv", "from_task_id,to_task_id,type\nPAY-9,PAY-1,BLOCKS\n")
    tracker.load("users.csv", "id,email\nBot,agent+coder@constellation.local\n")
    tracker.load("jira.csv", JIRA + jira(1, assignee="Bot", links="PAY-7,,"))
    assert tracker.values("links", "from_task_id") == ["PAY-7", "PAY-9"]
    assert tracker.values("users", "email") == ["agent+coder@constellation.local"]

    tracker.load("tasks.csv", "id,project_id,status,created_at\nt1,PAY,Open,2026-10-01\n")

    assert (tracker.values("tasks"), tracker.values("links", "from_task_id")) == (["t1"], ["PAY-9"])
    assert tracker.refusals == ["tracker/tasks.csv is an export of the same table; keep one"]


def test_history_comes_from_dates_and_from_real_moves_only(tracker):
    days = ",".join(f"2026-10-0{day} 10:00" for day in (1, 5, 2, 4))
    tracker.load("linear.csv", f"{LINEAR}A-1,A,T,Done,,{days},,\n")
    first = JIRA + jira(1) + jira(2)
    tracker.load("jira.csv", first)
    tracker.load("jira.csv", JIRA + jira(1, "Doing", "In Progress", day=3) + jira(2, day=3))
    tracker.load("jira.csv", JIRA + jira(2, day=3))  # PAY-1 drops out of a filter.
    tracker.load("jira.csv", first)  # An old file is put back.
    tracker.load("jira.csv", JIRA + jira(1, "Doing", "In Progress", day=4))
    for day in (6, 6):
        tracker.load("jira.csv", JIRA + jira(1, "Done", "Done", day=day, resolution="Done"))
    tracker.load("jira.csv", JIRA + jira(1, day=7))

    assert moves(tracker) == [
        "A-1 To Do > In Progress 02 10:00",
        "A-1 In Progress > Done 04 10:00",
        "PAY-1 To Do > Doing 03 14:05",
        "PAY-1 Doing > Done 06 08:00",
        "PAY-1 Done > To Do 07 14:05",
    ]


def test_a_move_without_a_date_is_dated_at_the_refresh(tracker):
    tracker.load("gh.json", json.dumps([gh(1), gh(2, "CLOSED")]))
    tracker.load("gh.json", json.dumps([gh(1, "CLOSED"), gh(2, "CLOSED")]), "2026-10-11")

    assert moves(tracker) == ["acme:api#1 Open > Closed 11 00:00"]
