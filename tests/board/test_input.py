"""Bad input is a 400 that names the field, and changes nothing. Text stays text."""

from tests.support.board import MARKUP
from tests.support.live_board import BOSS, CODER
from tests.web.markup import text_of

ASK, STATUSES = "API-1/decision-request", "/api/projects/api/statuses"
BAD = [
    ("POST", "", {}, "title"),
    *(("POST", "", {"title": title}, "title") for title in ("", " \n", "x" * 501, 7, None, "a\0")),
    ("POST", "", [], "body"),
    ("POST", "", {"title": "x" * 200_000}, "body"),
    *(
        ("PATCH", "API-1", {"title": "Good", field: value}, field)
        for field, value in [
            ("colour", "red"),
            ("status", "Nowhere"),
            ("status", None),
            ("priority", "soonish"),
            ("assigneeId", "nobody@example.com"),
            ("epicId", ["a"]),
            ("prLink", "x" * 2001),
            *(("dueAt", at) for at in ("tomorrow", "2026-02-30", "0001-01-01T00:00+05:00", 5)),
        ]
    ),
    *(
        ("POST", "claim-next-ready", {"leaseMinutes": m}, "leaseMinutes")
        for m in (0, "5", True, 1e9)
    ),
    ("POST", "claim-next-ready?leaseMinutes=5", {}, "leaseMinutes"),
    ("POST", ASK, {"question": "x" * 4001}, "question"),
    *(("POST", ASK, {"question": "?", "options": o}, "options") for o in ("a", [""], ["a"] * 21)),
    ("PATCH", ASK, {"answer": " "}, "answer"),
    *(("GET", f"API-1?wait={wait}", None, "wait") for wait in ("61", "-1", "nan", "1&wait=2")),
    ("GET", "/api/events?after=soon", None, "after"),
    *(("POST", "/api/projects", {"id": name}, "id") for name in ("a b", "../x", "x" * 65)),
    *(("PUT", STATUSES, s, "statuses") for s in ([], ["A", "a"], [{"name": "A", "category": "x"}])),
]


def test_bad_input_names_its_field(live):
    live.add(status="In Progress", assigneeId=BOSS)
    before = live.contents()
    for method, path, body, field in BAD:
        answer = live.send(method, path, body)
        assert (answer.status_code, answer.json()["details"]) == (400, {"field": field}), (
            answer.text
        )
        assert field in answer.json()["error"]
    for content in (b"{", b"\xff", b"[" * 100_000, b'{"title": "\\ud800"}'):
        answer = live.client.post(
            "/api/projects/api/tasks", content=content, headers=live.bearer(BOSS)
        )
        assert (answer.status_code, answer.json()["code"]) == (400, "BAD_INPUT")
    for path in ("%00", "/api/projects/%00/tasks/API-1", "/api/projects/web/tasks/API-1"):
        assert live.send("GET", path).json()["code"] == "NOT_FOUND"
    assert live.contents() == before


def test_titles_questions_and_answers_stay_text(live):
    task = live.add(title=MARKUP, prLink="javascript:alert(1)", epicId=MARKUP)
    live.ok("PATCH", task, {"status": "In Progress", "assigneeId": CODER})
    live.ok("POST", ASK, {"question": MARKUP, "options": [f'">{MARKUP}']}, by=CODER)
    pages = [live.send("GET", path) for path in ("/flow", f"/tasks/{task}")]
    live.ok("PATCH", ASK, {"answer": MARKUP})
    form = {"do": "answer", "answer": f"Too late {MARKUP}"}
    pages.append(late := live.client.post(f"/tasks/{task}", data=form, headers=live.bearer(BOSS)))

    for page in pages:
        assert MARKUP in text_of(page)
        assert ("<img" in page.text, 'href="javascript' in page.text) == (False, False)
    assert (late.status_code, "Too late" in late.text) == (409, True)


def test_a_rename_moves_no_task_and_records_no_transition(live):
    task = live.add()
    live.move(task, "in review")
    live.move(task, "IN REVIEW")
    live.wait(hours=2)
    checking = {"name": "Checking", "isApprovalReady": True}
    live.ok("PUT", STATUSES, {"statuses": ["To Do", "In Progress", checking, "Done", "Cancelled"]})
    moved = checking | {"name": "Sign-off", "renamedFrom": "checking"}
    live.ok("PUT", STATUSES, ["To Do", moved, "Done"])

    assert live.refused("PUT", STATUSES, ["To Do", "Done"]) == (
        409,
        "STATUS_IN_USE",
        {"statuses": ["Sign-off"]},
    )
    (row,) = live.rows("review")
    assert (row["status"], row["reviewWaitMinutes"]) == ("Sign-off", 120)
    assert len(live.contents()["flow_events"]) == 1
