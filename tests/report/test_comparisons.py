"""A figure is compared only with what can be compared with it."""

import pytest

from pipelines.report.system import system as system_section
from tests.support.command import closeout
from tests.support.events import DAY, MINUTE, T0, run_point
from tests.support.folder import Folder
from tests.support.sections import section
from tests.support.server import client_on
from tests.web.markup import text_of

COLD = {"workspace": "sandbox_fresh", "setup_reason": "workload_full", "wall_ms": 10 * MINUTE}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """October 1 and 2 have no outcomes, 3 to 6 and 9 start warm, and 7 and 8 start cold."""
    folder = Folder(tmp_path_factory.mktemp("history"))
    days = {
        **{day: {"width": 16} for day in (1, 2)},
        **{day: {"wall_ms": day * MINUTE, "getting_ready_ms": 1000} for day in (3, 4, 5, 6, 9)},
        **dict.fromkeys((7, 8), COLD | {"getting_ready_ms": 61_000}),
    }
    events = [
        run_point(f"{day}-{n}", finished_ms=T0 + (day - 9) * DAY, **fields)
        for day, fields in days.items()
        for n in range(2)
    ]
    folder.write("a.jsonl", [*events, run_point("never-warm", repository="acme/cold", **COLD)])
    folder.refresh()
    return folder


def days(first, last):
    return {"from_day": f"2026-10-0{first}", "to_day": f"2026-10-0{last}"}


def system_of(folder, **selection):
    return section(folder, system_section, folder.settings.report, **selection)


def page(folder, path, first, last):
    return text_of(client_on(folder).get(f"{path}?from=2026-10-0{first}&to=2026-10-0{last}"))


def test_a_period_that_starts_before_the_history_shows_no_change(history):
    previous = history.report(**days(4, 8))["previous"]
    assert set(previous["change"].values()) == {None}
    assert set(previous["withheld"].values()) == {"beforeHistory"}
    words = page(history, "/metrics", 4, 8)
    assert "starts on 2026-09-29, and the history only on 2026-10-01" in words
    assert "▲" not in words


@pytest.mark.parametrize(("first", "last"), [(3, 4), (4, 6)], ids=["none", "some"])
def test_a_period_without_outcomes_shows_no_change_in_what_needs_them(history, first, last):
    previous = history.report(**days(first, last))["previous"]
    for key in ("succeeded", "p50Ms", "runSuccessRate", "lostAtSetup"):
        assert previous["change"][key] is None
    assert previous["change"]["runs"] == 0
    assert "not compared: outcomes are missing" in page(history, "/metrics", first, last)


def test_periods_that_are_recorded_alike_are_compared(history):
    previous = history.report(**days(5, 6))["previous"]
    assert (previous["withheld"], previous["change"]["succeeded"]) == ({}, 0)


def test_without_a_warm_start_the_latest_ones_before_are_the_measure(history):
    system = system_of(history, **days(7, 8))
    (cost,) = system["coldStartCost"]
    assert (cost["extraMs"], cost["extraReadyMs"]) == (6 * MINUTE, MINUTE)
    said = "measured against the latest ones: 8 warm starts from 2026-10-03 to 2026-10-06"
    assert said in page(history, "/metrics/health", 7, 8)
    options = ["--from", "2026-10-07", "--to", "2026-10-08", "--dir", history.root]
    assert said in closeout("report", *options).out


def test_a_ranges_own_warm_starts_come_first(history):
    system = system_of(history, **days(7, 9))
    assert system["coldStartCost"][0]["extraMs"] == MINUTE
    assert "latest ones" not in page(history, "/metrics/health", 7, 9)


def test_another_repositorys_warm_starts_are_no_measure(history):
    system = system_of(history, repository="acme/cold")
    assert (system["coldStartCost"][0]["extraMs"], system["coldStartBaseline"]) == (None, None)
