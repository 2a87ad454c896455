import json
import re
import shlex
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.client.laptop import write
from tests.support.command import closeout
from tests.support.server import serving

GUIDE = (Path(__file__).parents[2] / "docs/guides/ci.md").read_text()
STEPS = yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.S)[1])["jobs"]["review"]["steps"]
REVIEW = {"verdict": "changes_requested", "findings": {"blocking": 1, "nit": 2}}
RESULT = {"type": "result", "subtype": "success", "session_id": "s", "uuid": "r", "num_turns": 1}


@pytest.fixture(autouse=True)
def _in_a_job(home, monkeypatch):
    event = {"pull_request": {"number": 12, "head": {"sha": "9f2c1e7", "ref": "fix"}}}
    variables = {
        **{"ACTIONS": "true", "RUN_ID": "4711", "RUN_ATTEMPT": "2", "WORKFLOW": "Review"},
        **{"REPOSITORY": "acme/api", "HEAD_REF": "fix", "REF": "refs/pull/12/merge"},
        "EVENT_PATH": write(home / "event.json", json.dumps(event)),
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"GITHUB_{name}", str(value))


def run_the_guides_step(url, **variables):
    assert variables.keys() <= STEPS[-1]["env"].keys()
    command = STEPS[-1]["run"].replace("\\\n", "").rpartition("closeout push")[2]
    values = {f"${name}": value for name, value in (variables | {"CLOSEOUT_URL": url}).items()}
    result = closeout("push", *(values.get(word, word) for word in shlex.split(command)))
    assert result.code == 0, result.err


def test_the_guides_workflow_counts_a_review_once_and_a_cancelled_job(home, folder, monkeypatch):
    arguments = shlex.split(STEPS[1]["with"]["claude_args"])
    jsonschema.validate(REVIEW, json.loads(arguments[arguments.index("--json-schema") + 1]))
    output = write(home / "output.json", json.dumps([RESULT | {"total_cost_usd": 0.5}]))
    with serving(folder, ingest_token="a-secret-token") as url:
        run_the_guides_step(url, OUTPUT=output, REVIEW=json.dumps(REVIEW), STATUS="success")
        run_the_guides_step(url, OUTPUT="", REVIEW="", STATUS="success")  # Another job's step.
        monkeypatch.setenv("GITHUB_RUN_ATTEMPT", "3")
        run_the_guides_step(url, OUTPUT="", REVIEW="", STATUS="cancelled")
    folder.refresh()

    columns = ("run_id", "agent", "outcome", "repository", "pull_request_number", "cost_usd")
    assert sorted(tuple(map(run.get, columns)) for run in folder.rows("runs")) == [
        ("claude-code:r", "review", "success", "acme/api", 12, 0.5),
        ("github:4711#3", "review", "cancellation", "acme/api", 12, None),
    ]
    columns = ("verdict", "findings", "blocking_findings", "pull_request")
    reviews = [tuple(map(review.get, columns)) for review in folder.rows("reviews")]
    assert reviews == [("changes_requested", 3, 1, 12)]


def test_an_output_names_its_attempt_branch_and_commit(home, server):
    write(home / "output.json", json.dumps(RESULT))
    closeout("push", server.url, "output.json", "--review", "approve", "--set", "pullRequest=5")
    (close,) = server.take_closes()
    assert (close["ci_attempt"], close["branch"]) == ("github:4711#2", "fix")
    assert close["review"][:2] == ["approved", "9f2c1e7"]
    assert "pull_request" not in close  # It would win over --set.


@pytest.mark.parametrize("path", ["missing.json", "empty.json"])
def test_without_an_output_the_attempt_is_the_run(home, server, path):
    write(home / "empty.json")
    assert closeout("push", server.url, path, "--job-status", "failure").code == 0
    (close,) = server.take_closes()
    assert (close["run_id"], close["outcome"]) == ("github:4711#2", "failure")


def test_an_output_that_the_job_cut_off_gets_the_jobs_outcome(home, server):
    init = {"type": "system", "subtype": "init", "session_id": "s", "uuid": "i"}
    write(home / "output.jsonl", f"{json.dumps(init)}\n")
    closeout("push", server.url, "output.jsonl", "--job-status", "cancelled")
    assert [close["outcome"] for close in server.take_closes()] == ["cancellation"]


def test_a_bad_review_fails_the_step_but_its_run_is_sent(home, server):
    write(home / "output.json", json.dumps(RESULT))
    closeout("push", server.url, "output.json", "--review", "{oops").assert_refused("1 problem")
    assert len(server.take_closes()) == 1


def test_an_empty_path_does_not_mean_the_current_folder(server):
    closeout("push", server.url, "").assert_refused("PATH is empty")
