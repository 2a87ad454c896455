import pytest

from pipelines.report.cost import cost, dollars_by_basis, spend_by_model
from tests.support.events import close
from tests.support.folder import Folder
from tests.support.sections import section
from tests.support.server import client_on
from tests.web.markup import text_of

MILLION = 1_000_000
PRICES = """
[prices]
"mine-*" = { input = 1, cacheWrite = 2, cacheWrite1h = 4 }
"mine-large*" = { input = 7 }
dated = [{ from = 2026-10-05, input = 20 }, { from = 2026-10-01, input = 10 }]
"gpt-4.1" = [{ from = 2026-10-05, input = 100 }]
"""


def run(id, day="2026-10-09", **fields):
    return {
        "id": id,
        "outcome": "success",
        "finishedAt": f"{day}T10:00:00Z",
        "agent": "own",
    } | fields


def answered(id, model, *usages):
    shared = {"sessionId": id, "timestamp": "2026-10-09T10:00:00Z"}
    yield shared | {"type": "user", "uuid": id, "message": {"content": "x"}}
    for number, usage in enumerate(usages):
        message = {"id": f"{id}{number}", "model": model, "stop_reason": "end_turn", "usage": usage}
        yield shared | {"type": "assistant", "message": message}


HOUR_LONG = {
    "cache_creation_input_tokens": 100_000,
    "cache_creation": {"ephemeral_1h_input_tokens": 40_000},
}
# The dollars and their basis. The list's rates are those that genai-prices has for these models.
EXPECTED = {
    "custom:stated": (0.5, "stated"),
    "custom:wildcard": (1, "setting"),
    "custom:closer": (7, "setting"),
    "custom:before": (None, "unpriced"),
    "custom:first": (10, "setting"),
    "custom:second": (20, "setting"),
    "custom:listed-until-then": (2, "list"),
    "custom:bare-total": (3, "list"),
    "custom:gateway": (3, "list"),
    "claude-code:small-calls": (2 * 0.15 * 3, "list"),
    "claude-code:large-call": (0.3 * 6, "list"),
    "claude-code:hour-listed": (0.06 * 3.75 + 0.04 * 6, "list"),
    "claude-code:hour-set": (0.06 * 2 + 0.04 * 4, "setting"),
    "never-listed": (None, "unpriced"),
    "set-for-switchboard": (1, "setting"),
}


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    folder, sonnet = Folder(tmp_path_factory.mktemp("priced")), "claude-sonnet-4-5"
    folder.configure(PRICES)
    models = {
        "wildcard": "mine-1",
        "closer": "mine-large",
        "bare-total": sonnet,
        "gateway": f"anthropic/{sonnet}",
    }
    days = {"before": "2026-09-30", "first": "2026-10-04", "second": "2026-10-05"}
    folder.write(
        "own.jsonl",
        [
            run("stated", model="mine-1", inputTokens=MILLION, dollars=0.5),
            run("listed-until-then", "2026-10-04", model="gpt-4.1", inputTokens=MILLION),
            *(run(id, model=model, inputTokens=MILLION) for id, model in models.items()),
            *(run(id, day, model="dated", inputTokens=MILLION) for id, day in days.items()),
        ],
    )
    folder.write(
        "transcript.jsonl",
        [
            *answered("small-calls", sonnet, *[{"input_tokens": 150_000}] * 2),
            *answered("large-call", sonnet, {"input_tokens": 300_000}),
            *answered("hour-listed", sonnet, HOUR_LONG),
            *answered("hour-set", "mine-1", HOUR_LONG),
        ],
    )
    used = {"inputTokens": MILLION, "costUSD": 9}
    folder.write(
        "switchboard.jsonl",
        [
            close("never-listed", usage={"byModel": {sonnet: used}}),
            close("set-for-switchboard", usage={"byModel": {"mine-2": used}}),
        ],
    )
    folder.refresh()
    return folder


def test_stated_dollars_then_the_setting_then_the_list(priced):
    actual = {
        row["run_id"]: (row["cost_usd"], row["cost_basis"]) for row in priced.rows("run_usage")
    }
    assert actual == {
        id: (usd and pytest.approx(usd), basis) for id, (usd, basis) in EXPECTED.items()
    }


def test_a_key_that_looks_like_a_cost_is_named(priced):
    (warning,) = priced.warnings["all_words_known"]
    assert '"usage.byModel.*.costUSD" × 2' in warning["finding"]  # noqa: RUF001


def test_the_report_says_where_the_dollars_come_from(priced):
    bases = section(priced, dollars_by_basis, agent="own")
    assert bases == {"stated": 0.5, "setting": 38, "list": 8}
    page = text_of(client_on(priced).get("/metrics?agent=own"))
    assert "$8.00 from the bundled price list. Your bill may differ" in page


def test_the_cache_hit_rate_leaves_out_runs_that_record_no_cache_count(folder):
    cached = {"inputTokens": 10, "cacheReadTokens": 60, "cacheWriteTokens": 30, "outputTokens": 9}
    runs = [
        run("cached", model="a", requester="ada", **cached),
        run("missed", model="b", requester="ada", inputTokens=100, cacheReadTokens=0),
        run("silent", model="b", requester="bob", inputTokens=MILLION),
    ]
    folder.write("own.jsonl", runs)
    folder.refresh()

    def rates(by):
        return {row["value"]: row["cacheHitRate"] for row in folder.report(by=by)["breakdown"]}

    assert rates("agent") == {"own": 0.3}
    assert rates("requester") == {"ada": 0.3, "bob": None}
    assert rates("model") == {"a": 0.6, "b": 0}
    assert "30.0% cache hit rate" in text_of(client_on(folder).get("/metrics"))


def test_the_list_can_be_turned_off(folder):
    folder.write("own.jsonl", [run("a", model="gpt-4.1", inputTokens=MILLION)])
    folder.refresh()
    folder.configure("[cost]\nprice_list = false")
    folder.refresh()
    assert [(r["cost_usd"], r["unpriced_tokens"]) for r in folder.rows("runs")] == [(None, MILLION)]


def test_each_model_has_its_own_spend_and_averages_leave_out_the_unpriced(folder):
    approve = {"verdict": {"verdict": "approve"}}
    both = {"main": {"usd": 1, "inputTokens": 5}, "helper": {"usd": 3}}
    folder.write(
        "events.jsonl",
        [
            close("both", model="main", usage={"byModel": both}, **approve),
            close("unpriced", usage={"byModel": {"main": {"inputTokens": 7}}}, **approve),
            run("other", dollars=100),
            run("free", agent="local", dollars=0),
        ],
    )
    folder.refresh()

    models = section(folder, spend_by_model, folder.settings, agent="review")
    spend = [(m["model"], m["runs"], m["inputTokens"], m["dollars"]) for m in models]
    assert spend == [("helper", 1, None, 3), ("main", 2, 12, 1)]
    for agent in ("review", "all"):
        spent = section(folder, cost, agent=agent)
        assert (spent["dollarsPerReview"], spent["unpricedReviews"]) == (4, 1)
    assert "leaves out 1 review with no cost" in text_of(client_on(folder).get("/metrics"))
    assert section(folder, cost, agent="local")["dollars"] == 0
    assert "Cost $0.00" in text_of(client_on(folder).get("/metrics?agent=local"))
