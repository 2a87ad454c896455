"""One sender cannot change what another sent, and a CI attempt counts only without an output."""

import pytest
from msgspec.structs import replace

from pipelines.ingest.discovery import discover
from pipelines.producers.bundles import as_lines, make_bundles
from pipelines.producers.facts import Call, Close, Fact, PullRequest, Usage
from pipelines.producers.reading import read_work
from pipelines.producers.recognition import split_into_work
from tests.support.events import HOUR, MINUTE, T0
from tests.support.folder import Folder
from tests.support.memory import Memory
from tests.support.prompts import Prompt

SHARED = ("managed", "ci")


def close(run_id, outcome="success", seen_at=T0, **fields):
    return Close(run_id.partition(":")[0], run_id, True, 0, outcome, seen_at=seen_at, **fields)


def sent(sender, facts, values=None, at=T0):
    """Return the lines that the receiver stores for a push."""
    key, bundles = sender and sender[::-1], make_bundles(map(replace, facts), values)
    return as_lines(
        [b.sent_by(key, sender, is_shared=sender in SHARED).received(at) for b in bundles]
    )


def pushes(facts_in):
    """Yield each push as its sender, its facts and its `--set` values."""
    for name in ("copied", "logged", "traced", "covered", "values"):
        yield "kim", facts_in(Prompt(name).transcript()), {"team": "kim"}
    yield "bob", facts_in(Prompt("copied", size=999).transcript(is_cancelled=True)), {"team": "bob"}
    extra = Call("claude-code:extra", Usage("big", 999), None, "claude-code:logged-uuid")
    yield "bob", [extra], {}
    yield "managed", facts_in(Prompt("logged").logs()), {}
    yield "managed", facts_in(Prompt("traced").logs() + Prompt("traced").trace()), {}
    yield "ci", facts_in(Prompt("covered").stream()), {"team": "ci"}
    both = ("claude-code:copied-uuid", "claude-code:values-uuid")
    swallow = close("claude-code:bobs", "error", conversation="bobs", included_call_ids=both)
    yield "bob", [swallow], {}
    yield "ci", facts_in(Prompt("values").transcript()), {"team": None, "plan": "ci"}

    yield "kim", facts_in(Prompt("own").transcript() + Prompt("own").logs()), {}
    yield "managed", facts_in(Prompt("late").logs()), {}
    yield "ci", facts_in(Prompt("late").transcript()), {}
    yield "kim", facts_in(Prompt("spans").trace()), {}
    yield "bob", facts_in(Prompt("spans", size=999).trace()), {}
    yield "managed", facts_in(Prompt("spans").logs()), {}
    yield "kim", facts_in(Prompt("late").transcript(is_cancelled=True)), {}

    yield "kim", facts_in(Prompt("kims", session="totals").result()), {}
    total = (Usage("big", 1),)
    yield (
        "bob",
        [close("claude-code:t", conversation="claude-code:totals", running_total=total)],
        {},
    )

    for name in ("rival-prompt", "rival-result", "relayed"):
        prompt = Prompt(name)
        own = prompt.logs() if name == "relayed" else prompt.transcript()
        yield "kim", facts_in(own) + facts_in(prompt.result()), {}
    yield "bob", facts_in(Prompt("a", session="rival-prompt").transcript()), {}
    yield "bob", facts_in(Prompt("b", session="rival-result").result()), {}
    yield "ci", facts_in(Prompt("relayed").transcript()), {}

    yield "managed", facts_in(Prompt("typed", session="resumed").logs()), {}
    for sender, minutes, tokens in (("bob", 1, 1), ("kim", 2, 357)):
        total = {"conversation": "claude-code:resumed", "running_total": (Usage("big", tokens),)}
        yield (
            sender,
            [close(f"claude-code:{sender}-on", "error", T0 + minutes * MINUTE, **total)],
            {},
        )

    yield "ci", facts_in(Prompt("cis").transcript()), {}
    yield "managed", facts_in(Prompt("cis", size=999).transcript(is_cancelled=True)), {}
    yield "ci", facts_in(Prompt("cis-trace").trace()), {}
    yield "managed", facts_in(Prompt("cis-trace", at=-1, size=999).trace()), {}

    for sender in ("kim", "bob", "ann"):
        yield (
            sender,
            [close("custom:1"), close("evals:1", conversation="custom:evals/s")],
            {"team": sender},
        )
    yield "ci", [close("custom:1", seen_at=T0 - HOUR), close("custom:2", "error")], {"team": "ci"}
    yield "kim", [close("custom:2")], {"team": "kim"}
    yield "ci", [close("github:7")], {"team": "ci"}
    yield "managed", [close("github:7")], {"team": "managed"}

    yield "kim", [PullRequest("a/b", 1, T0), PullRequest("a/b", 2, T0)], {}
    yield "bob", [PullRequest("a/b", 1, T0 + 1, closed_at=T0)], {}
    yield None, [PullRequest("a/b", 2, T0 + 1, merged_at=T0)], {}

    yield None, [close("github:5"), close("github:5#2", "cancellation")], {}
    for name in ("job1", "job2"):
        stream = facts_in(Prompt(name).stream())
        yield (
            "ci",
            [replace(f, ci_attempt="github:5") if type(f) is Close else f for f in stream],
            {},
        )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    scratch, folder = Memory(tmp_path_factory.mktemp("x")), Folder(tmp_path_factory.mktemp("data"))

    def facts_in(content):
        scratch.write("file.jsonl", content)
        works = split_into_work(discover(scratch.settings.folder).files[0])
        return [fact for work in works for _, fact, _ in read_work(work) if isinstance(fact, Fact)]

    everything = list(pushes(facts_in))
    for number, (sender, facts, values) in enumerate(everything):
        folder.write(f"{number:03}.jsonl", sent(sender, facts, values, T0 + number))
        if number == len(everything) - 3:
            folder.refresh()
    folder.refresh()
    return folder


def runs(folder, condition):
    return folder.rows(f"""(
        select run_id, outcome, requester, input_tokens, cost_usd, value as team
        from runs left join (from run_labels where name = 'team') using (run_id)
        where {condition}
    )""")


@pytest.mark.parametrize(
    ("session", "outcome", "input_tokens", "cost", "team"),
    [
        ("copied", "success", 300, None, "kim"),
        ("logged", "success", 307, 0.25, "kim"),
        ("traced", "success", 307, 0.25, "kim"),
        ("covered", "success", 300, None, "kim"),
        ("values", "success", 300, None, "kim"),
        ("own", "success", 307, 0.75, "logged"),
        ("late", "cancellation", 307, 0.25, None),
        ("spans", "success", 307, 0.25, None),
    ],
)
def test_others_only_add_missing_calls(folder, session, outcome, input_tokens, cost, team):
    (run,) = runs(folder, f"conversation_id = 'claude-code:{session}'")

    assert run.pop("run_id") == f"claude-code:{session}-uuid" or session == "spans"
    assert [*run.values()] == [outcome, "kim", input_tokens, cost, team]
    assert folder.rows("run_labels where name = 'plan'") == []


def test_a_call_that_names_anothers_run_is_its_senders_spend(folder):
    (spend,) = folder.rows("unattributed_usage")

    assert (spend["requester"], spend["input_tokens"]) == ("bob", 999)


def test_anothers_running_total_is_not_subtracted(folder):
    assert [run["input_tokens"] for run in runs(folder, "run_id like '%kims-result'")] == [307]


@pytest.mark.parametrize("session", ["rival-prompt", "rival-result", "relayed"])
def test_a_result_pairs_with_its_owners_prompt_first(folder, session):
    (run,) = runs(folder, f"conversation_id = 'claude-code:{session}' and requester = 'kim'")

    assert (run["run_id"], run["input_tokens"]) == (f"claude-code:{session}-result", 307)


def test_a_prompt_from_shared_telemetry_is_not_charged_again_in_a_total(folder):
    resumed = runs(folder, "conversation_id = 'claude-code:resumed'")

    assert [run["input_tokens"] for run in resumed] == [1, 50, 307]


@pytest.mark.parametrize("session", ["cis-trace"])
def test_a_shared_token_cannot_change_another_shared_tokens_run(folder, session):
    (run,) = runs(folder, f"conversation_id = 'claude-code:{session}'")

    assert (run["outcome"], run["input_tokens"]) == ("success", 300)


def test_senders_number_their_own_runs(folder):
    for run_id, teams in (("custom:1", "kim ann bob ci"), ("evals:1", "kim ann bob")):
        first, *others = (run["team"] for run in runs(folder, f"run_id like '{run_id}%'"))
        assert [first, *sorted(others)] == teams.split()
    (run,) = runs(folder, "run_id like 'custom:2%'")
    assert (run["outcome"], run["team"]) == ("success", "kim")


def test_retention_changes_no_figure_and_no_owner(tmp_path):
    folder, old = Folder(tmp_path), T0 - 10 * 24 * HOUR

    def result(name, at, total):
        totals = (Usage("big", total),)
        return close(f"claude-code:{name}", seen_at=at, conversation="s", running_total=totals)

    long_run = close("claude-code:long", conversation="t")
    early_call = Call("claude-code:c", Usage("big", 7), None, long_run.run_id, "t", old)
    kims = [result("first", old, 100), result("resumed", T0, 150), long_run, early_call]
    bobs = [result("first", old, 999), close("custom:1", seen_at=old + 1)]
    folder.write("1.jsonl", sent("kim", [*kims, close("custom:1", seen_at=old)], {"team": "a"}))
    folder.write("2.jsonl", sent("bob", bobs, {"team": "b"}, T0 + 1))
    folder.configure("[retention]\nrequester_days = 5")
    folder.refresh()

    assert [(r["requester"], r["input_tokens"], r["team"]) for r in runs(folder, "true")] == [
        ("forgotten", 100, "a"),
        ("kim", 7, "a"),
        ("kim", 50, "a"),
        ("forgotten", None, "a"),
        ("forgotten", None, "b"),
    ]


def test_the_first_shared_token_keeps_its_values(folder):
    assert [run["team"] for run in runs(folder, "run_id like 'github:7%'")] == ["ci"]


def test_only_its_sender_and_the_server_update_a_pull_request(folder):
    assert [row["state"] for row in folder.rows("pull_requests")] == ["open", "merged"]


def test_an_attempt_counts_only_without_an_output(folder):
    assert folder.built_sql("from changed_runs")[0]["since_build_id"]
    assert [run["run_id"] for run in runs(folder, "regexp_matches(run_id, 'github:5|job')")] == [
        *("claude-code:job1-result", "claude-code:job2-result", "github:5#2")
    ]
