"""Every agent is equal."""

import pytest

from pipelines.core.settings import Delivery
from pipelines.delivery.review_verdicts import add_review_verdicts
from pipelines.notify.announce import announce_alerts
from tests.support.cases import CASES, files_of
from tests.support.command import closeout
from tests.support.events import DAY, T0, close
from tests.support.folder import Folder
from tests.support.loopback import Reply, serving
from tests.support.server import client_on
from tests.web.markup import links_of, rows_of, text_of


def run(id, agent, **fields):
    return {"id": id, "agent": agent, "outcome": "success", "finishedAt": T0} | fields


@pytest.fixture(scope="module")
def claude_only(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("claude"))
    for name, content in files_of(CASES["claude_transcripts"]["prompts_and_their_endings"]).items():
        folder.write(name, content)
    folder.refresh()
    return folder


def test_without_switchboard_every_agent_is_the_default_and_is_stored(claude_only):
    assert claude_only.report()["filters"]["agent"] == "*"
    assert {row["agent"] for row in claude_only.rows("report_scope")} == {"*"}
    assert [row["runs"] for row in claude_only.rows("cost_overall")] == [4, 4, 4]


def test_pages_and_terminal_leave_out_what_its_runs_cannot_have(claude_only):
    client = client_on(claude_only)
    paths = ("/", "/metrics", "/metrics/health", "/runs", "/runs/claude-code%3Adone")
    texts = [text_of(client.get(path)) for path in paths]
    texts.append(closeout("report", "--dir", claude_only.root).out.replace("Runs by state", ""))

    for word in ("review", "verdict", "warm", "workspace", "setup", "surface", "requester"):
        assert [text for text in texts if word in text.lower()] == [], word
    assert "Cost of a run" in texts[1]


def test_tokens_without_a_run_are_named_beside_the_spend(folder):
    for name, content in files_of(CASES["claude_transcripts"]["forks_and_subagents"]).items():
        folder.write(name, content)
    folder.refresh()

    assert "Spend with no run: 15 tokens" in text_of(client_on(folder).get("/metrics"))


def test_an_empty_range_offers_the_latest_that_is_not(claude_only):
    client, empty = client_on(claude_only), {"from": "2026-12-01", "to": "2026-12-03"}

    assert client.get("/metrics.json", params=empty).json()["latestRange"] == {
        "from": "2026-10-07",
        "to": "2026-10-09",
    }
    assert "/metrics?from=2026-10-07&to=2026-10-09" in links_of(
        client.get("/metrics", params=empty).text
    )
    printed = closeout("report", "--to", "2026-12-03", "--dir", claude_only.root).out
    assert "--from 2026-10-03 --to 2026-10-09" in printed


def test_all_agents_and_their_breakdown(folder):
    approve = {"verdict": {"verdict": "approve"}}
    folder.configure('[runs]\nreview_agents = ["review", "Security"]')
    folder.write(
        "a.jsonl",
        [
            close(**approve),
            close("s", agent="security", **approve),
            close("c", agent="coding", **approve),
        ],
    )
    folder.write(
        "b.jsonl",
        [
            run(1, "fixer", durationMs=5000, dollars=1, surface="Teams", verdict="commented"),
            run(2, "fixer", outcome="failed", dollars=2, errorType="TestsFailed"),
            run(3, "fixer"),
        ],
    )
    folder.refresh()
    everyone, client = folder.report(agent="all"), client_on(folder)

    assert folder.report()["filters"]["agent"] == "*"
    assert "leaves out 3 other agents" in text_of(client.get("/metrics?agent=review"))
    assert everyone == folder.report(agent="*")
    assert everyone["breakdown"][0] == {
        "value": "fixer",
        "runs": 3,
        "cacheHitRate": None,
        "runSuccessRate": {"good": 2, "total": 3, "ratio": 2 / 3},
        "p50Ms": 5000,
        "p95Ms": 5000,
        "dollars": 3,
        "unpricedTokens": 0,
        "dollarsPerSuccess": 3,
        "durationRuns": 1,
        "runsWithoutCost": 1,
        "whollyPricedRuns": 2,
    }
    usage = everyone["usage"]
    assert (usage["runs"], usage["duration"]["runs"], usage["histogram"][0]["runs"]) == (6, 4, 1)
    assert usage["verdicts"] == {"approved": 2, "changes_requested": 0, "commented": 1}
    assert folder.report(agent="security")["usage"]["verdicts"]["approved"] == 1
    for narrowing in ("surface=teams", "errorType=TestsFailed", "minute=0"):
        assert len(rows_of(client.get(f"/runs.csv?agent=all&{narrowing}"))) == 1
    assert rows_of(client.get("/runs.csv?agent=all&minute=30")) == []
    assert "/metrics?agent=fixer&from=2026-10-04&to=2026-10-10" in links_of(
        client.get("/metrics?agent=all").text
    )

    folder.configure('[report]\ndefault_agent = "Fixer"')
    assert folder.report()["usage"]["runs"] == 3


def test_an_agent_that_is_named_all_is_itself(folder):
    folder.write("a.jsonl", [run(1, "all"), run(2, "other")])
    folder.refresh()
    assert [folder.report(agent=agent)["usage"]["runs"] for agent in ("all", "*")] == [1, 2]


def test_each_agent_is_watched_and_announced_by_itself(folder):
    def day(agent, ago, runs, failures):
        return [
            run(
                f"{agent}{ago}-{n}",
                agent,
                finishedAt=T0 - ago * DAY,
                outcome="error" if n < failures else "ok",
            )
            for n in range(runs)
        ]

    # Among the busy agent's runs, the fall of the others would not show.
    for agent, runs, failures in (("busy", 600, 0), ("small", 30, 15), ("<!here>", 30, 20)):
        folder.write(
            f"{len(agent)}.jsonl",
            [r for ago in range(8) for r in day(agent, ago, runs, failures * (ago == 0))],
        )
    folder.refresh()
    texts = []
    with serving(lambda request: texts.append(request.json["text"]) or Reply()) as url:
        folder.configure(f'[alerts]\nwebhook_url = "{url}"')
        announce_alerts(folder.settings)
        announce_alerts(folder.settings)

    alerts = [(alert["agent"], alert["metric"]) for alert in folder.report()["alerts"]]
    assert alerts == [("<!here>", "runSuccessRate"), ("small", "runSuccessRate")]
    assert folder.report(agent="busy")["alerts"] == []
    assert [("`&lt;!here&gt;`" in text, "`small`" in text) for text in texts] == [
        (True, False),
        (False, True),
    ]


def test_another_producers_verdict_is_delivered_only_by_choice(folder):
    review = {
        "repository": "acme/api",
        "verdict": "approved",
        "head": "a" * 40,
        "finishedAt": T0 + DAY,
    }
    folder.write("a.jsonl", [run(1, "x", **review), run(2, "x", outcome="error", **review)])
    folder.refresh()
    for producer, added in (("switchboard", 0), ("custom", 1)):
        delivery = Delivery(1, installations={"acme": 2}, producers=(producer,))
        assert add_review_verdicts(folder.settings.folder, delivery, "Review") == added
