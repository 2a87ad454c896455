"""From the demo's Overview to each planted cause of the rise in cost, and to its runs."""

from playwright.sync_api import expect

from tests.support.server import serving


def test_each_cause_and_its_runs_are_reached_from_the_overview(page, demo):
    def open_runs_of(cause):
        page.goto(url)
        page.get_by_role("link", name="See why").click()
        page.get_by_role("link", name=cause).click()
        return page.locator("#runs tbody tr")

    def tile(name):
        return page.locator(f'[data-tile="{name}"] .value')

    with serving(demo) as url:
        runs = open_runs_of("payments moved to claude-opus-4-6")
        expect(page.locator(".selected")).to_contain_text("payments")
        runs.filter(has_text="Priya").first.get_by_role("link").first.click()
        expect(page.locator("main")).to_contain_text("claude-opus-4-6")

        runs = open_runs_of("Omar's cache hit rate fell from 88% to 12%")
        expect(tile("Cache hit rate")).to_have_text("12.2%")
        expect(runs.first).to_contain_text("Omar")

        runs = open_runs_of("one session cost $77")
        expect(page.locator("h1")).to_have_text("56 runs")
        expect(tile("Cost")).to_have_text("$77.06")
        expect(runs.first).to_contain_text("Jules")
