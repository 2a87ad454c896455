"""`why` from files: on one folder, on its pages, and over two sites."""

from dataclasses import replace

import pytest

from pipelines.core.times import to_ms
from pipelines.report.spending.why import Why
from tests.support.command import closeout
from tests.support.events import own_run
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.support.sites import assert_same, join, refresh_and_send
from tests.support.spending import INPUT_RATES, MULTIPLES, steady_months, with_three_causes
from tests.web.document import document, tiles_of

AS_OF = "2026-10-01T00:15:00Z"
# These runs state no session, so the runaway session is written as one run.
SESSIONS = [
    replace(s, runs=1, size=s.size * s.runs)
    for s in with_three_causes(steady_months(1, spread=0.4))
]
KEYS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


def list_price(session):
    units = sum(count * MULTIPLES[kind] for kind, count in session.tokens.items())
    return units * INPUT_RATES[session.model] / 1e6


def runs_of(sessions):
    """The web team states its dollars, and a few runs have only dollars."""
    for s in sessions:
        used = {"model": s.model, **dict(zip(KEYS, s.tokens.values(), strict=True))}
        used |= {"dollars": list_price(s)} if s.team == "web" else {}
        fields = {"requester": s.person, "repository": s.repository, "labels": {"team": s.team}}
        yield own_run(s.id, at=to_ms(s.at), usage=[used], **fields)
        if s.id == "runaway":
            yield own_run("flat", at=to_ms(s.at), dollars=2.5)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("whole"))
    folder.write("runs.jsonl", runs_of(SESSIONS))
    folder.refresh(AS_OF)
    return folder


def why(folder, *options):
    return closeout("why", "--month", "2026-09", "--dir", folder.root, *options)


def test_the_figures_are_those_of_the_files(whole):
    result = why(whole, "--json").json
    spent = [sum(list_price(s) for s in SESSIONS if s.at.month == m) for m in (8, 9)]

    assert_conforms(result, Why)
    assert (result["before"], result["after"]) == (round(spent[0], 2), round(spent[1] + 2.5, 2))
    assert (result["factors"]["prices"], result["factors"]["other"]) == (0, 2.5)
    assert [mover["kind"] for mover in result["movers"]] == ["run", "person", "team"]
    assert f"A run of {SESSIONS[-1].person}" in why(whole).out


@pytest.mark.parametrize("view", ["month=2026-09", "from=2026-09-02&to=2026-10-01"])
def test_each_linked_figure_equals_its_list(whole, view):
    client = client_on(whole)
    page = document(client.get(f"/spend/why?{view}"))
    figures = {a.get("href"): a.text for a in page.all("a") if a.text.startswith("$")}

    assert len(figures) == 7
    (run,) = [url for url in figures if "/runs/" in url]
    assert figures.pop(run) in client.get(run).text
    for href, text in figures.items():
        assert tiles_of(document(client.get(href)))["Cost"][0] == text, href


def test_two_sites_give_the_answer_of_one_folder(whole, tmp_path, running_engine):
    engine, _ = running_engine
    for at, site in enumerate(("east", "west")):
        folder = join(Folder(tmp_path / site), engine, site)
        folder.write("runs.jsonl", runs_of(SESSIONS[at::2]))
        refresh_and_send(folder, AS_OF)

    for options in ((), ("--label", "team=search", "--tz", "Asia/Kolkata")):
        theirs = why(folder, "--json", "--engine", "clickhouse", *options).json
        assert_same(theirs, why(whole, "--json", *options).json)
