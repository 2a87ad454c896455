import re

import pytest
from playwright.sync_api import expect

from pipelines.core.wording import hours, percent
from tests.support.board import example_with_board
from tests.support.server import serving


@pytest.fixture(scope="module")
def site(example, tmp_path_factory):
    with serving(example_with_board(example, tmp_path_factory.mktemp("board"))) as url:
        yield url


def card(page, key):
    return page.locator(f"[data-card={key}]")


def column(page, key, number):
    return [
        text.strip()
        for text in card(page, key).locator(f"td:nth-child({number})").all_text_contents()
    ]


def test_the_pulse_and_the_queues_are_the_apis(page, site):
    page.goto(f"{site}/metrics")
    page.get_by_role("link", name="Flow").click()
    pulse = page.request.get(f"{site}/api/flow").json()["pulse"]
    for key in ("ready", "awaitingReview", "agentTasksInFlight", "projectsAtCap"):
        expect(page.locator(f"[data-tile={key}] .value")).to_have_text(str(pulse[key]))
    for key, flag in {
        "ready": "ready",
        "review": "review",
        "decisions": "awaiting_decision",
    }.items():
        tasks = page.request.get(f"{site}/api/tasks?{flag}=true").json()["items"]
        titles = [re.compile(re.escape(task["title"] or task["id"])) for task in tasks]
        expect(card(page, key).locator("td:first-child:visible")).to_have_text(titles)
    assert column(page, "slots", 2) == ["0 of 3", "3 of 3, at cap"]
    assert column(page, "ready", 5) == ["3 of 3, at cap", "0 of 3", "3 of 3, at cap"]


def test_blocked_tasks_are_folded_away(page, site):
    page.goto(f"{site}/flow")
    expect(page.get_by_text("Drop the old route")).to_be_hidden()
    page.get_by_text("1 blocked").click()
    expect(page.get_by_text("Drop the old route")).to_be_visible()
    expect(card(page, "ready").get_by_role("cell", name="API-7")).to_be_visible()


def test_choosing_a_project_adds_the_apis_series(page, site):
    page.goto(f"{site}/flow")
    expect(page.locator(".chart")).to_have_count(0)
    page.get_by_role("navigation", name="Project").get_by_text("Public API").click()
    expect(page).to_have_url(f"{site}/flow?project=api")
    expect(card(page, "cycle-time")).to_be_visible()
    flow = page.request.get(f"{site}/api/projects/api/flow-metrics").json()
    for key, number, values in [
        ("cumulative-flow", 3, [p["done"] for p in flow["cumulativeFlow"]]),
        ("review-depth", 2, [p["depth"] for p in flow["reviewQueue"]]),
        ("review-age", 2, [hours(p["maxAgeHours"]) for p in flow["reviewQueue"]]),
        ("rework", 2, [p["reworkEvents"] for p in flow["rework"]["points"][1:]]),
        ("rework-rate", 2, [percent(p["rate"]) for p in flow["rework"]["points"][1:]]),
        ("throughput", 2, [p["completions"] for p in flow["throughput"][1:]]),
    ]:
        assert column(page, key, number) == list(map(str, values)), key
    assert "150.0%" in column(page, "rework-rate", 2)
    expect(card(page, "rework-rate").locator(".axis span").first).to_have_text("160%")


def test_choosing_a_project_narrows_what_can_start_and_adds_its_review_queue(page, site):
    page.goto(f"{site}/flow?project=ops/eu")
    assert column(page, "ready", 1) == ["t3 High"]
    expect(card(page, "ready")).to_contain_text("Nothing is blocked.")
    expect(card(page, "project-review")).to_contain_text("Nothing is waiting for review.")
    assert len(column(page, "review", 1)) == len(column(page, "decisions", 1)) == 2


def test_from_and_to_set_the_window(page, site):
    page.goto(f"{site}/flow?project=api&statistic=p90Hours")
    page.locator("input[name=to]").fill("2026-10-04")
    page.locator("input[name=from]").fill("2026-10-03")
    page.get_by_role("button", name="Apply").click()
    expect(card(page, "throughput")).to_contain_text("2 in all")
    expect(page).to_have_url(re.compile("project=api&statistic=p90Hours"))


def test_a_statistic_and_a_window_live_in_the_url(page, site):
    page.goto(f"{site}/flow?project=api")
    cycle_time = card(page, "cycle-time")
    expect(cycle_time.locator(".meter b")).to_have_text("4h 00m")
    expect(cycle_time.get_by_role("img")).to_have_count(3)
    page.get_by_role("link", name="90th percentile").click()
    expect(cycle_time.locator(".meter b")).to_have_text("12h 00m")
    expect(cycle_time).to_be_in_viewport()
    page.get_by_role("link", name="26 weeks").click()
    expect(page).to_have_url(re.compile("project=api&statistic=p90Hours&interval=week"))
    expect(page.get_by_role("link", name="26 weeks")).to_have_attribute("aria-current", "true")
    expect(card(page, "cumulative-flow").locator(".slot")).to_have_count(27)


def test_the_tab_does_not_scroll_sideways_on_a_phone(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    for query in ("", "?project=api", "?project=api&from=2026-01-01"):
        page.goto(f"{site}/flow{query}")
        page.get_by_text("1 blocked").click()
        assert page.evaluate("document.documentElement.scrollWidth") == 390, query
