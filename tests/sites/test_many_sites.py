"""Two sites, read from a third folder."""

import re

import pytest

from pipelines.core.times import from_ms, iso
from pipelines.notify import announce
from pipelines.report.shapes.report import Report
from tests.support.command import closeout
from tests.support.events import DAY, HOUR, T0, own_run
from tests.support.folder import Folder
from tests.support.loopback import Reply, serving
from tests.support.server import client_on, clock
from tests.support.shapes import assert_conforms
from tests.support.sites import join, refresh_and_send, report_of_sites
from tests.web.markup import text_of

BUDGET = '[[budgets]]\nname = "All"\ndollars_a_month = 10\n'


def pull(is_merged):
    stamp = iso(from_ms(T0 - 2 * DAY + is_merged * HOUR))
    return {
        "url": "https://api.github.example/repos/acme/api/pulls/7",
        "number": 7,
        "state": "closed" if is_merged else "open",
        "created_at": iso(from_ms(T0 - 3 * DAY)),
        "updated_at": stamp,
        "merged_at": stamp if is_merged else None,
        "head": {"ref": "work", "sha": "a" * 40},
        "base": {"ref": "main"},
    }


@pytest.fixture(scope="module")
def reader(tmp_path_factory, running_engine):
    root, (engine, _) = tmp_path_factory.mktemp("sites"), running_engine
    review = {"pullRequest": 7, "review": {"verdict": "approved", "head": "aaaaaaa"}}
    for name, dollars, as_of in (("east", 3, T0 + HOUR), ("west", 4, T0 - 2 * DAY + 2 * HOUR)):
        folder = join(Folder(root / name), engine, name)
        own = {"at": T0 - 2 * DAY, "dollars": dollars, "labels": {"team": name}}
        runs = [own_run("shared", **own), own_run(name, repository="acme/api", **own, **review)]
        folder.write("runs.jsonl", runs)
        folder.write("pulls.jsonl", [pull(is_merged=name == "west")])
        refresh_and_send(folder, as_of)
    return join(Folder(root / "reader"), engine, more=BUDGET)


def test_the_report_adds_the_sites_up_and_names_what_they_share(reader):
    report = report_of_sites(reader, by="site")

    assert_conforms(report, Report)
    assert (report["usage"]["runs"], report["usage"]["cost"]["dollars"]) == (4, 14)
    assert [(row["value"], row["dollars"]) for row in report["breakdown"]] == [
        ("east", 6),
        ("west", 8),
    ]
    assert [report["pullRequests"][count] for count in ("loaded", "opened", "merged")] == [1, 1, 1]
    assert report["sharedRuns"]["first"] == [{"runId": "custom:shared", "sites": ["east", "west"]}]


def test_a_site_is_a_filter_on_the_command_line(reader):
    options = ("--site", "east", "--label", "team=east", "--dir", reader.root)

    done = closeout("report", "--engine", "clickhouse", "--json", *options)

    assert (done.json["usage"]["runs"], done.json["usage"]["cost"]["dollars"]) == (2, 6)
    closeout("report", "--engine", "sqlite", *options).assert_refused("engine")


def test_the_pages_say_what_is_left_out_and_which_site_is_silent_and_lead_nowhere_else(reader):
    client, links = client_on(reader, engine="clickhouse", now=clock(T0 + HOUR)), set()
    for path in ("/metrics/overview", "/metrics", "/metrics/health", "/metrics/quality", "/runs"):
        page = client.get(path)
        text = text_of(page, "body")
        assert page.status_code == 200, text
        assert "are on each site's own dashboard" in text
        assert ("west has sent nothing since" in text, "east has sent" in text) == (True, False)
        links |= set(re.findall(r'href="(/[^"?#]*)', page.text))

    assert [link for link in sorted(links) if client.get(link).status_code != 200] == []
    for path in ("/metrics/data", "/metrics/delivery", "/flow", "/runs/custom:east"):
        page = client.get(path)
        assert (page.status_code, "own dashboard" in page.text) == (404, True), path
    compared = client.get("/metrics/compare.json?by=site&a=east&b=west").json()
    assert (compared["a"]["runs"], compared["b"]["runs"]) == (2, 2)


def test_a_budget_that_only_the_sites_together_pass_and_a_silent_site_are_announced_once(
    reader, tmp_path, monkeypatch
):
    messages = []
    with serving(lambda request: messages.append(request.json["text"]) or Reply()) as url:
        more = f'{BUDGET}[alerts]\nwebhook_url = "{url}"'
        folder = join(Folder(tmp_path), reader.settings.clickhouse.url, more=more)
        monkeypatch.setattr(announce, "utc_now", clock(T0 + HOUR))
        for _ in range(2):
            closeout("sites", "alerts", "--dir", folder.root).assert_refused(
                "west has sent nothing"
            )
        monkeypatch.setattr(announce, "utc_now", clock(T0 - DAY))
        assert closeout("sites", "alerts", "--dir", folder.root).code == 0

    words = ("$14", "west has sent nothing", "west sends again")
    assert all(w in text for w, text in zip(words, messages, strict=True)), messages
