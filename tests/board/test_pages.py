"""Signing in, and the forms of a task's page."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.live_board import BOSS, CODER, PERSON, LiveBoard
from tests.web.markup import anchors_of, link_to, links_of, text_of

TYPED = "Keep it,\nbut <shorter> & plain."


def hidden_fields(response):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in found}


def sign_in(client, page, token, **options):
    return client.post("/sign-in", data=hidden_fields(page) | {"token": token}, **options)


@pytest.fixture
def answer(live):
    """The form that answers the open question of API-1."""
    live.add(), live.claim()
    asked = live.ok("POST", "API-1/decision-request", {"question": "Keep it?"}, by=CODER)
    return {"do": "answer", "decisionRequestId": asked["id"], "answer": TYPED}


def test_a_second_tap_shows_that_it_is_done(live, answer):
    def post(task, form, by=BOSS):
        return live.client.post(f"/tasks/{task}", data=form, headers=live.bearer(by))

    free = live.add()
    for task, form, message in (
        ("API-1", answer, "Done. Your answer was sent."),
        (free, {"do": "claim"}, "Done. The task is yours."),
    ):
        for _ in range(2):
            page = post(task, form)
            assert (page.status_code, message in text_of(page)) == (200, True)

    other = post("API-1", answer | {"answer": "Drop it"})
    assert (other.status_code, "Drop it" in text_of(other)) == (409, True)
    assert "That was not done" in text_of(post(free, {"do": "claim"}, PERSON))
    assert "Done." not in text_of(live.send("GET", f"/tasks/{free}?done=claim", by=PERSON))


@pytest.mark.parametrize(
    ("options", "by"), [({}, None), ({"token": "dashboard"}, None), ({}, PERSON)]
)
def test_a_typed_answer_outlives_signing_in(live, answer, options, by):
    client = live.served(**options)
    asked = client.post("/tasks/API-1", data=answer, headers=live.bearer(by))
    mistyped = sign_in(client, asked, "closeout_wrong")

    page = sign_in(client, mistyped, live.tokens[BOSS])

    assert html.unescape(re.search(r"<textarea[^>]*>(.*?)</", page.text, re.DOTALL)[1]) == TYPED
    assert client.post("/tasks/API-1", data=answer).status_code == 200


def test_the_dashboards_token_signs_in_to_read_until_it_changes(live):
    task, client = live.add(), live.served(token="dash board")
    form = client.get("/flow")
    assert "CLOSEOUT_TOKEN works here too" in text_of(form)

    assert "Ready to start" in text_of(sign_in(client, form, "dash board"))
    assert "dash" not in "".join(client.cookies.values())
    assert client.post(f"/tasks/{task}", data={"do": "claim"}).status_code == 403
    for token in ("another", None):
        changed = live.served(token=token, is_on_loopback=False)
        changed.cookies = client.cookies
        assert changed.get("/flow").status_code == 401
    client.post("/sign-out")
    assert client.get("/flow").status_code == 401


def test_signing_in_keeps_the_range_and_filters(live):
    address = "/runs?from=2026-10-01&label=team%3Aa%26b&label=tier%3A1&agent=%2A"
    for client, page_of in (
        (live.served(token="dashboard"), lambda client: client.get(address)),
        (live.served(), lambda client: client.get(link_to(client.get(address), "Sign in"))),
    ):
        done = sign_in(client, page_of(client), live.tokens[BOSS], follow_redirects=False)
        assert done.headers["location"] == address


def test_the_history_names_who_made_each_change(live):
    task = live.add()
    live.claim(leaseMinutes=5)
    live.wait(minutes=1)
    live.ok("PATCH", task, {"status": "In Review", "priority": "high"})
    live.wait(minutes=1)
    live.ok("PATCH", task, {"assigneeId": PERSON})

    text = text_of(live.send("GET", f"/tasks/{task}"))

    for line in (
        f"To Do → In Progress by {CODER}",
        f"In Progress → In Review by {BOSS}",
        f"Changed: priority by {BOSS}",
        f"Assigned to {PERSON} by {BOSS}",
    ):
        assert line in text


def test_flow_and_task_pages_keep_the_view_and_its_time_zone(live, answer):
    live.add(), live.refresh()
    view = {"from": "2026-10-01", "requester": "kim", "tz": "Asia/Tokyo"}
    flow = live.client.get("/flow", params=view | {"project": "API"}, headers=live.bearer(BOSS))
    tasks = {link for link in links_of(flow.text) if link.startswith("/tasks/")}
    assert len(tasks) == 2
    assert "2026-10-01 00:00 JST to" in text_of(flow)

    followed = set()
    for page in (flow, *(live.send("GET", link) for link in tasks)):
        assert "UTC" not in text_of(page)
        for text, link in anchors_of(page.text):
            address = urlsplit(link)
            if address.path.startswith(("/flow", "/tasks/", "/metrics/")):
                kept = parse_qs(address.query)
                assert (kept.get("requester"), kept.get("tz")) == (["kim"], ["Asia/Tokyo"]), link
                assert ("from" in kept) != (text == "Reset"), link
                followed.add(link.partition("#")[0])
    for link in sorted(followed):
        assert live.send("GET", link).status_code == 200, link


def test_each_figure_of_the_pulse_opens_a_list_that_repeats_it(live, monkeypatch):
    monkeypatch.setattr("pipelines.web.flow_routes.ROWS_SHOWN", 2)
    for project in ("api", "api", "web", "web"):
        live.add(project, title="Waiting")
    live.claim()
    live.add("web", status="In Review")

    def card(address):
        page, key = live.send("GET", address), urlsplit(address).fragment
        return re.search(rf'id="{key}">.*?</section>', page.text, re.DOTALL)[0]

    page = live.send("GET", "/flow?project=api").text
    tiles = re.findall(r'class="value"><a href="([^"]*)"[^>]*>(\d+)<', page)
    assert [figure for _, figure in tiles] == ["3", "1", "1", "0"]
    for (link, figure), noun in zip(tiles, ("in all", "in all", "task", "projects"), strict=True):
        assert f"{figure} {noun}" in card(link)
    (show_all,) = [link for link in links_of(card(tiles[0][0])) if "all=ready#" in link]
    assert card(show_all).count(">Waiting<") == 3


def test_a_tasks_cost_opens_the_runs_that_name_it_by_key_or_id(folder):
    live = LiveBoard(folder, "default").started("api")
    task = live.ok("GET", live.add())
    rows = (
        f"r{day},success,2026-0{day}-01T09:00:00Z,{name},{day}"
        for day, name in enumerate(("api-1", task["id"], "API-12"), 1)
    )
    folder.write("runs.csv", "\n".join(["id,outcome,finishedAt,task,costUsd", *rows, ""]).encode())
    folder.refresh()

    page = live.send("GET", "/tasks/API-1?agent=other&from=2026-10-01")
    listed = text_of(live.send("GET", link_to(page, "List them all")))

    assert "2 runs, costing $3.00" in text_of(page)
    assert ("2 runs" in listed, "$3.00" in listed) == (True, True)
