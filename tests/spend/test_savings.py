import shutil

import pytest

from pipelines.answers.spending.questions import QUESTIONS
from pipelines.core.wording import dollars
from pipelines.report.comparing.comparison import read_comparison
from pipelines.report.scope import Selection
from pipelines.report.spending.savings import top_saving
from pipelines.sites.sending import send
from tests.support.folder import Folder
from tests.support.server import client_on
from tests.support.sites import assert_same, join, kept_running
from tests.web.document import document, figures_of, tiles_of

SETTINGS = """
[prices]
large = { input = 10, output = 50, cacheRead = 1, cacheWrite = 12.5 }
[plans.max]
dollars_a_month = 310
agents = ["claude-code"]
"""
HEALTHY = {"inputTokens": 10_000, "cacheReadTokens": 90_000, "model": "large"}


def runs(name, count, **fields):
    shared = {"outcome": "success", "finishedAt": "2026-10-09T10:00:00Z", "repository": "acme/api"}
    return [shared | {"id": f"{name}-{n}"} | fields for n in range(count)]


def prompt(session, minute, read, written, subagent=None):
    at = f"2026-10-09T09:{minute:02}:00Z"
    line, key = {"sessionId": session, "timestamp": at}, f"{session}-{minute}"
    if subagent:
        line |= {"isSidechain": True, "agentId": subagent}
    usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    answer = {"id": key, "model": "large", "stop_reason": "end_turn", "usage": usage}
    return [
        line | {"type": "user", "uuid": key, "message": {"content": "x"}},
        line | {"type": "assistant", "requestId": key, "message": answer},
    ]


def models(agent, count, cheap_failures):
    return [
        *runs(f"{agent}-large", count, agent=agent, model="large", dollars=0.2),
        *runs(f"{agent}-small", count - cheap_failures, agent=agent, model="small", dollars=0.05),
        *runs(
            f"{agent}-lost",
            cheap_failures,
            agent=agent,
            model="small",
            dollars=0.05,
            outcome="failed",
        ),
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("savings"))
    join(folder, tmp_path_factory.mktemp("clickhouse"), "one", SETTINGS)
    (folder.root / "people.csv").write_text("id,plan\nada,\nbob,\ncy,\nidle,max\n")
    missed = HEALTHY | {"inputTokens": 90_000, "cacheReadTokens": 10_000}
    folder.write(
        "own.jsonl",
        [
            *runs("ada", 30, agent="coder", requester="ada", **HEALTHY),
            *runs("bob", 10, agent="coder", requester="bob", **missed),
            *runs("calm", 20, agent="calm", requester="cy", **HEALTHY),
            *runs("slow", 2, agent="ci", outcome="timeout", errorType="Budget", dollars=2),
            *runs("stopped", 2, agent="ci", outcome="cancelled", dollars=3),
            *models("fixer", 80, 0),
            *models("triage", 80, 5),  # Cheaper, and not clearly worse, but not clearly as good.
        ],
    )
    folder.write("paused.jsonl", prompt("paused", 0, 0, 150_000))
    folder.write("helper.jsonl", prompt("paused", 19, 0, 150_000, subagent="a1"))
    folder.write("long.jsonl", prompt("long", 0, 0, 400_000))
    folder.refresh()
    folder.write("resumed.jsonl", prompt("paused", 20, 0, 160_000))
    folder.refresh()
    return folder


def answer(folder, engine="duckdb", **selection):
    (question,) = (question for question in QUESTIONS if question.name == "savings")
    return question.read(folder.settings, Selection(**selection), engine)


def test_each_planted_waste_is_found_and_nothing_else(folder):
    result = answer(folder)

    assert [(s["kind"], s["dollars"], s["runFilters"]) for s in result["savings"]] == [
        ("cheaperModel", 12, {"agent": "fixer", "model": "large"}),
        ("idleSeats", 10, {}),  # Only one day of the seven has loaded runs.
        ("lowCacheHitRate", 7.2, {"agent": "coder", "requester": "bob"}),
        ("failedRuns", 4, {"outcome": "timeout", "errorType": "Budget"}),
        ("longContext", 2.5, {"calls": "long"}),
        ("expiredCache", pytest.approx(1.725, abs=0.0051), {"calls": "expired"}),
    ]
    assert result["spent"]["dollars"] == folder.report()["usage"]["cost"]["dollars"]
    assert result["perCallShare"] == round(860_000 * 12.5e-6 / result["spent"]["dollars"], 4)


def test_a_cheaper_model_has_the_figures_of_compare(folder):
    (found,) = answer(folder, agent="fixer")["savings"]
    compared = read_comparison(
        folder.settings, Selection(agent="fixer", by="model"), "large", "small"
    )

    assert compared["dollarsPerSuccess"]["verdict"] == "better"
    assert found["figures"]["cheaperDollarsPerSuccess"] == pytest.approx(
        compared["dollarsPerSuccess"]["b"]
    )


def test_a_healthy_team_gets_no_advice(folder):
    result = answer(folder, agent="calm")

    assert (result["savings"], result["perCallShare"], top_saving(result, True)) == ([], 0, None)
    assert "load transcripts" in result["searches"][0]["advice"]


def test_a_range_without_spend_calls_no_seat_idle(folder):
    assert answer(folder, from_day="2026-09-01", to_day="2026-09-30")["savings"] == []


def test_the_summary_names_a_person_only_if_allowed(folder):
    result = answer(folder, agent="coder")

    assert "of one person is unusually low: up to $7.20" in top_saving(result, False)
    assert "<bob>" in top_saving(result, True, "<{}>".format)


def test_each_figure_equals_its_list(folder):
    client = client_on(folder)
    figures = figures_of(document(client.get("/spend/savings")))
    costs = [f for f in figures if f.href.startswith("/runs?") and f.text.startswith("$")]

    assert len(costs) == 8
    for figure in costs:
        assert tiles_of(document(client.get(figure.href)))["Cost"][0] == figure.text, figure
    assert dollars(160_000 * 12.5e-6) in [figure.text for figure in costs]


def test_clickhouse_gives_the_kinds_that_sites_send(folder):
    with kept_running(folder.settings.clickhouse.url.removeprefix("chdb://")):
        send(folder.settings)
        result = answer(folder, "clickhouse")

    assert_same(result["savings"], [answer(folder)["savings"][at] for at in (0, 2, 3)])
    assert result["searches"][0]["advice"].startswith("Sites do not send single calls")


def test_a_prompt_that_arrives_later_gives_the_rows_of_a_full_build(folder, tmp_path):
    assert folder.built_sql("from changed_runs")[0]["since_build_id"]
    copy = Folder(shutil.copytree(folder.root, tmp_path / "copy"))
    shutil.rmtree(copy.settings.folder.builds)
    copy.refresh()

    assert copy.rows("run_calls") == folder.rows("run_calls")
