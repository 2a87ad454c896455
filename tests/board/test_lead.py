"""A lead runs the board from its pages: columns, search, forms, reviews and "Waiting on you"."""

import html
import re
from html.parser import HTMLParser

import pytest

from tests.board.test_pages import sign_in
from tests.support.command import closeout
from tests.support.live_board import BOSS, CODER, FIXER, PERSON
from tests.web.markup import link_to, text_of

MARKUP = '</textarea><img src=x onerror="alert(1)"> {0} `x`'
PULL = "https://github.com/Acme/API/pull/7"


class Forms(HTMLParser):
    """What a browser would send for each button of a page, by the button's text."""

    def __init__(self, page):
        super().__init__()
        self.by_button, self.tag = {}, None
        self.feed(page.text)

    def handle_starttag(self, tag, pairs):
        self.tag, self.attributes = tag, (attributes := dict(pairs))
        if tag == "form":
            self.action, self.fields = attributes["action"], {}
        elif tag in ("input", "textarea", "select"):
            self.name = attributes["name"]
            self.fields[self.name] = attributes.get("value", "")
        elif tag == "option" and "selected" in attributes:
            self.fields[self.name] = attributes["value"]

    def handle_data(self, text):
        if self.tag == "textarea":
            self.fields[self.name] = text.replace("\n", "\r\n")
        elif self.tag == "button":
            own = {name: self.attributes["value"]} if (name := self.attributes.get("name")) else {}
            self.by_button[text] = self.action, self.fields | own
        self.tag = None


@pytest.fixture
def press(live):
    def press(page, button, by=BOSS, headers=(), **typed):
        page = live.send("GET", page, by=by) if isinstance(page, str) else page
        action, fields = Forms(page).by_button[button]
        assert typed.keys() <= fields.keys()
        return live.client.post(
            action, data=fields | typed, headers=live.bearer(by) | dict(headers)
        )

    return press


def columns(page):
    cards = re.findall(r'data-card="column-.*?<h2>(.*?)</h2>(.*?)</section>', page.text, re.DOTALL)
    return {name: re.findall(r"<small>(\w+-\d+) ·", card) for name, card in cards}


def test_the_board_shows_every_task_and_finds_them(live):
    live.add(title="Größe der Übersicht"), live.add(title=f"100% {MARKUP}", blockedBy=["api-1"])
    live.add(status="In Review", assigneeId=PERSON, prLink=PULL), live.add(status="Done")
    live.add(status="Done"), live.add("web"), live.claim()
    live.ok("POST", "API-1/decision-request", {"question": "Keep it?"}, by=CODER)
    live.configure("[flow]\nagent_wip_limit = 1")
    live.wait(hours=3)

    page = live.send("GET", "/board")

    assert columns(page) == {
        "To Do": ["API-2"],
        "In Progress": ["API-1"],
        "In Review": ["API-3"],
        "Done": ["API-5", "API-4"],
        "Cancelled": [],
    }
    for shown in (
        "API-1 · Medium · 3h old agent+coder Asks: Keep it?",
        "Blocked by API-1 (In Progress)",
        f"{PERSON} acme/api#7",
        "1 of 1, at cap",
    ):
        assert shown.lower() in text_of(page).lower()
    assert "<img" not in page.text
    for query, keys in {
        "q=api-3": ["API-3"],
        "q=übersicht+GRÖßE": ["API-1"],
        "q=%25": ["API-2"],
        "q=_": [],
        "q=%00": [],
        "q=(ü": [],
        f"assignee={PERSON}": ["API-3"],
        "assignee=(nobody)&q=work": ["API-5", "API-4"],
    }.items():
        found = columns(live.send("GET", f"/board/api?{query}"))
        assert (len(found), [key for column in found.values() for key in column]) == (5, keys), (
            query
        )


def test_a_long_column_is_paged_and_keeps_the_search(live, monkeypatch):
    monkeypatch.setattr("pipelines.board.columns.TASKS_IN_COLUMN", 1)
    monkeypatch.setattr("pipelines.board.columns.TASKS_ON_PAGE", 2)
    for title in ("Work", "Rest", "Work", "Work"):
        live.add(title=title)
    page = live.send("GET", "/board/api?q=work")
    for link, keys in (("Show all 3", ["API-1", "API-3"]), ("Next", ["API-4"])):
        page = live.send("GET", link_to(page, link))
        assert columns(page) == {"To Do": keys}


def test_a_project_token_sees_nothing_of_other_projects(live):
    live.add("web", title="Secret", status="In Review"), live.add(blockedBy=["WEB-1"])
    live.token("stranger@example.com", "member", "web")
    token = live.token("lead@example.com", "manager", "api")
    for path in ("/board/api", "/tasks/API-1", "/waiting"):
        page = live.send("GET", path, by=token)
        assert "Waiting on you: 0" in page.text
        assert not re.search("WEB-1|Secret|stranger|/board/web", page.text)
    assert live.send("GET", "/board/web", by=token).status_code == 403


def test_a_task_is_added_whole_or_not_at_all(live, press):
    live.add()
    typed = {"title": MARKUP, "description": f"{'語' * 19_000}\r\n{MARKUP}", "priority": "HIGH"}
    before = live.contents()

    refused = press("/board/api", "Add the task", **typed, blockedBy="API-1, API-9")

    assert (refused.status_code, live.contents()) == (404, before)
    assert "No task has the id or key 'API-9'" in html.unescape(refused.text)
    assert "<img" not in refused.text
    cross_site = press(refused, "Add the task", headers={"Sec-Fetch-Site": "cross-site"})
    assert cross_site.status_code == 403
    assert "The task was added" in press(refused, "Add the task", blockedBy="API-1").text
    assert live.queue("blocked") == ["API-2"]
    press("/tasks/API-2", "Remove")
    claimed = live.ok("POST", "claim-next-ready", {}, by=CODER)
    assert (claimed["title"], claimed["description"]) == (MARKUP, f"{'語' * 19_000}\n{MARKUP}")


def test_the_forms_follow_the_role_and_the_gates(live, press):
    live.add(), live.add(blockedBy=["API-1"]), live.add(assigneeId=PERSON)
    reader = live.token("reader@example.com", "reader")

    def buttons(path, by):
        return Forms(live.send("GET", path, by=by)).by_button.keys() - {"Sign out"}

    assert (buttons("/board/api", reader), buttons("/tasks/API-3", reader)) == ({"Search"}, set())
    assert buttons("/tasks/API-2", PERSON) == set()
    assert buttons("/tasks/API-3", PERSON) == {"Save", "Cancel the task"}
    assert press(live.send("GET", "/tasks/API-2"), "Cancel the task", by=PERSON).status_code == 403
    with_blocker = {"title": "x", "blockedBy": ["API-1"]}
    assert live.refused("POST", "", with_blocker, by=PERSON)[0] == 403
    started = press("/tasks/API-2", "Save", status="In Progress", assigneeId=CODER)
    assert (started.status_code, "unfinished blockers: API-1" in started.text) == (409, True)
    cycle = press("/tasks/API-1", "Add the blocker", blocker="API-2")
    assert "would create a cycle" in cycle.text
    assert Forms(cycle).by_button["Add the blocker"][1]["blocker"] == "API-2"
    live.claim()
    late = press("/tasks/API-1", "Add the blocker", blocker="API-3")
    assert "Take it from the agent first" in late.text
    press("/tasks/API-3", "Cancel the task", by=PERSON)
    assert live.ok("GET", "API-3")["status"] == "Cancelled"


def test_a_stale_page_overwrites_nothing(live, press):
    due = "2027-01-02T03:04:05Z"
    live.add(title="Two\nlines", description="a\r\nb", dueAt=due, epicId="E")
    stale = live.send("GET", "/tasks/API-1")
    live.claim(leaseMinutes=5)

    assert press(stale, "Cancel the task").status_code == 409
    refused = press(stale, "Save", priority="LOW", epicId="")
    assert (refused.status_code, "has changed since you read it" in refused.text) == (409, True)
    live.wait(minutes=1), live.ok("POST", "API-1/heartbeat", by=CODER)
    assert press(refused, "Save").status_code == 200

    task = live.ok("GET", "API-1")
    fields = ("title", "description", "dueAt", "status", "assigneeName", "priority", "epicId")
    expected = ["Two\nlines", "a\r\nb", due, "In Progress", CODER, "LOW", None]
    assert [task[field] for field in fields] == expected
    press("/tasks/API-1?tz=Asia/Tokyo", "Save", dueAt="2027-01-05")
    assert live.ok("GET", "API-1")["dueAt"].startswith("2027-01-05T14:59:59")


def test_typed_text_outlives_a_deleted_task_and_signing_in(live, press):
    live.add()
    task, board = live.send("GET", "/tasks/API-1"), live.send("GET", "/board/api")
    live.ok("DELETE", "API-1")
    assert "My long text" in press(task, "Save", description="My long text").text

    asked = press(board, "Add the task", by=None, title="Later", description="My long text")
    page = sign_in(live.client, asked, live.tokens[BOSS])
    press(page, "Add the task")
    assert live.ok("GET", "API-2")["description"] == "My long text"


@pytest.mark.parametrize(
    ("button", "status", "assignee"),
    [("Take it from the agent", "To Do", None), ("Take it over myself", "In Progress", BOSS)],
)
def test_a_task_is_taken_from_an_agent(live, press, button, status, assignee):
    live.add(), live.claim(leaseMinutes=5)
    press("/tasks/API-1", button)
    task = live.ok("GET", "API-1")
    assert (task["status"], task["assigneeName"], task["leaseMinutes"]) == (status, assignee, None)
    assert live.refused("POST", "API-1/heartbeat", by=CODER)[0] == 403


def test_a_review_is_sent_back_and_then_approved(live, press):
    live.add(), live.claim()
    submit = {"status": "In Review", "prLink": PULL}
    live.ok("PATCH", "API-1", submit, by=CODER)
    first = live.send("GET", "/tasks/API-1")
    assert "Waiting on you: 1 (0 questions, 1 review)" in text_of(first)
    assert "<code>note</code> is empty" in press(first, "Send it back").text
    assert live.refused("POST", "API-1/approve", by=CODER)[0] == 403
    as_manager = live.token(CODER, "manager")
    assert live.refused("POST", "API-1/approve", by=as_manager)[1] == "REVIEW_REQUIRED"

    assert "Waiting on you: 0" in press(first, "Send it back", note="Add a test.").text

    task = live.ok("GET", "API-1", by=CODER)
    assert (task["status"], task["assigneeName"]) == ("In Progress", CODER)
    assert (task["review"]["note"], task["review"]["prLink"]) == ("Add a test.", PULL)
    assert [event["type"] for event in live.ok("GET", "/api/events")] == ["task.sent_back"]
    assert live.refused("PATCH", "API-1", {"status": "Done"}, by=CODER)[1] == "REVIEW_REQUIRED"
    late = press(first, "Approve", note="Looks fine")
    assert (late.status_code, "Looks fine" in late.text) == (409, True)
    live.wait(minutes=1), live.ok("PATCH", "API-1", submit, by=CODER)
    assert press(first, "Approve").status_code == 409  # That page showed the earlier work.
    assert f"Approved by {BOSS}" in text_of(press("/tasks/API-1", "Approve"))
    assert live.ok("GET", "API-1")["isDone"]


def test_an_agent_claims_its_task_that_was_sent_back_once_and_before_new_work(live):
    live.add(), live.add(), live.claim(leaseMinutes=5)

    def send_back():
        live.move("API-1", "In Review", by=CODER)
        live.ok("POST", "API-1/send-back", {"note": "Add a test."})

    send_back()
    assert live.ok("POST", "/api/projects/web/tasks/claim-next-ready", {}, by=CODER) is None
    assert live.claim(by=FIXER) == "API-2"
    live.add(), live.configure("[flow]\nagent_wip_limit = 2"), live.wait(minutes=4)
    task = live.ok("POST", "claim-next-ready", {"leaseMinutes": 5}, by=CODER)
    assert (task["key"], task["review"]["note"]) == ("API-1", "Add a test.")
    live.wait(minutes=4)  # The claim started a new lease.
    assert live.claim() is None

    send_back(), live.ok("POST", "API-1/heartbeat", by=CODER)
    assert live.claim() is None
    send_back(), live.move("API-1", "In Review")
    assert live.claim() is None
    live.ok("POST", "API-1/send-back", {"note": "Again."}), live.move("API-1", "Cancelled")
    assert live.claim() == "API-3"


def test_the_next_claim_receives_the_description_and_the_note_until_they_are_forgotten(live):
    live.add(status="In Review", description=f"First line\nAsk {PERSON}")
    lead = live.token("lead@example.com", "manager")
    live.ok("POST", "API-1/send-back", {"note": f"{PERSON} wants a test"}, by=lead)

    printed = closeout("flow", "claim", "api", "--dir", live.folder.root).out

    assert f"First line\nAsk {PERSON}\n" in printed
    assert f"Sent back by lead@example.com\n{PERSON} wants a test" in printed
    for person in (PERSON, "lead@example.com"):
        assert closeout("forget", "--requester", person, "--dir", live.folder.root).code == 0
        assert person not in repr(live.contents())
