"""`--set`, `[[inputs]]`, `inspect` and `schema`, through the command."""

import json

import jsonschema
import pytest

from tests.support.cases import CASES, files_of
from tests.support.command import closeout
from tests.support.folder import AS_OF

SHEET = "Run ID,Result,Ended,Agent\n1,Green,2026-10-09 10:00,fixer\n2,failed,2026-10-09 11:00,\n"
RUN = {"id": "a", "outcome": "success", "finishedAt": "2026-10-09T10:00:00Z"}


def refresh(folder, *options):
    return closeout("refresh", "--dir", folder.root, "--as-of", AS_OF, *options)


def test_what_is_set_fills_gaps_and_is_corrected_later(folder, tmp_path):
    path = tmp_path / "elsewhere" / "runs.jsonl"
    path.parent.mkdir()
    path.write_text(json.dumps(RUN | {"model": "stated", "labels": {"tier": "own"}}))
    overrides = ["--set", "model=x", "--set", "Pull_Request=7", "--set", "tier=given"]
    first = refresh(folder, path.parent, *overrides, "--set", "agent=Fixr", "--set", "taem=pay")
    path.unlink()
    corrections = ["--set", "agent=fixer", "--set", "team=pay", "--unset", "taem"]
    second = refresh(folder, path.parent, *corrections)
    folder.refresh(paths=[path.parent])

    assert "Set agent=fixr for 1 file." in first.out
    assert "Set agent=fixer for 1 file (was fixr)." in second.out
    (run,) = folder.rows("runs")
    assert (run["agent"], run["model"], run["pull_request_number"]) == ("fixer", "stated", 7)
    assert [(row["name"], row["value"]) for row in folder.rows("run_labels")] == [
        ("team", "pay"),
        ("tier", "own"),
    ]


def test_a_file_name_that_is_used_again_leaves_earlier_runs_their_values(folder, tmp_path):
    path, outs = tmp_path / "review.json", ""
    for number in (1, 2):
        path.write_text(json.dumps(RUN | {"id": number}))
        outs += refresh(folder, path, "--set", f"pullRequest={number}").out

    assert [run["pull_request_number"] for run in folder.rows("runs")] == [1, 2]
    assert "(was" not in outs


def test_a_shared_id_and_figures_that_are_not_read_are_warned_of(folder):
    columns = b"producer,id,outcome,finishedAt,agent,"
    folder.write("one.csv", columns + b"Prompt Tokens\nours,1,ok,1791540000,a,5\n")
    folder.write("two.csv", columns + b"total_tokens\nours,1,ok,1791550000,b,5\n")

    result = refresh(folder, folder.write("void.csv", b""))

    assert "ids_are_not_shared on resolved_runs: 1 bad row: run_id=ours:1" in result.err
    assert [row["word"] for row in folder.rows("unknown_words")] == ["Prompt Tokens"]
    assert "void.csv:1: the file is empty" in result.out


def test_a_row_that_was_cut_in_its_last_cell_is_replaced_by_the_whole_one(folder):
    ids = b"outcome,finishedAt,id\nok,2026-10-09,41\nok,2026-10-09,4711\n"
    times = b"id,outcome,finishedAt\nt,ok,2026-10-09 09:45\n"
    folder.write("typed.csv", b"outcome,finishedAt,id\nok,2026-10-08,51\nok,2026-10-08,5")
    for cut_id, cut_time in ((-3, -7), (None, None)):
        folder.write("ids.csv", ids[:cut_id])
        folder.write("times.csv", times[:cut_time])
        folder.refresh()

    hours = {run["run_id"][7:]: run["finished_at"].hour for run in folder.rows("runs")}
    assert hours == {"41": 0, "4711": 0, "5": 0, "51": 0, "t": 9}


def test_a_missing_input_fails_the_status(folder):
    folder.write("run.json", json.dumps(RUN).encode())
    folder.refresh()
    folder.settings.folder.settings_file.write_text('[[inputs]]\npath = "gone"')

    problems = json.loads(closeout("status", "--json", "--dir", folder.root).out)["problems"]
    assert f"The input {folder.root / 'gone'} does not exist." in problems


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--set", "team=pay"], "needs the PATH"),
        ([".", "--set", "team"], "has no value"),
        ([".", "--set", "pullRequest=x"], "not a pull request number"),
        ([".", "--set", f"team={'x' * 101}"], "over 100 characters"),
    ],
)
def test_a_wrong_set_is_refused(folder, options, words):
    refresh(folder, *options).assert_refused(words)


def test_an_input_is_read_in_place_as_its_settings_say_and_again_when_they_change(folder):
    folder.write("../exports/sheet.csv", SHEET.encode())
    settings = """
        [[inputs]]
        path = "exports"
        set = { agent = "default", team = "pay" }
        columns = { id = "Run ID", outcome = "result", finishedAt = "Ended" }
        outcomes = { green = "success" }
        time_zone = "%s"
    """
    for zone in ("America/New_York", "Asia/Tokyo", "America/New_York"):
        folder.configure(settings % zone)
        folder.load()
    folder.refresh()

    runs = [(r["agent"], r["outcome"], r["finished_at"].hour) for r in folder.rows("runs")]
    assert runs == [("fixer", "success", 14), ("default", "failure", 15)]
    assert len(folder.rows("run_labels")) == 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('time_zone = "Mars/Olympus"', "Mars/Olympus"),
        ('outcomes = { Green = "fine" }', "`fine`"),
        ('columns = { identity = "ID" }', "`identity`"),
    ],
)
def test_a_wrong_input_is_named(folder, line, words):
    folder.configure(f'[[inputs]]\npath = "inbox"\n{line}')
    closeout("inspect", folder.inbox, "--dir", folder.root).assert_refused(words)


def test_a_named_table_may_call_its_outcome_status_and_missing_columns_are_named(folder):
    status = folder.write("status.csv", b"id,Status,finishedAt\n1,ok,1791540000\n")
    sheet = folder.write("sheet.csv", SHEET.encode())
    assert folder.load() == []

    result = refresh(folder, status, sheet)

    assert (
        "missing: id, outcome, finishedAt. The file has Run ID, Result, Ended, Agent" in result.out
    )
    result.assert_refused("sheet.csv holds no usable event")
    assert [run["run_id"] for run in folder.rows("runs")] == ["custom:1"]


def test_an_export_never_loads_as_new_runs(folder, tmp_path):
    folder.write("runs.jsonl", [RUN])
    folder.refresh()
    exports = [tmp_path / f"runs.{ending}" for ending in ("csv", "jsonl", "parquet")]
    for path in exports:
        assert closeout("export", "runs", "-o", path, "--dir", folder.root).code == 0
    folder.configure(f'[[inputs]]\npath = "{exports[0]}"\ncolumns = {{ id = "run_id" }}')

    assert [read.accepted for read in folder.refresh(paths=exports)] == [0, 0, 0]
    assert len(folder.rows("runs")) == 1


def test_unloading_takes_out_a_files_runs_unless_a_copy_has_them(folder):
    folder.write("wrong.jsonl", [RUN, RUN | {"id": "b"}])
    folder.write("z-copy.jsonl", [RUN])
    folder.refresh()

    result = closeout("unload", folder.inbox / "wrong.jsonl", "--dir", folder.root)

    assert "Took out 1 event" in result.out
    assert [run["run_id"] for run in folder.rows("runs")] == ["custom:a"]
    story = closeout("explain", "custom:a", "--json", "--dir", folder.root).json
    assert [(event["file"], event["counted"]) for event in story["events"]] == [
        ("inbox/z-copy.jsonl", True)
    ]


def test_inspect_names_each_format_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in files_of(CASES["codex"]["a_rollout_its_fork_and_its_exec_output"]).items():
        (tmp_path / name[2:]).write_bytes(content)
    before = sorted(tmp_path.rglob("*"))

    result = closeout("inspect", ".", "--json", "--set", "agent=mine").json

    formats = [(file["format"], file["runs"]) for file in result["files"]]
    assert formats == [("Codex exec output", 0), ("Codex rollout", 2), ("Codex rollout", 1)]
    assert [(a["agent"], a["runs"], a["tokens"]) for a in result["agents"]] == [("mine", 2, 306)]
    assert "Codex rollout" in closeout("inspect", "fork.jsonl").out
    assert sorted(tmp_path.rglob("*")) == before


def test_the_schema_takes_what_loads_and_refuses_what_does_not():
    schema = closeout("schema").json
    jsonschema.Draft202012Validator.check_schema(schema)
    is_valid = jsonschema.Draft202012Validator(schema).is_valid

    assert is_valid(RUN | {"usage": [{"inputTokens": 1}], "review": {"verdict": "approved"}})
    assert is_valid({"id": 1, "outcome": "running"})
    for wrong in (
        {"id": 1, "outcome": "success"},
        RUN | {"producer": "otel"},
        RUN | {"attempt": 0},
    ):
        assert not is_valid(wrong)


def test_version():
    assert closeout("--version").out.startswith("closeout 0.")


def test_a_row_that_is_edited_in_place_stays_one_run_and_the_next_export_adds_one(folder):
    def agents_after(agent, finish):
        sheet = f"id,outcome,finishedAt,agent,dollars\n1,success,{finish},{agent},0.25\n"
        folder.write("runs.csv", sheet.encode())
        folder.refresh()
        return [run["agent"] for run in folder.rows("runs")]

    assert agents_after("fixr", "2026-10-08T10:00:00Z") == ["fixr"]
    assert agents_after("fixer", "2026-10-08T10:00:00Z") == ["fixer"]
    assert agents_after("tester", "2026-10-09T10:00:00Z") == ["fixer", "tester"]
