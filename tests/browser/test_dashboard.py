import csv
import re

import pytest
from playwright.sync_api import expect

from pipelines.core.wording import dollars, duration, number, percent
from pipelines.report.previous import headline_figures
from tests.support.command import closeout

RANGE = "?from=2026-10-07&to=2026-10-09"
PAGES = ["/metrics", "/metrics/health", "/metrics/data", "/runs", "/runs/moved"]
PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def report(example):
    return example.report(from_day="2026-10-07", to_day="2026-10-09")


def tile(page, key, part="value"):
    return page.locator(f"[data-tile={key}] .{part}")


def card(page, key):
    return page.locator(f"[data-card={key}]")


def assert_health_is_shown(page, report):
    for key, figure in report["system"]["tiles"].items():
        expect(tile(page, key)).to_be_visible()
        expect(tile(page, key)).to_have_text(percent(figure["ratio"]))
        expect(tile(page, key, "detail")).to_contain_text(f"{figure['good']} of {figure['total']}")
    expect(tile(page, "runSuccessRate", "aside")).to_have_text("1 unclassified")
    shares = card(page, "warmStartShare-by-day")
    expect(shares.locator(".mark")).to_have_text(["100.0%", "60.0%"])
    shares.get_by_text("Show as a table").click()
    expect(shares.locator("td:nth-child(2):visible")).to_have_text(["no data", "100.0%", "60.0%"])


def assert_usage_is_shown(page, report):
    figures = headline_figures(report["usage"])
    del figures["dollarsPerRun"]  # Where there are reviews, their cost stands in its place.
    for key, value in figures.items():
        show = duration if key.endswith("Ms") else dollars if "dollars" in key else number
        expect(tile(page, key)).to_be_visible()
        expect(tile(page, key)).to_have_text(show(value))
    heights = (
        card(page, "runs-by-day")
        .locator(".slot")
        .evaluate_all(
            """slots => slots.map(slot => [...slot.querySelectorAll('.mark')]
            .reduce((sum, mark) => sum + mark.getBoundingClientRect().height, 0))"""
        )
    )
    days = [day["runs"] for day in report["usage"]["byDay"]]
    assert [height / heights[0] for height in heights] == pytest.approx(days, rel=0.01)


def test_the_pages_show_the_reports_values(page, site, report):
    page.goto(f"{site}/metrics/health{RANGE}")
    assert_health_is_shown(page, report)
    page.get_by_role("link", name="Usage").click()
    assert_usage_is_shown(page, report)


def test_filters_live_in_the_url(page, site):
    page.goto(f"{site}/metrics")
    page.get_by_label("Surface").select_option("slack")
    page.get_by_role("button", name="Apply").click()
    expect(tile(page, "runs")).to_have_text("6")
    page.get_by_role("link", name="30 days").click()
    expect(page).to_have_url(re.compile("from=2026-09-11.*surface=slack"))
    page.get_by_role("link", name="System health").click()
    expect(tile(page, "lostAtSetup", "detail")).to_contain_text("of 8 runs")
    page.get_by_role("link", name="Reset").click()
    expect(page).to_have_url(f"{site}/metrics/health")


def test_a_bar_leads_to_its_runs_and_a_run_to_its_story(page, site):
    page.goto(f"{site}/metrics/health{RANGE}")
    card(page, "workspaces-by-day").locator(".mark.tone-sandbox_snapshot").click()
    expect(page.locator("h1")).to_have_text("1 run")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    lines = download.value.path().read_text().splitlines()
    assert [row["run_id"] for row in csv.DictReader(lines)] == ["moved"]
    page.get_by_role("link", name="moved").click()
    expect(card(page, "events")).to_contain_text("Counted: the first terminal close.")


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


def test_the_keyboard_reaches_filters_tips_and_runs(page, site):
    page.set_viewport_size(PHONE)
    page.goto(f"{site}/metrics{RANGE}")
    tab_to(page, page.get_by_label("Dates and filters"))
    page.keyboard.press("Space")
    tab_to(page, page.get_by_label("Requester"))
    page.keyboard.type("slack:U1\n")
    expect(tile(page, "runs")).to_have_text("7")
    day = card(page, "runs-by-day").locator(".slot").last
    tab_to(page, day.locator(".whole"))
    expect(day.locator(".tip")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("5 runs")


def test_no_page_scrolls_sideways_on_a_phone(page, site):
    page.set_viewport_size(PHONE)
    for path in [*PAGES, "/metrics?from=2026-07-01", f"/runs?requester={'x' * 200}"]:
        page.goto(site + path)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], path


def test_the_theme_follows_the_system(page, site):
    page.goto(f"{site}/metrics")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 23)")


def test_the_offline_file_needs_nothing_else(page, example, report, tmp_path):
    path, requests = tmp_path / "report.html", []
    days = ["--from", "2026-10-07", "--to", "2026-10-09"]
    assert closeout("report", *days, "--html", path, "--dir", example.root).code == 0
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    expect(tile(page, "problems")).to_be_visible()
    page.get_by_role("link", name="System health").click()
    expect(tile(page, "problems")).to_be_hidden()
    assert_health_is_shown(page.locator("#health"), report)
    page.get_by_role("link", name="Usage").click()
    assert_usage_is_shown(page.locator("#usage"), report)
    expect(tile(page, "warmStartShare")).to_be_hidden()
    assert requests == [path.as_uri()]
