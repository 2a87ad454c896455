"""What only a browser can show: the Back button, a phone's width, and paper."""

import pytest
from playwright.sync_api import expect

from tests.support.events import review_point, run_point
from tests.support.folder import Folder
from tests.support.server import serving

LONG = "x" * 60
# Playwright loses track of a page that comes out of the cache, so the page itself reports.
REPORT_RESTORED = """addEventListener("pageshow", event => event.persisted && setTimeout(() => {
    const values = Object.fromEntries(new FormData(document.forms[0]));
    const text = selector => document.querySelector(selector).innerText;
    const form = [values.surface, values.requester, values.from];
    console.info(JSON.stringify([...form, text(".selected"), text(".value")]));
}))"""


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("crowded"))
    events = [
        run_point(f"r{n}{LONG}", repository=f"a/{LONG}{n}", requester=f"u:{LONG}{n}", model=LONG)
        for n in range(12)
    ]
    folder.write("a.jsonl", [*events, run_point("other", agent=LONG), review_point("other")])
    folder.refresh()
    with serving(folder) as url:
        yield url


def test_after_back_the_form_agrees_with_the_figures(page, site):
    page.goto(f"{site}/metrics?surface=slack")
    page.evaluate(REPORT_RESTORED)
    page.get_by_label("Surface").select_option("web")
    page.get_by_label("Requester").fill("web:U2")
    page.get_by_label("From").fill("2026-10-08")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".selected")).to_contain_text("requester web:U2, surface web")

    with page.expect_console_message(lambda message: message.type == "info") as restored:
        page.evaluate("setTimeout(() => history.back())")

    assert restored.value.text == '["slack","","2026-10-04","For agent review, surface slack.","6"]'


def test_long_names_push_no_column_off_a_phone(page, crowded):
    page.set_viewport_size({"width": 360, "height": 800})
    too_wide = """[document.documentElement, ...document.querySelectorAll(".scroll, .tile")]
        .filter(box => box.checkVisibility() && box.scrollWidth > box.clientWidth)
        .map(box => box.innerText.slice(0, 40))"""
    for path in ("/metrics?agent=*", "/runs?agent=*", f"/runs/r1{LONG}", "/metrics?to=2020-01-01"):
        page.goto(crowded + path)
        assert page.evaluate(too_wide) == [], path


def test_a_phone_can_sort_a_list(page, site):
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto(f"{site}/runs")
    page.get_by_role("link", name="Duration").click()
    expect(page.locator("[aria-sort=descending]")).to_have_text("Duration")


def test_paper_has_the_filters_and_the_folded_rows_but_no_form(page, crowded):
    page.goto(f"{crowded}/metrics?surface=slack")
    hidden_rows = "[...document.querySelectorAll('tbody tr')].some(row => !row.checkVisibility())"
    assert page.evaluate(hidden_rows)

    page.emulate_media(media="print", color_scheme="dark")

    assert not page.evaluate(hidden_rows)
    expect(page.locator(".selected:visible")).to_have_text("For agent review, surface slack.")
    expect(page.locator("form")).to_be_hidden()
    expect(page.locator("h1")).to_have_css("color", "rgb(22, 27, 36)")
