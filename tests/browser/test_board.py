"""A person signs in, claims a task and answers a question, on a phone."""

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
        page.get_by_role("heading", name="Decisions").wait_for()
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
