"""People run the board in a browser, also on a phone. The Jira export is synthetic."""

from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from pipelines.core.times import utc_now
from tests.board.test_agents import over_http, use
from tests.support.command import closeout
from tests.support.live_board import BOSS, CODER, LiveBoard
from tests.support.server import serving


def test_a_person_answers_and_claims_with_plain_forms(page, folder):
    live = LiveBoard(folder, "default").started("api")
    asked, free = live.add(title="Trim the logs"), live.add(title="Rotate the key " + "x" * 80)
    live.claim()
    live.configure("[flow]\nagent_wip_limit = 1")
    question = {"question": "Keep the header?", "options": ["Keep it", "Drop it"]}
    live.ok("POST", f"{asked}/decision-request", question, by=CODER)
    page.set_viewport_size({"width": 375, "height": 700})

    def assert_fits():
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    with serving(folder, root_path="/x") as url:
        page.goto(f"{url}/x/sign-in?next=/tasks/{asked}")
        page.get_by_label("Your token").fill(live.tokens[BOSS])
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("heading", name="Awaiting your decision").wait_for()
        assert_fits()
        page.get_by_role("button", name="Drop it").click()
        page.get_by_text("Answered: Drop it").wait_for()
        assert live.ok("GET", asked)["decisionRequest"]["answer"] == "Drop it"

        live.ok("POST", f"{asked}/decision-request", question, by=CODER)
        page.reload()
        page.get_by_label("Or in your own words").fill("Keep it,\nbut shorter.")
        page.get_by_role("button", name="Send the answer").click()
        page.get_by_text("but shorter.").wait_for()
        assert live.ok("GET", asked)["decisionRequest"]["answer"] == "Keep it,\nbut shorter."

        page.get_by_role("link", name="Flow").click()
        assert_fits()
        page.get_by_role("button", name="At cap").click()
        page.get_by_role("heading", name="Rotate the key").wait_for()
        assert_fits()
        assert live.ok("GET", free)["assigneeName"] == BOSS
        page.get_by_role("button", name="Sign out").click()
        page.get_by_role("heading", name="Sign in").wait_for()
        assert page.request.get(f"{url}/x/flow").status == 401


JIRA = """\
Summary,Issue key,Issue id,Issue Type,Status,Project key,Project name,Priority,Resolution,\
Assignee,Created,Resolved,Description,Inward issue link (Blocks),Status Category
Renew the certificate,SHOP-1,201,Task,In Progress,SHOP,Web shop,High,,Mara Lind,\
01/Oct/26 9:15 AM,,It expires soon.,,In Progress
Move the carts to <b>Redis</b>,SHOP-2,202,Story,To Do,SHOP,Web shop,Medium,,,\
02/Oct/26 4:30 PM,,,INFRA-7,To Do
Drop the old checkout,SHOP-3,203,Task,Done,SHOP,Web shop,Low,Done,Mara Lind,\
28/Sep/26 11:00 AM,03/Oct/26 2:00 PM,,,Done
"""


@pytest.mark.parametrize("width", [1280, 375])
def test_a_manager_runs_an_imported_board(page, folder, tmp_path, width):
    live = LiveBoard(folder, "default")
    (export := tmp_path / "export").mkdir()
    (export / "Jira (2).csv").write_text(JIRA)
    assert closeout("board", "import", export, "--dir", folder.root).code == 0
    live.started()
    page.set_viewport_size({"width": width, "height": 800})
    page.clock.install()

    def agent(tool, **arguments):
        async def call():
            async with over_http(url, live.bearer(CODER)) as client:
                return await use(client, tool, **arguments)

        with ThreadPoolExecutor() as pool:  # Playwright holds this thread's event loop.
            return pool.submit(anyio.run, call).result()

    def see(text):
        page.get_by_text(text).first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    def press(name):
        page.get_by_role("button", name=name, exact=True).press("Enter")

    with serving(folder, now=utc_now) as url:
        page.goto(f"{url}/sign-in?next=/board")
        page.get_by_label("Your token").fill(live.tokens[BOSS])
        press("Sign in")
        see("Blocked by INFRA-7 (unknown)")
        see("Move the carts to <b>Redis</b>")
        page.get_by_text("Add a task").press("Enter")
        page.get_by_label("Title", exact=True).fill("Turn on HSTS")
        page.get_by_label("Description").fill("Set the header.\nLeave the subdomains alone.")
        page.get_by_label("Blocked by").fill("SHOP-1")
        page.get_by_role("button", name="Add the task").dblclick()
        see("The task was added.")
        assert agent("claim_next_ready_task", projectId="SHOP") is None

        page.get_by_role("link", name="Renew the certificate").click()
        page.get_by_text("Edit, move or assign").click()
        page.get_by_label("Status").select_option("Done")
        see("It expires soon.")
        press("Save")
        see("The task was saved.")
        claimed = agent("claim_next_ready_task", projectId="SHOP")
        assert claimed["description"] == "Set the header.\nLeave the subdomains alone."
        asked = agent("mark_awaiting_decision", taskId="SHOP-4", question="Which max-age?")
        page.get_by_role("link", name="Board", exact=True).click()
        see("Asks: Which max-age?")
        assert "agent+coder" in page.get_by_role("row").filter(has_text="Turn on HSTS").inner_text()

        page.get_by_role("link", name="Answer SHOP-4").click()
        page.get_by_label("Your answer").press_sequentially("One ")
        agent("create_task", projectId="SHOP", title="Tidy the headers", status="In Review")
        page.clock.fast_forward(10_000)
        see("Waiting on you: 2")
        page.keyboard.type("year")
        press("Send the answer")
        see("Your answer was sent.")
        answered = agent("get_task", taskId="SHOP-4", decisionRequestId=asked["id"])
        assert answered["decisionRequest"]["answer"] == "One year"

        agent("update_task", taskId="SHOP-4", status="In Review")
        page.clock.fast_forward(10_000)
        page.get_by_role("link", name="Review SHOP-4").click()
        see("Awaiting your review")
        page.get_by_label("A note").fill("Add a test.")
        press("Send it back")
        see("The task was sent back.")
        assert agent("get_task", taskId="SHOP-4")["review"]["note"] == "Add a test."
        assert agent("claim_next_ready_task", projectId="SHOP")["review"]["note"] == "Add a test."
        history = page.locator('[data-card="history"] td:first-child').all_inner_texts()
        assert [" ".join(step.split()) for step in reversed(history)] == [
            f"Created by {BOSS}",
            f"Added the blocker SHOP-1 by {BOSS}",
            f"Claimed by {CODER}",
            f"To Do → In Progress by {CODER}",
            f"Asked: Which max-age? by {CODER}",
            f"Answered: One year by {BOSS}",
            f"In Progress → In Review by {CODER}",
            f"In Review → In Progress by {BOSS}",
            f"Sent back: Add a test. by {BOSS}",
        ]
