import re

import pytest

from tests.support.command import closeout
from tests.support.days import COLD, day_of_runs, night_after, steady_days
from tests.support.events import close
from tests.support.folder import Folder
from tests.support.server import client_on, clock
from tests.web.markup import anchors_of, text_of, with_plain_days


def banners(page, level):
    return re.findall(rf'<p class="banner {level}".*?</p>', with_plain_days(page.text), re.DOTALL)


def assert_links_have_their_counts(client, banner):
    for text, href in anchors_of(banner):
        count = re.search(r"[\d,]+", text)[0]
        assert text_of(client.get(href), "h1") == f"{count} runs", href


def test_an_alert_is_a_banner_and_a_mark_and_leads_to_its_runs(folder):
    folder.write("a.jsonl", steady_days() + day_of_runs(0, 30, setup=COLD, repo="<b>x</b>"))
    folder.refresh(night_after(0))
    client = client_on(folder)

    page = client.get("/metrics/health")

    (banner,) = banners(page, "alert")
    assert "Warm-start share was 50.0% on 2026-10-09 for review, against a usual 80.0%." in banner
    assert "repository &lt;b&gt;x&lt;/b&gt;" in banner
    texts = ["See the 50 cold starts", "30 of workload_unverified", "30 of <b>x</b>"]
    assert [text for text, _ in anchors_of(banner)] == texts
    assert_links_have_their_counts(client, banner)
    assert page.text.count('class="slot alerted') == 1


@pytest.fixture(scope="module")
def recovered(tmp_path_factory):
    """A day of one cause, a day of another, two good days, and a run with a mistyped year."""
    folder = Folder(tmp_path_factory.mktemp("recovered"))
    stale = day_of_runs(0, 70, setup=COLD | {"reason": "image_stale"})
    short = day_of_runs(1, 20, setup=COLD | {"reason": "memory_pressure"})
    ahead = close("ahead", startedAt="2062-10-09T12:00:00Z", finishedAt="2062-10-09T12:01:00Z")
    folder.write("a.jsonl", [*steady_days(), *stale, *short, *steady_days(2, 3), ahead])
    folder.refresh(night_after(3))
    return folder


@pytest.mark.parametrize("query", ["", "?to=2026-10-09", "?from=2026-10-10"])
def test_a_recovery_is_shown_with_its_whole_incident_whatever_the_range(recovered, query):
    client = client_on(recovered, now=clock(days=3))
    page = client.get(f"/metrics/health{query}")

    (banner,) = banners(page, "recovered")
    assert banners(page, "alert") == []
    assert "Recovered: Warm-start share was 80.0% on 2026-10-11 for review." in banner
    assert "It lasted from 2026-10-09 to 2026-10-10." in banner
    texts = ["See the 130 cold starts", "70 of image_stale", "20 of memory_pressure"]
    assert [text for text, _ in anchors_of(banner)] == texts
    assert_links_have_their_counts(client, banner)


def test_the_terminal_shows_a_recovery_as_one(recovered):
    out = closeout("report", "--dir", recovered.root).out
    assert "Recovered: Warm-start share was 80.0%" in out
    assert "(image_stale), 78% of the change; Short of memory (memory_pressure), 22%" in out
    assert "ALERT" not in out


@pytest.mark.parametrize("agent", ["review", "all"])
def test_a_run_dated_far_ahead_disturbs_neither_alerts_nor_changes(recovered, agent):
    report = recovered.report(agent=agent)
    assert {alert["metric"] for alert in report["alerts"]} == {"warmStartShare"}
    assert (report["previous"]["historyFrom"], report["previous"]["withheld"]) == ("2026-09-29", {})
    ahead = recovered.report(agent=agent, to_day="2062-10-09")
    assert (ahead["alerts"], set(ahead["previous"]["change"].values())) == ([], {None})


def test_the_demos_banners_cover_their_incidents(demo):
    client = client_on(demo)
    found = banners(client.get("/metrics/health?agent=review"), "alert")
    assert "from=2026-10-05&amp;to=2026-10-09" in found[0]
    for banner in found:
        assert_links_have_their_counts(client, banner)
    alerts = client.get("/metrics.json?agent=review").json()["alerts"]
    causes = [cause for a in alerts for cause in a["causes"] + a["incident"]["causes"]]
    assert min(cause["runs"] for cause in causes) > 5
