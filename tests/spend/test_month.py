"""A month as the range, and rounding a split to cents."""

from math import fsum

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.report.spending.cents import split_cents
from tests.support.command import closeout
from tests.support.events import DAY, T0, own_run
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.web.document import document, submitted


@pytest.fixture(scope="module")
def daily(tmp_path_factory):
    """A dollar a day, from July to the 9th of October."""
    folder = Folder(tmp_path_factory.mktemp("daily"))
    folder.write("a.jsonl", [own_run(n, at=T0 - n * DAY, dollars=1) for n in range(101)])
    folder.refresh()
    return folder


@pytest.mark.parametrize(
    ("month", "last", "dollars", "before", "dollars_before"),
    [
        ("2026-09", "2026-09-30", 30, ("2026-08-01", "2026-08-31", 31), 31),
        ("2026-10", "2026-10-31", 9, ("2026-09-01", "2026-09-30", 30), 9),  # Nine days in.
        ("2024-02", "2024-02-29", None, ("2024-01-01", "2024-01-31", 31), None),
        ("2026-01", "2026-01-31", None, ("2025-12-01", "2025-12-31", 31), None),
    ],
)
def test_a_month_is_compared_with_the_month_before(
    daily, month, last, dollars, before, dollars_before
):
    report = closeout("report", "--month", month, "--json", "--dir", daily.root).json
    assert (report["range"]["from"], report["range"]["to"]) == (f"{month}-01", last)
    assert tuple(report["previous"]["range"][key] for key in ("from", "to", "days")) == before
    spent = [period["usage"]["cost"]["dollars"] for period in (report, report["previous"])]
    assert spent == [dollars, dollars_before]


@pytest.mark.parametrize(
    "query", ["month=2026-13", "month=2026-9", "month=0000-01", "month=2026-09&to=2026-09-03"]
)
def test_a_bad_month_is_refused(daily, query):
    client = client_on(daily)
    assert client.get(f"/metrics.json?{query}").json()["parameter"] == "month"
    page = client.get(f"/metrics?{query}")
    assert (page.status_code, 'aria-invalid="true"' in page.text) == (400, True)


def test_the_form_keeps_a_month_and_every_link_opens(daily):
    client = client_on(daily)
    start = document(client.get("/metrics/overview"))
    (preset,) = [link.get("href") for link in start.all("a") if link.text == "Last month"]
    page = document(client.get(preset))

    action, fields = submitted(page, agent="bot")
    assert "against 2026-08-01 to 2026-08-31" in document(client.get(action, params=fields)).text
    links = {link.text: link.get("href") for link in page.all("a")}
    assert links["See why"] == "/spend/why?month=2026-09"
    assert "30 runs" in document(client.get(links["$30.00"])).one("h1").text
    assert "30 runs" in document(client.get("/runs?month=2026-09")).one("h1").text
    for text in ("7 days", "All time", "Usage", "Compare", "As JSON", "See why"):
        assert client.get(links[text]).status_code == 200, text


@given(st.lists(st.floats(-1e6, 1e6) | st.sampled_from([0, 0.005, -0.005, 1 / 3]), max_size=30))
def test_rounded_parts_add_up_and_stay_within_a_cent(amounts):
    total = fsum(amounts)
    rounded = split_cents(total, dict(enumerate(amounts)))

    assert sum(round(part * 100) for part in rounded.values()) == round(round(total, 2) * 100)
    for exact, part in zip(amounts, rounded.values(), strict=True):
        assert abs(part - exact) <= (0.010001 if exact else 0)


def test_parts_that_miss_their_total_are_not_made_to_fit():
    with pytest.raises(ValueError, match="do not add up"):
        split_cents(10, {"a": 4, "b": 5})
