"""A walk over every page of a varied data folder, and down the link of every figure.

1. A figure opens a list that adds up to it, and the list repeats the figure.
2. A figure that rests on part of the data says so, beside the figure.
3. The view stays as the reader set it.
"""

import re
from contextlib import nullcontext
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from pipelines.answers.spending.questions import QUESTIONS
from pipelines.core.wording import dollars
from pipelines.warehouse.snapshots import open_snapshot
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.web.document import document, figures_of, submitted, tiles_of
from tests.web.varied import fill

VIEWS = [
    "",
    "from=2026-10-09&to=2026-10-09&tz=Asia/Kolkata&repository=acme/api&by=model&interval=hour",
    "from=2026-10-08&to=2026-10-09&agent=critic&by=requester",
    "from=2026-10-08&tz=America/Los_Angeles&requester=ada&label=team:t1&label=team:t3&by=surface",
]
AVERAGES = ("Cost of a run", "Cost of a review", "For a success")
# These say that they hold whatever the view: a goal's runs, a pull request's, and a bill's.
OWN_VIEW = {"objective", "budget", "onPullRequest", "billedModel"}
PARTIAL = r"leaves out [\d,]+ runs?|[\d,]+ tokens? unpriced|with no run|from [\d,]+ of [\d,]+ \w+"


class Reader:
    def __init__(self, folder):
        self.client = client_on(folder)
        self.page = cache(lambda url: document(self.client.get(url)))
        self.checked_list = cache(self._checked_list)

    def tabs(self, view):
        """Each tab's and sub-tab's address and page, as reached from Usage."""
        links = self.page(f"/metrics?{view}").one("nav").all("a")
        (spend,) = [self.page(link.get("href")) for link in links if link.text == "Spend"]
        links += spend.one("div", "sub-tabs").all("a")
        return {link.get("href"): self.page(link.get("href")) for link in links}

    def list_behind(self, figure):
        chosen = sorted(
            pair for pair in parse_qsl(urlsplit(figure.href).query) if pair[0] != "sort"
        )
        return self.checked_list(urlencode(chosen))

    def _checked_list(self, query):
        """The list's own rows add up to the count and the cost above it."""
        page = self.page(f"/runs?{query}")
        rows = [row for body in page.all("tbody") for row in body.all("tr")]
        weights = [int((re.findall(r"represents (\d+)", row.text) or [1])[0]) for row in rows]
        runs = [w for w, row in zip(weights, rows, strict=True) if row.one("td").all("a")]
        assert counts(page.one("h1").text)[0] == sum(runs), query
        if cost := tiles_of(page).get("Cost"):
            amounts = [
                float(amount[1]) * weight
                for weight, row in zip(weights, rows, strict=True)
                if (amount := re.match(r"\$([\d.]+)", row.all("td")[-1].text))
            ]
            assert cost[0] == dollars(sum(amounts) if amounts else None), query
        return page


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = fill(Folder(tmp_path_factory.mktemp("varied")))
    with open_snapshot(folder.settings.folder) as snapshot:
        reader = Reader(folder)
        # Opening the snapshot for each of some hundred lists would take a third of the time.
        reader.client.app.state.dashboard.runs = lambda: nullcontext(snapshot)
        yield reader


def counts(text):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]


def repetition(figure, listed):
    """Fails unless the list repeats the figure. Gives what the list says that it rests on."""
    tiles, value = tiles_of(listed), figure.text.removesuffix(" unweighted")
    if value.startswith("$"):
        title = figure.title if figure.title in AVERAGES else "Cost"
        candidates = [tiles["For a success" if figure.card == "differences" else title]]
    elif figure.title == "Tokens":
        candidates = [tiles["Tokens"]]
    elif re.fullmatch(r"[\d.]+%|\d+(h|m|s|ms)( \d+[ms])?", value):
        candidates = tiles.values()
    elif re.fullmatch(r"[\d,]+ of [\d,]+", value):
        assert value in [detail for _, detail in tiles.values()], figure
        return ""
    elif figure.title in ("Pull requests", "Findings"):
        noun = "pull request" if figure.title == "Pull requests" else r"(\w+ )?finding"
        assert re.search(rf"\b{value} {noun}", listed.one("div", "heading").text), figure
        return ""
    else:
        assert counts(value)[0] == counts(listed.one("h1").text)[0], figure
        return ""
    details = [detail for shown, detail in candidates if shown == value]
    assert details, f"{figure} is not among {tiles}"
    return min(details, key=lambda detail: len(re.findall(PARTIAL, detail)))


@pytest.mark.parametrize("view", VIEWS)
def test_each_figure_equals_its_list_and_says_what_it_rests_on(reader, view):
    figures = [figure for page in reader.tabs(view).values() for figure in figures_of(page)]
    of_runs = [figure for figure in figures if figure.href.startswith("/runs?")]
    assert len(of_runs) > 60
    for figure in of_runs:
        caveats = re.findall(PARTIAL, repetition(figure, reader.list_behind(figure)))
        if figure.card == "spend":  # A chart has one caveat for all its bars.
            assert not caveats or "In this range:" in figure.beside, figure
        elif figure.card in ("coverage", "paid"):  # The bill's page has its caveats in notes.
            continue
        elif not figure.card.startswith(("budget-", "differences", "pull-requests")):
            assert all(caveat in figure.beside for caveat in caveats), (figure, caveats)


def test_the_walk_reaches_figures_on_every_page_about_spend(reader):
    reached = {urlsplit(url).path for url, page in reader.tabs("").items() if [*figures_of(page)]}
    assert {question.path for question in QUESTIONS} <= reached


@pytest.mark.parametrize("view", VIEWS[:3])
def test_each_figure_of_review_quality_equals_its_list(reader, view):
    (page,) = [page for url, page in reader.tabs(view).items() if "/quality" in url]
    for tile in page.all("section", "tile"):
        listed = reader.page(tile.one("a").get("href")).all("section", "card")[-1]
        value, detail = tile.one("p", "value").text, tile.one("p", "detail").text
        assert value in listed.text or value in ("no data", "not known"), tile.text
        rows = sum(len(body.all("tr")) for body in listed.all("tbody"))
        assert rows == counts(listed.one("h2").text)[-1] == counts(detail)[0], tile.text
    for figure in figures_of(reader.page(page.one("section", "tile").one("a").get("href"))):
        if figure.href.startswith("/runs?"):  # A pull request's cost.
            repetition(figure, reader.list_behind(figure))


@pytest.mark.parametrize("view", VIEWS)
def test_every_link_and_form_keeps_the_view(reader, view):
    tabs, chosen = reader.tabs(view), dict(parse_qsl(view))
    lasting = chosen.keys() - {"by", "interval"}
    headings = set()
    for url, page in tabs.items():
        assert f"Refreshed {_clock_in(chosen.get('tz'))}" in page.one("header").text, url
        for link in page.all("a"):
            address = urlsplit(link.get("href") or "")
            kept = dict(parse_qsl(address.query.replace("month=", "from=")))  # Either is a range.
            is_page = address.path.startswith(("/metrics", "/runs")) and link.text != "Reset"
            if is_page and not OWN_VIEW & kept.keys() and "/data.json" not in address.path:
                assert lasting - {"to"} <= kept.keys(), (url, link.text, kept)
        if not page.all("form", "filters"):
            continue
        action, fields = submitted(page)
        again = document(reader.client.get(action, params=fields))
        assert again.one("div", "cards").text == page.one("div", "cards").text, url
        wider = reader.client.get(action, params=submitted(page, **{"from": "2026-06-01"})[1])
        assert wider.status_code == 200, url
        if action in ("/metrics", "/metrics/overview", "/metrics/health"):
            headings.add((page.one("p", "selected").text, page.one("p", "muted").text))
    assert len(headings) == 1


def _clock_in(zone):
    return {
        None: "2026-10-10 00:15 UTC",
        "Asia/Kolkata": "2026-10-10 05:45 IST",
        "America/Los_Angeles": "2026-10-09 17:15 PDT",
    }[zone]


@pytest.mark.parametrize("by", ["team", "model"])
def test_a_value_keeps_its_colour_whatever_its_rank(reader, by):
    colours = {}
    for view in ("", "&from=2026-10-09", "&requester=bo", "&repository=acme/web"):
        (chart,) = reader.page(f"/metrics/overview?by={by}{view}").all("figcaption")[:1]
        legend = {entry.text: entry.one("i").get("class") for entry in chart.all("span")}
        assert len(set(legend.values())) == len(legend) > 2
        for value, colour in legend.items():
            assert colours.setdefault(value, colour) == colour, value
