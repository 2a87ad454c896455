from playwright.sync_api import expect

from pipelines.core.times import parse_ms
from pipelines.core.wording import duration, number
from pipelines.demo.delivery import write_executions
from tests.support.folder import AS_OF
from tests.support.server import serving


def test_the_tab_shows_the_demos_verdicts_and_fits_a_phone(page, example_copy):
    places = example_copy.settings.folder
    write_executions(places, parse_ms(AS_OF))
    places.demo_marker.write_text("{}")
    example_copy.refresh_delivery()
    delivery = example_copy.report(from_day="2026-09-20", to_day="2026-10-10")["delivery"]

    with serving(example_copy) as url:
        page.goto(f"{url}/metrics?from=2026-09-20&to=2026-10-10")
        page.get_by_role("link", name="Delivery", exact=True).click()

        for key in ("owed", "delivered", "waiting", "refused", "expired"):
            assert delivery[key] > 0
            expect(page.locator(f"[data-tile={key}] .value")).to_have_text(number(delivery[key]))
        expect(page.locator("[data-tile=p95Ms] .value")).to_have_text(duration(delivery["p95Ms"]))
        installation = page.locator("[data-card=installations] tbody tr").first
        expect(installation).to_contain_text("0 of 5,000")
        expect(installation).to_contain_text("paused until")
        oldest = page.locator("[data-card=not-delivered] tbody tr").first
        expect(oldest).to_contain_text(delivery["oldestWaiting"]["executionId"])

        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
