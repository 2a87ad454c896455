"""Browser tests run when CLOSEOUT_BROWSER_TESTS is set, and then fail without a Chromium."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.support.server import serving

SWITCH = "CLOSEOUT_BROWSER_TESTS"


def pytest_collection_modifyitems(items):
    skip = pytest.mark.skip(reason=f"browser tests: set {SWITCH}=1, with chromium on PATH")
    for item in items:
        if not os.environ.get(SWITCH) and item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(skip)


# Not for the session: Playwright holds this thread's event loop, which other tests need.
@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.fail(f"{SWITCH} is set, but there is no chromium on PATH.")
    with sync_playwright() as playwright:
        # People's browsers have this cache, and Playwright would turn it off.
        browser = playwright.chromium.launch(
            executable_path=chromium, ignore_default_args=["--disable-back-forward-cache"]
        )
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A desktop page. The test fails on a console error or a request to another host."""
    page, problems = browser.new_page(viewport={"width": 1280, "height": 900}), []

    def keep_inside(route):
        url = urlsplit(route.request.url)
        if url.scheme == "file" or url.hostname == "127.0.0.1":
            route.continue_()
        else:
            problems.append(f"a request to {route.request.url}")
            route.abort()

    page.route("**/*", keep_inside)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield page
    page.close()
    assert problems == []


@pytest.fixture(scope="package")
def site(example):
    """The URL of a server on the worked example."""
    with serving(example) as url:
        yield url
