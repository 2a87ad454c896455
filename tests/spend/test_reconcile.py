"""Billed against counted, and what is paid, for a synthetic team in October 2026."""

import re
import shutil
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import load_settings
from pipelines.core.times import parse_ms
from pipelines.producers.bundles import as_lines, make_bundles
from pipelines.producers.facts import Call, Usage
from pipelines.report.scope import Selection
from pipelines.report.spending.asking import ask
from pipelines.report.spending.plans import seat_use
from pipelines.report.spending.reconcile import (
    _figures,
    _rounded_sums,
    _split_by,
    _split_spend,
    reconcile,
)
from pipelines.report.spending.reconcile.explanations import explain_differences
from tests.support.bills import anthropic_day, midnight, openai_day, page, saved_on
from tests.support.folder import Folder, assert_holds
from tests.support.server import client_on
from tests.web.document import document, figures_of, tiles_of
from tests.web.test_senders import token

PLANS = """
[plans.Max]
dollars_a_month = 310
agents = ["Claude-Code"]
[plans.pro]
dollars_a_month = 31
agents = ["claude-code"]
"""
PEOPLE = """id,from,to,plan,team
ada,,,,web
bo,,2026-10-04,,web
bo,2026-10-05,,max,web
cy,,,pro,data
di,,,gold,data
"""
OPUS, RANGE = "claude-opus-4-5", {"from_day": "2026-10-01", "to_day": "2026-10-09"}
QUERY = "from=2026-10-01&to=2026-10-09"


def run(day, requester, dollars, model=OPUS, agent="claude-code"):
    return {
        "id": f"{day}-{requester}-{model}-{agent}",
        "outcome": "success",
        "finishedAt": f"2026-10-{day:02}T23:30:00Z",
        **{"agent": agent, "requester": requester, "model": model, "repository": "acme/api"},
        **{"inputTokens": 100, "costUsd": dollars},
    }


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("team"))
    folder.configure(PLANS)
    (folder.root / "people.csv").write_text(PEOPLE)
    runs = [run(day, who, usd) for day in range(1, 10) for who, usd in (("ada", 20), ("bo", 5))]
    runs += [run(1, "cy", 12), run(1, "ci", 7, agent="copilot"), run(1, "ci", 3, "gpt-5", "codex")]
    runs += [run(2, "ci", 11, f"us.anthropic.{OPUS}-v1:0"), run(1, "ci", None, "gpt-new", "codex")]
    folder.write("runs.jsonl", runs)
    # A model call whose prompt is not loaded is spend with no run.
    used = {"model": "gemini-3-pro", "input_tokens": 5, "cost_usd": 2}
    call = Call("lost", Usage(**used), called_at=parse_ms(midnight(3)))
    folder.write("calls.jsonl", as_lines([*make_bundles([call])]))
    # Anthropic charges 80% of the list price. The 7th and 8th are missing, and the 9th is partial.
    days = [anthropic_day(day, 20 if day < 5 else 16) for day in (1, 2, 3, 4, 5, 6, 9)]
    saved_on(folder.write("anthropic.json", page(*days)), 9.5)
    costs = openai_day(1, 4, line_item="gpt-5, input"), openai_day(9, 0)
    saved_on(folder.write("openai.json", page(*costs, openai_day(2, 1, line_item="o3"))), 11)
    folder.refresh()
    return folder


def answer(folder, more="", question=reconcile, **selection):
    folder.configure(PLANS + more)
    return ask(question, folder.settings, Selection(**RANGE | selection), "duckdb")


def test_only_metered_runs_of_days_with_a_whole_bill_are_counted(team):
    result = answer(team)
    anthropic, openai, bedrock, copilot, google = result["byProvider"]
    assert_holds(result, {"billed": 117, "counted": 143, "difference": -26})
    assert_holds(
        anthropic,
        {
            "byModel": [{"model": OPUS, "billed": 112, "counted": 140, "difference": -28}],
            "byDay": [{"counted": 25}] * 4 + [{"counted": 20}] * 2,
            "daysWithoutBill": ["2026-10-07", "2026-10-08", "2026-10-09"],
            "partialDays": ["2026-10-09"],
            "withoutBill": 60,
        },
    )
    assert_holds(openai, {"billed": 5, "counted": 3})
    assert_holds(bedrock, {"provider": "bedrock", "billed": None, "withoutBill": 11})
    assert_holds(copilot, {"provider": "copilot", "counted": None, "withoutBill": 7})
    assert_holds(google, {"provider": "google", "withoutBill": 2})
    assert result["coverage"] == {"dollars": 260, "compared": 143, "onPlan": 37, "withoutBill": 80}
    assert team.report(**RANGE)["usage"]["cost"]["dollars"] == 260
    assert [(e["provider"], e["kind"], e["value"]) for e in result["explanations"]] == [
        ("anthropic", "steadyRatio", 0.8),
        ("openai", "unpricedTokens", 100),
        ("openai", "notCounted", 1),
        (None, "silentSenders", 2),
    ]
    assert "from cy, di in the 7 days up to 2026-10-09" in result["explanations"][-1]["text"]


def test_the_discount_that_the_answer_suggests_closes_the_difference(team):
    setting = re.search("`(discount.*?)`", answer(team)["explanations"][0]["text"])[1]
    result = answer(team, f"[cost]\n{setting}")
    assert_holds(result["byProvider"][0], {"counted": 112, "countedAtList": 140, "difference": 0})
    assert "anthropic" not in [e["provider"] for e in result["explanations"]]
    assert_holds(result["paid"], {"dollars": 242, "planFees": 59, "metered": 183, "listPrice": 260})
    assert team.report(**RANGE)["usage"]["cost"]["dollars"] == 260


def test_seats_are_judged_by_the_days_that_they_cover(team):
    result = answer(team, to_day="2026-10-10")
    assert_holds(
        result["seats"],
        [
            {"person": "bo", "plan": "max", "days": 6, "fee": 60, "worth": 25, "isUnderused": True},
            {"person": "cy", "days": 10, "fee": 10, "worth": 12, "isUnderused": False},
        ],
    )
    offer = {"person": "ada", "plan": "max", "metered": 180, "fee": 100, "saving": 80}
    assert_holds(result["cheaperOnPlan"], [offer])
    assert result["unknownPlans"] == ["gold"]
    # Days to come cost nothing yet, and days before the first run do not make a seat idle.
    assert answer(team, to_day="2026-10-31")["paid"]["planFees"] == 70
    (seat,) = answer(team, question=seat_use, from_day="2026-09-01", requester="cy")
    assert (seat["fee"], seat["isUnderused"]) == (40, False)


def test_a_seat_is_not_idle_after_loading_stopped_or_while_its_sender_is_silent(team, tmp_path):
    def observed(folder):
        seats = answer(folder, question=seat_use, to_day="2026-10-31")
        return {seat["person"]: (seat["observedFee"], seat["isUnderused"]) for seat in seats}

    folder = Folder(shutil.copytree(team.root, tmp_path / "copy"))
    folder.refresh("2026-11-01T00:00:00Z")  # The last run was on the 9th.
    assert observed(folder) == {"bo": (50, True), "cy": (9, False)}
    token(folder, "cy")  # It is never used, and Cy's last run was on the 1st.
    assert observed(folder) == {"bo": (50, True), "cy": (1, False)}


@pytest.mark.parametrize(
    ("selection", "fees", "metered"),
    [
        ({"requester": "bo"}, 50, 20),
        ({"labels": ("team=data",)}, 9, 0),
        ({"agent": "codex"}, 0, 3),
        ({"repository": "acme/api"}, None, 221),
    ],
)
def test_a_filter_changes_what_is_paid_and_never_one_side_of_the_bill(
    team, selection, fees, metered
):
    result = answer(team, **selection)
    assert_holds(result, {"ignoresFilters": True, "billed": 117, "counted": 143})
    assert_holds(result["paid"], {"planFees": fees, "metered": metered})
    assert (result["paid"]["dollars"] is None) == (fees is None)


def test_the_bill_keeps_to_utc_days_and_to_readers_of_the_whole_folder(team):
    assert answer(team, time_zone="Asia/Tokyo")["byProvider"] == answer(team)["byProvider"]
    empty = answer(team, from_day="2026-10-07", to_day="2026-10-08")
    assert_holds(empty, {"billed": None, "counted": None, "difference": None, "explanations": []})
    with pytest.raises(CloseoutError, match="a sender's token cannot read them"):
        ask(reconcile, team.settings.for_sender("ada"), Selection(), "duckdb")


def test_a_plan_that_no_refresh_has_seen_gives_no_figure(team):
    with pytest.raises(CloseoutError, match="has changed since the last refresh"):
        answer(team, '[plans.gold]\ndollars_a_month = 9\nagents = ["codex"]')


def test_each_linked_figure_equals_its_list(team):
    team.configure(PLANS + "[cost]\ndiscount = { openai = 0.5 }")
    with client_on(team) as client:
        shown = document(client.get(f"/spend/reconcile?{QUERY}&label=team:web"))
        linked = (f for f in figures_of(shown) if not re.search("from=2026-10-0[2-9]", f.href))
        figures = {f.href.replace("&sort=-cost", ""): f.text.split()[0] for f in linked}
        assert len(figures) > 10
        for href, text in figures.items():
            assert tiles_of(document(client.get(href)))["Cost"][0] == text, href
    assert "100 tokens unpriced; includes $2.00 with no run." in shown.text
    assert "Oct 7 to Oct 8: load the cost report" in shown.text


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[cost]\ndiscount = { anthropic = 15 }", "give a share below 1"),
        ("[cost]\ndiscount = { antropic = 0.1 }", "not one of anthropic"),
        ("[plans.max]\ndollars_a_month = 1", "agents"),
        (PLANS.replace("pro", "MAX"), "a name of its own"),
    ],
)
def test_a_bad_setting_is_named(folder, toml, message):
    folder.configure(toml)
    with pytest.raises(CloseoutError, match=message):
        load_settings(folder.root)


@pytest.mark.parametrize(
    ("billed", "expected"),
    [
        ([10] * 5, []),
        ([8, 8], [("runsOnPlan", 4), ("missingAccount", 1)]),
        ([3, 9, 5, 7, 6], [("runsOnPlan", 20), ("missingAccount", 4)]),
        ([8, 8, 8, 8, 12], [("steadyRatio", 0.8), ("runsOnPlan", 5), ("silentSenders", 1)]),
    ],
)
def test_an_explanation_fits_the_direction_and_the_steadiness(team, billed, expected):
    counted = dict.fromkeys(("counted_usd", "discounted_usd"), 10) | {"plan_usd": 1}
    same = {"provider": "anthropic", "model": None, "included_usd": 0, "unpriced_tokens": 0}
    rows = [
        counted | same | {"billed_on": date(2026, 10, day), "billed_usd": dollars}
        for day, dollars in enumerate(billed, 1)
    ]
    days = [row | {"accounts": ["a"] if at else ["a", "b"]} for at, row in enumerate(rows)]
    found = answer(team, question=lambda *a: explain_differences(*a[:2], rows, days))
    assert [(e["kind"], e["value"]) for e in found] == expected


AMOUNTS = st.integers(0, 10**7).map(lambda n: n / 2000)
ROWS = st.fixed_dictionaries(
    dict.fromkeys(("provider", "billed_on", "model"), st.sampled_from("abc"))
    | dict.fromkeys(("discounted_usd", "counted_usd"), AMOUNTS)
    | {"billed_usd": AMOUNTS.map(lambda n: n - 5), "plan": st.booleans(), "has_bill": st.booleans()}
)


@given(st.lists(ROWS, min_size=1, max_size=12))
def test_every_level_adds_up_to_the_one_above(rows):
    def check(total, rows, keys):
        parts = _split_by(total, rows, keys[0]).values()
        for name, dollars in _figures(total).items():
            assert round(sum(_figures(sums)[name] for sums, _ in parts), 2) == dollars
        for sums, group in parts if keys[1:] else ():
            check(sums, group, keys[1:])

    billed = [row for row in rows if row["has_bill"] and not row["plan"]]
    compared = {
        a["provider"]: [b for b in billed if b["provider"] == a["provider"]] for a in billed
    }
    parts = _split_spend([row | {"cost_usd": row["counted_usd"]} for row in rows], compared, set())
    assert round(sum(parts.values()), 2) == _rounded_sums(rows)["counted_usd"]
    assert min(parts.values()) >= 0
    for name, own in compared.items():
        total = _rounded_sums(own) | {"counted_usd": parts["compared", name]}
        check(total, own, ("billed_on", "model"))
