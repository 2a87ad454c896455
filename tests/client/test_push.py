import json
import subprocess

import pytest

from pipelines.client import sending
from pipelines.core.agent_folders import agent_paths
from pipelines.core.fingerprints import signatures
from pipelines.producers.checkouts import repository_of
from tests.client.laptop import PROMPT, run_names, write, write_transcript
from tests.support.command import closeout


@pytest.fixture
def sleeps(monkeypatch):
    monkeypatch.setattr("pipelines.client.server.time.sleep", (sleeps := []).append)
    return sleeps


@pytest.fixture
def pushed(server):
    def pushed(*arguments):
        result = closeout("push", server.url, *arguments)
        assert result.code == 0, result.err
        assert server.requests[0][0] == "/v1/check-in"
        return run_names(server.take_closes())

    return pushed


def test_each_agents_sessions_are_found_and_its_credentials_are_not(home, monkeypatch):
    wanted = [
        *(".claude/projects", "codex/sessions", "codex/archived_sessions"),
        *(".copilot/session-state/s/events.jsonl", "g/.gemini/tmp/api/chats"),
        ".local/share/opencode/opencode-beta.db",
    ]
    unwanted = [
        *(".claude/.credentials.json", ".codex/sessions", "codex/auth.json"),
        *("g/.gemini/tmp/api/logs.json", ".local/share/opencode/auth.json"),
    ]
    for name in (*wanted, *unwanted):
        write(home / name)
    monkeypatch.setenv("CODEX_HOME", "~/codex")
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "g"))
    assert sorted(agent_paths()) == sorted(home / name for name in wanted)


@pytest.mark.parametrize("paths", [(), (".claude",)])
def test_only_changes_are_sent_until_the_history_is_reset(home, server, pushed, monkeypatch, paths):
    write_transcript(home, "a")
    assert (pushed(*paths), pushed(*paths)) == (["a"], [])
    write_transcript(home, "b")
    assert pushed(*paths) == ["b"]
    write_transcript(home, "a", version="2")
    assert pushed(*paths) == ["a"]
    server.history = "restored"
    assert (pushed(*paths), pushed(*paths), pushed(*paths, "--all")) == (["a", "b"], [], ["a", "b"])
    monkeypatch.setenv("CLOSEOUT_INGEST_TOKEN", "another-senders-token")
    assert pushed(*paths) == ["a", "b"]
    assert [pushed(*paths, "--set", "team=x") for _ in range(2)] == [["a", "b"], []]


def test_new_rows_in_a_write_ahead_log_are_a_change(home):
    before = signatures([store := write(home / "opencode.db")])
    write(home / "opencode.db-wal")
    assert signatures([store]) == before
    write(home / "opencode.db-wal", "rows")
    assert signatures([store]) != before


def test_a_laptop_without_agents_still_checks_in(server):
    assert "Found no sessions" in closeout("push", server.url).out
    assert [path for path, _, _ in server.requests] == ["/v1/check-in"]


def test_a_push_that_broke_off_loses_nothing(home, server, pushed, monkeypatch):
    monkeypatch.setattr(sending, "REQUEST_BYTES", 1)
    for name in "abc":
        write_transcript(home, name)
    server.answers["/v1/facts"] = [None, None, (400, {}, {})]
    closeout("push", server.url).assert_refused("400")
    server.requests.clear()
    assert pushed() == ["b", "c"]


def test_an_agents_bad_line_fails_only_the_first_push(home, server, pushed):
    path = write_transcript(home, "a")
    path.write_text(path.read_text() + "{broken\n")
    closeout("push", server.url).assert_refused("1 problem")
    assert run_names(server.take_closes()) == ["a"]
    assert pushed() == []


def test_a_dry_run_prints_the_bytes_that_a_push_sends(home, server):
    write_transcript(home, "a")
    result = closeout("push", server.url, "--dry-run", "--set", "team=x")
    assert (server.requests, (home / ".closeout").exists()) == ([], False)
    assert f"Found Claude Code in {home}/.claude/projects." in result.err
    closeout("push", server.url, "--set", "team=x")
    assert result.out.encode() == server.requests[1][2]
    assert PROMPT not in result.out


def test_a_rate_limit_is_waited_out(server, pushed, sleeps):
    server.answers["/v1/check-in"] = [(429, {"Retry-After": "30"}, {}), (503, {}, {})]
    pushed()
    assert sleeps == [30, 4]


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([(307, {"Location": "/v1/facts"}, {})], "Redirects are not followed"),
        ([(401, {}, {"error": "a-secret-token is wrong"})], "([token] is wrong)"),
        ([(409, {}, {"error": "too old"})], "(too old). Run `pipx install --force http://127."),
        ([(429, {"Retry-After": "9999"}, {})], "Push again later"),
        ([(200, {}, "a login page")], "the URL is the dashboard's"),
        ([(500, {}, {})] * 4, "answered 500"),
        ([(502, {}, "<html><title>502 Bad Gateway</title>")] * 4, "502 (Bad Gateway). The server"),
        ([(413, {}, "<html><title>413 Too Large</title>")], "(Too Large). Have the server's proxy"),
    ],
)
def test_a_refusal_says_what_to_do(server, sleeps, answers, words):
    server.answers["/v1/check-in"] = list(answers)
    closeout("push", server.url).assert_refused(words)
    assert len(server.requests) == len(answers)


def test_loopback_takes_no_proxy(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    closeout("push", server.url)
    assert server.requests[0][0] == "/v1/check-in"  # A proxy would get the whole URL.


def test_a_worktree_and_a_subfolder_belong_to_their_repository(home, server):
    script = """
        git init -q api && cd api && git remote add fork git@git.example:kim/api.git
        git remote add origin https://kim:hunter2@git.example/acme/api.git
        git -c user.name=k -c user.email=k@example.com commit -q --allow-empty -m first
        git worktree add -q ../fix
    """
    subprocess.run(["sh", "-ec", script], check=True)
    write_transcript(home, "a", cwd=str(home / "api/deleted/folder"), gitBranch="main")
    write_transcript(home, "b", cwd=str(home / "fix"))
    write_transcript(home, "c", cwd=str(home))
    closeout("push", server.url)
    closes = server.take_closes()
    assert [close.get("repository") for close in closes] == ["acme/api", "acme/api", None]
    assert closes[0]["branch"] == "main"
    assert "hunter2" not in json.dumps(closes)


@pytest.mark.parametrize(
    ("url", "repository"),
    [("git@host:a/b.git", "a/b"), ("/home/kim/b", None), ("file:///kim/b", None), ("C:/k/b", None)],
)
def test_only_a_remote_with_a_host_names_a_repository(home, url, repository):
    write(home / "b/.git/config", f'[core]\r\n[remote "upstream"]\r\n\turl = {url}\r\n')
    assert repository_of(str(home / "b")) == repository


def test_only_local_reads_the_home_folder(home, folder):
    write_transcript(home, "a")
    closeout("inspect").assert_refused("--local")
    assert [a["runs"] for a in closeout("inspect", "--local", "--json").json["agents"]] == [1]
    assert folder.load() == []
    assert "Files: 1 read" in closeout("refresh", "--local", "--dir", folder.root).out


def test_the_processes_of_up_local_read_the_agents_folders(home, folder, monkeypatch):
    write_transcript(home, "a")
    monkeypatch.setenv("CLOSEOUT_LOCAL", "1")
    assert list(folder.settings.input_paths) == [home / ".claude/projects"]
