"""The queues, the summary and the warning checks. Each subject has a project, in one build."""

import pytest

from tests.support.events import close
from tests.support.folder import Folder, assert_holds
from tests.support.tracker import Tracker, ago, read_queue, read_summary

LINK = "https://github.example/acme/api/pull/1"


def add_order(tracker, project):
    tracker.task(project, "low", priority="LOW", created=500)
    tracker.task(project, "twin-b", priority="MEDIUM", created=10)
    tracker.task(project, "twin-a", created=10)
    tracker.task(project, "younger", created=20, due_at=ago(-1))
    tracker.task(project, "z-older", created=30, due_at=ago(-1))
    tracker.task(project, "high", priority="HIGH", created=24)
    tracker.task(
        project, "urgent", priority="URGENT", created=5.5, key="K-1", title="T", epic_id="E"
    )
    tracker.task(project, "taken", assignee_id="lead")
    tracker.task(project, "taken-by-a-stranger", assignee_id="unknown")
    for status in ("Doing", "Blocked", "Done", "Cancelled"):
        tracker.task(project, status, status)


def add_blockers(tracker, project):
    for status in ("Doing", "Done", "Cancelled"):
        tracker.task(project, f"is-{status}", status)
    tracker.task(project, "is-quarantined", "Done", created="some day")
    for blocker in ("Doing", "Done", "Cancelled", "quarantined", "deleted"):
        tracker.task(project, f"after-{blocker}")
        tracker.blocks(f"is-{blocker}", f"after-{blocker}")
    tracker.task(project, "after-many", priority="HIGH")
    for blocker in ("is-Done", "is-Doing", "is-Doing", "low"):
        tracker.blocks(blocker, "after-many")
    tracker.task(project, "related")
    tracker.add("links", from_task_id="is-Doing", to_task_id="related", type="RELATES_TO")
    tracker.task(project, "taken-early", assignee_id="lead")
    tracker.blocks("is-Doing", "taken-early")


def add_done(tracker, project):
    tracker.project("flagged", [("Shipped", "todo", True, False), ("Done", "done", False, False)])
    tracker.project("given", [("Out", "done", False, False), ("Done", None, False, False)])
    tracker.project("ordered", [(n, None, False, False) for n in ("Done", "Live", "Cancelled")])
    for own, status in (
        ("flagged", "Shipped"),
        ("flagged", "Done"),
        ("ordered", "Done"),
        ("ordered", "Live"),
        ("ordered", "Cancelled"),
        ("given", "Out"),
        ("given", "Done"),
        ("bare", "closed"),
        ("bare", "Parked"),
    ):
        tracker.task(own, f"{own}-{status}", status)
        tracker.task(project, f"after-{own}-{status}")
        tracker.blocks(f"{own}-{status}", f"after-{own}-{status}")


def add_review(tracker, project):
    due = {"due_at": ago(-5)}
    tracker.task(project, "due-first", "Review", due_at=ago(1))
    tracker.moves(project, "due-first", ["Doing", "Review"], [1])
    tracker.task(project, "again", "Sign-off", pr_link=LINK, **due)
    path = ["Doing", "Review", "Doing", "Review", "Sign-off"]
    tracker.moves(project, "again", path, [50, 40, 3, 2])
    tracker.event(project, "again", "PR_OPENED", 60, pr_id="1")
    tracker.task(project, "by-link", "Doing", pr_link=LINK, **due)
    for hours, pr_id in ((30, "1"), (4, "2"), (2, "2")):
        tracker.event(project, "by-link", "PR_OPENED", hours, pr_id=pr_id)
    tracker.task(project, "no-events", "Review", created=6, **due)
    tracker.task(project, "only-a-link", "Doing", created=7, pr_link=LINK, **due)
    tracker.task(project, "merged", "Done", pr_link=LINK)
    tracker.task(project, "abandoned", "Cancelled", pr_link=LINK)


def add_decisions(tracker, project):
    for task, asked in (("soon", -1), ("twice", 2), ("first", 3)):
        tracker.task(project, task, "Doing")
        tracker.decision(f"on-{task}", task, asked, question="Which?", asked_by="coder")
    tracker.decision("on-twice-again", "twice", 1)
    tracker.decision("answered", "first", 9, "answered")
    tracker.decision("cancelled", "first", 9, "cancelled")
    tracker.task(project, "finished", "Done")
    tracker.decision("on-finished", "finished", 9)
    tracker.task(project, "dropped", "Cancelled")
    tracker.decision("on-dropped", "dropped", 9)
    tracker.decision("on-deleted", "deleted", 9)


def add_unblocked(tracker, project):
    for blocker, path, times in (
        ("early", ["Doing", "Done"], [20]),
        ("late", ["Doing", "Done", "Archived"], [10, 1]),
        ("redone", ["Doing", "Done", "Doing", "Done"], [40, 30, 5]),
        ("undone", ["Doing", "Done", "Doing"], [40, 30]),
        ("long-ago", ["Doing", "Done", "Archived"], [30 * 24 + 1, 1]),
    ):
        tracker.task(project, blocker, path[-1], created=1000)
        tracker.moves(project, blocker, path, times)
    for blockers in (["early", "late"], ["redone"], ["early", "undone"], ["long-ago"]):
        tracker.task(project, f"after-{blockers[-1]}")
        for blocker in blockers:
            tracker.blocks(blocker, f"after-{blockers[-1]}")


def add_wip(tracker):
    for project, count in (("under", 2), ("at", 3), ("over", 4)):
        tracker.project(project)
        for number in range(count):
            tracker.task(project, f"{project}-{number}", "Doing", assignee_id="coder")
    tracker.task("under", "a-persons", "Doing", assignee_id="lead")
    for status in ("To do", "Blocked", "Done"):
        tracker.task("under", f"agent-{status}", status, assignee_id="coder")
    for blocker, task in (("a-persons", "under-0"), ("is-Done", "under-1"), ("low", "a-persons")):
        tracker.blocks(blocker, task)


def add_cycles(tracker, project):
    for task in ("ring-1", "ring-2", "ring-3", "tail", "itself"):
        tracker.task(project, task)
    for link in ("ring-1 ring-2", "ring-2 ring-3", "ring-3 ring-1", "ring-3 tail", "itself itself"):
        tracker.blocks(*link.split())


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    tracker = Tracker()
    tracker.agent("coder")
    tracker.add("users", id="lead", email="lead@acme.example")
    add_wip(tracker)
    for project, add in {
        "order": add_order,
        "blockers": add_blockers,
        "done": add_done,
        "review": add_review,
        "decisions": add_decisions,
        "unblocked": add_unblocked,
        "cycles": add_cycles,
    }.items():
        tracker.project(project)
        add(tracker, project)
    return tracker.refreshed(Folder(tmp_path_factory.mktemp("queues")))


@pytest.fixture(scope="module")
def summary(board):
    return read_summary(board.settings.folder)


def queue(board, name, project, *keys):
    """A queue's ids, or with ``keys`` a tuple of the id and those for each row."""
    rows = read_queue(board.settings.folder, name, project)
    return [(row["id"], *(row[key] for key in keys)) if keys else row["id"] for row in rows]


def test_ready_goes_by_priority_deadline_age_and_id(board):
    assert queue(board, "ready", "order", "deadline", "breached", "overdueMinutes") == [
        ("urgent", ago(1.5), True, 90),
        ("high", ago(0), False, 0),
        ("z-older", ago(-1), False, 0),
        ("younger", ago(-1), False, 0),
        ("twin-a", ago(-62), False, 0),
        ("twin-b", ago(-62), False, 0),
        ("low", ago(332), True, 332 * 60),
    ]


def test_a_row_describes_its_task(board):
    assert_holds(
        read_queue(board.settings.folder, "ready", "order")[0],
        {
            "key": "K-1",
            "projectId": "order",
            "title": "T",
            "status": "To do",
            "priority": "URGENT",
            "epic": "E",
            "assignee": None,
        },
    )


def test_a_missing_blocker_blocks_and_so_does_a_quarantined_one(board):
    assert queue(board, "ready", "blockers") == ["after-Done", "related"]
    assert queue(board, "blocked", "blockers", "blockedBy") == [
        ("after-many", ["is-Doing", "low"]),
        ("after-Cancelled", ["is-Cancelled"]),
        ("after-Doing", ["is-Doing"]),
        ("after-deleted", ["is-deleted"]),
        ("after-quarantined", ["is-quarantined"]),
    ]


def test_done_is_the_flag_else_the_category_else_the_last_status_else_the_name(board):
    assert queue(board, "ready", "done") == [
        "after-bare-closed",
        "after-flagged-Shipped",
        "after-given-Out",
        "after-ordered-Live",
    ]
    assert queue(board, "ready", "flagged") == []


def test_review_goes_by_deadline_and_then_the_longest_wait(board):
    keys = ("reviewWaitMinutes", "reviewWaitFromCreation", "prLink")

    assert queue(board, "review", "review", *keys) == [
        ("due-first", 60, False, None),
        ("only-a-link", 420, True, LINK),
        ("no-events", 360, True, None),
        ("by-link", 240, False, LINK),
        ("again", 180, False, LINK),
    ]


def test_open_decisions_on_unfinished_tasks_go_oldest_first(board):
    assert queue(board, "decisions", None, "decisionId", "decisionWaitMinutes") == [
        ("first", "on-first", 180),
        ("twice", "on-twice", 120),
        ("twice", "on-twice-again", 60),
        ("soon", "on-soon", 0),
    ]


def test_only_agents_tasks_in_progress_take_slots(summary):
    busy = [row for row in summary["wip"] if row["inProgress"]]

    assert {row["projectId"]: (row["inProgress"], row["limit"], row["atCap"]) for row in busy} == {
        "under": (2, 3, False),
        "at": (3, 3, True),
        "over": (4, 3, True),
    }


def test_the_pulse_counts_every_project(board, summary):
    assert len(queue(board, "ready", None)) == 16
    assert_holds(
        summary["pulse"],
        {"ready": 16, "awaitingReview": 5, "agentTasksInFlight": 9, "projectsAtCap": 2},
    )


def test_a_task_is_unblocked_once_by_its_last_blocker(summary):
    assert [(row["id"], row["blockerId"], row["unblockedAt"]) for row in summary["unblocked"]] == [
        ("after-redone", "redone", ago(5)),
        ("after-late", "late", ago(10)),
    ]


@pytest.mark.parametrize(
    ("check", "finding"),
    [
        ("no_agent_works_on_a_blocked_task", "under-0 is in progress, but a-persons is not done"),
        ("no_project_over_its_limit", "over has 4 in progress, over its limit of 3"),
        ("one_open_decision_for_each_task", "twice has 2 open decisions"),
    ],
)
def test_a_warning_names_what_the_tracker_should_have_stopped(board, check, finding):
    assert board.warnings[check] == [{"finding": finding}]


def test_a_warning_names_the_tasks_on_a_cycle_and_not_those_behind_it(board):
    findings = " ".join(row["finding"] for row in board.warnings["no_cycle_of_blockers"])

    assert all(task in findings for task in ("ring-1", "ring-2", "ring-3", "itself"))
    assert "tail" not in findings


def test_the_settings_give_the_domain_the_limit_and_the_deadlines(folder):
    folder.configure(
        '[flow]\nagent_domain = "bots.example"\nagent_wip_limit = 0\n'
        "[flow.deadline_hours]\nMEDIUM = 2\n"
    )
    tracker = Tracker()
    tracker.agent("coder")
    tracker.add("users", id="bot", email="agent+bot@bots.example")
    for number, assignee in enumerate(["coder", *["bot"] * 4]):
        tracker.task("p", f"t{number}", "Doing", assignee_id=assignee)
    tracker.task("p", "waiting", created=3)
    tracker.refreshed(folder)

    assert_holds(
        read_summary(folder.settings.folder)["wip"], [{"inProgress": 4, "limit": 0, "atCap": False}]
    )
    assert not any(folder.warnings.values())
    assert queue(folder, "ready", None, "overdueMinutes") == [("waiting", 60)]


@pytest.mark.parametrize(
    ("setting", "ready", "blocked_by", "warned"),
    [
        ("", [], [["dropped", "open"], ["dropped"]], [{"finding": "only waits for dropped"}]),
        ("cancelled_blocks = false", ["only"], [["open"]], []),
    ],
)
def test_a_cancelled_task_blocks_unless_the_settings_say_not(
    folder, setting, ready, blocked_by, warned
):
    folder.configure(f"[flow]\n{setting}\n")
    tracker = Tracker()
    tracker.task("p", "dropped", "Cancelled")
    tracker.task("p", "open", "Doing")
    for task, blockers in {"only": ["dropped"], "also": ["dropped", "open"]}.items():
        tracker.task("p", task)
        for blocker in blockers:
            tracker.blocks(blocker, task)
    tracker.refreshed(folder)

    assert queue(folder, "ready", None) == ready
    assert [own for _, own in queue(folder, "blocked", None, "blockedBy")] == blocked_by
    assert folder.warnings["no_task_waits_only_for_cancelled_ones"] == warned


def test_a_link_by_key_blocks_even_when_the_blockers_row_is_quarantined(folder):
    tracker = Tracker()
    tracker.task("p", "1", "Doing", key="P-1")
    tracker.task("p", "2", "Done", key="P-2", created="some day")
    tracker.task("p", "3", key="P-3")
    for blocker in ("1", "P-1", "P-2"):
        tracker.blocks(blocker, "P-3")
    tracker.refreshed(folder)

    assert queue(folder, "blocked", None, "blockedBy") == [("3", ["1", "2"])]


def test_the_last_verdict_is_that_of_the_review_that_started_last(folder):
    def review(run, head, verdict, started, finished):
        times = {"startedAt": ago(started), "finishedAt": ago(finished)}
        return close(run, targetPr=1, reviewHead=head, verdict={"verdict": verdict}, **times)

    slow = review("slow", "a" * 40, "approve", 3, 0.1)
    folder.write("runs.jsonl", [slow, review("quick", "b" * 40, "request_changes", 2, 1)])
    folder.refresh()
    tracker = Tracker()
    tracker.task("p", "t", "Doing", pr_link=LINK)

    ((_, reviews),) = queue(tracker.refreshed(folder), "review", None, "reviews")
    assert (reviews["lastVerdict"], reviews["lastHead"]) == ("changes_requested", "b" * 40)
    assert (reviews["from"], reviews["to"]) == ("2026-10-09", "2026-10-10")
