"""Claims, leases and the two gates."""

from tests.support.live_board import CODER, FIXER, PERSON

WORKING = {"status": "In Progress", "assigneeId": CODER}


def test_a_claim_takes_the_first_ready_task_and_agents_stop_at_the_limit(live):
    old, low, due = live.add(), live.add(priority="low"), live.add(dueAt="2026-10-10")
    held, urgent = live.add(priority="P0"), live.add(priority="urgent")
    live.add(assigneeId=FIXER)
    live.ok("PUT", f"{held}/blockers/{low}")
    assert live.queue() == [urgent, due, old, low]

    assert [live.claim() for _ in range(4)] == [urgent, due, old, None]

    task = live.ok("GET", urgent.lower())
    assert (task["status"], task["agentClass"]) == ("In Progress", "coder")
    assert (live.claim(PERSON), live.claim(PERSON)) == (low, None)
    wip = live.send("GET", "/api/flow").json()["wip"][0]
    assert (wip["inProgress"], wip["limit"], wip["atCap"]) == (3, 3, True)


def test_without_a_status_in_progress_the_status_stays(live):
    live.ok("PUT", "/api/projects/api/statuses", ["Backlog", "Shipped"])
    live.add()
    assert live.ok("POST", "claim-next-ready", by=CODER)["status"] == "Backlog"
    assert live.queue() == []


def test_a_repeat_gives_the_same_task_while_the_claim_lasts_and_only_to_the_same_caller(live):
    first, second, third = live.add(), live.add(), live.add()

    def claim(by):
        body = {"leaseMinutes": 5}
        return live.ok("POST", "claim-next-ready", body, by=by, **{"Idempotency-Key": "1"})["key"]

    assert [claim(CODER), claim(FIXER), claim(CODER)] == [first, second, first]
    live.wait(minutes=6)
    assert live.claim(PERSON) == first
    assert [claim(CODER), claim(FIXER)] == [second, third]


def test_a_lease_that_is_not_renewed_gives_the_task_back(live):
    task = live.add()
    live.claim(leaseMinutes=10)
    live.wait(minutes=9)
    live.ok("POST", f"{task}/heartbeat", by=CODER)
    live.wait(minutes=9)
    assert live.queue() == []

    live.wait(minutes=1)

    assert live.queue() == [task]
    assert [entry["action"] for entry in live.audit()[-2:]] == ["lease.renewed", "lease.expired"]
    assert live.refused("POST", f"{task}/heartbeat", by=CODER)[:2] == (403, "FORBIDDEN")
    assert live.refused("PATCH", task, {"status": "Done"}, by=CODER)[0] == 403
    assert live.refused("POST", f"{task}/heartbeat")[:2] == (409, "NOT_CLAIMED")


def test_a_lease_is_paused_while_people_have_the_task(live):
    asked, reviewed, linked = live.add(), live.add(), live.add()
    for _ in range(3):
        live.claim(leaseMinutes=10)
    live.ok("POST", f"{asked}/decision-request", {"question": "Which?"}, by=CODER)
    live.move(reviewed, "In Review", CODER)
    live.ok("PATCH", linked, {"prLink": "https://github.example/acme/api/pull/1"}, by=CODER)
    live.wait(days=3)
    assert live.queue() == []

    live.ok("PATCH", f"{asked}/decision-request", {"answer": "That."})
    live.move(reviewed, "In Progress")
    live.wait(minutes=9)
    assert live.queue() == []
    live.wait(minutes=1)
    assert live.queue() == [asked, reviewed]


def test_no_sequence_of_writes_starts_an_agent_on_a_blocked_task(live):
    blocker, task, started = live.add(), live.add(), live.add(**WORKING)
    live.ok("PUT", f"{task}/blockers/{blocker}")

    def assert_not_ready(*request):
        status, code, details = live.refused(*request)
        assert (status, code, details["blockingTaskKeys"]) == (409, "TASK_NOT_READY", [blocker])

    assert_not_ready("PATCH", task, WORKING)
    assert_not_ready("PUT", f"{started}/blockers/{blocker}")
    live.ok("PATCH", task, {"assigneeId": CODER})
    assert_not_ready("PATCH", task, {"status": "In Review"})
    statuses = [{"name": "To Do", "category": "in_progress"}, "In Progress", "Done"]
    assert_not_ready("PUT", "/api/projects/api/statuses", statuses)
    live.ok("PATCH", task, WORKING | {"assigneeId": PERSON})
    live.configure("[flow]\nagent_wip_limit = 1")
    assert_not_ready("PATCH", task, {"assigneeId": CODER})


def test_the_limit_holds_for_admissions_and_a_lowered_one_freezes_nothing(live):
    tasks = [live.add(**WORKING) for _ in range(3)]
    waiting = live.add(assigneeId=CODER)
    live.configure("[flow]\nagent_wip_limit = 2")
    full = (409, "WIP_LIMIT_REACHED", {"limit": 2, "current": 3})

    assert live.refused("PATCH", waiting, {"status": "In Progress"}, by=CODER) == full
    assert live.refused("POST", "", {"title": "More", **WORKING}) == full
    assert live.move(tasks[0], "In Review", CODER)["status"] == "In Review"
    assert live.ok("PATCH", tasks[1], {"assigneeId": FIXER})["agentClass"] == "fixer"
    assert live.add("web", **WORKING) == "WEB-1"


def test_a_link_that_closes_a_circle_is_refused(live):
    first, second, other = live.add(), live.add(), live.add("web")
    live.ok("PUT", f"{second}/blockers/{first}")
    live.ok("PUT", f"/api/projects/web/tasks/{other}/blockers/{second}")
    for blocker in (first, second, other):
        assert live.refused("PUT", f"{first}/blockers/{blocker}")[:2] == (409, "BLOCKS_CYCLE")


def test_a_completion_unblocks_once_and_a_delete_never(live):
    first, second, task, other = (live.add() for _ in range(4))
    for blocker in (first, second):
        live.ok("PUT", f"{task}/blockers/{blocker}")
    live.ok("PUT", f"{other}/blockers/{task}")
    for key, status in ((first, "Done"), (second, "Done"), (second, "To Do"), (second, "Done")):
        live.move(key, status)
    task_id = live.ok("DELETE", task)["id"]

    page = live.send("GET", "/api/events").json()

    assert [(e["type"], e["taskId"], e["blockerId"]) for e in page["data"]] == [
        ("task.unblocked", task_id, live.ok("GET", second)["id"])
    ]
    assert live.send("GET", f"/api/events?after={page['next']}").json() == page | {"data": []}
    assert (live.queue(), live.add()) == ([other], "API-5")


def test_changed_settings_reorder_the_queue_and_count_other_agents(live):
    usual, due = live.add(), live.add(dueAt="2026-10-11T02:00:00+02:00")
    live.add(**WORKING)
    assert live.queue() == [due, usual]
    live.configure('[flow]\nagent_domain = "other.example"\ndeadline_hours = { MEDIUM = 1 }')
    assert live.queue() == [usual, due]
    assert live.send("GET", "/api/flow").json()["pulse"]["agentTasksInFlight"] == 0


def test_a_lease_does_not_undo_a_block(live):
    live.ok("PUT", "/api/projects/api/statuses", ["To Do", "Doing", "Blocked", "Done"])
    task = live.add()
    live.claim(leaseMinutes=1)
    live.move(task, "Blocked")
    live.wait(days=1)
    assert live.ok("GET", task)["status"] == "Blocked"
