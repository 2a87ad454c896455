"""The GitHub source, against a stand-in that refuses whatever GitHub would not understand."""

import hashlib
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from pipelines.core.times import from_ms, iso, parse_ms
from tests.sources.conftest import Puller
from tests.support.events import DAY, HOUR, MINUTE, T0
from tests.support.loopback import Reply, serving

TOKEN = "github-token-0123"
SETTINGS = '[sources.github]\nrepositories = %s\nworkflows = %s\napi_url = "%s"'


def stamp(at):
    return iso(from_ms(at))


class GitHub:
    def __init__(self):
        self.attempts, self.pulls, self.paths, self.refusals = {}, {}, [], {}
        self.statuses, self.runs_listed, self.is_renamed = [], 0, False

    def add_run(self, id, created, started=None, **fields):
        attempts = self.attempts.setdefault(id, [])
        run = {
            "id": id,
            "name": "A title with SECRET",
            "run_attempt": len(attempts) + 1,
            "status": "completed",
            "conclusion": "success",
            "created_at": stamp(created),
            "run_started_at": stamp(started or created),
            "updated_at": stamp((started or created) + MINUTE),
            "repository": {"full_name": "acme/api"},
        }
        attempts.append(run | fields)

    def add_pull(self, number, updated, **fields):
        url = f"https://api.github.example/repos/acme/api/pulls/{number}"
        pull = {"number": number, "url": url, "title": "SECRET", "updated_at": stamp(updated)}
        self.pulls[number] = pull | fields

    def __call__(self, request):
        url = urlsplit(request.path)
        self.paths.append(url.path)
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        if request.method != "GET" or request.headers["X-GitHub-Api-Version"] != "2022-11-28":
            return Reply(400, {"message": "Not a read of this version"})
        if refusal := self.refusals.pop(len(self.paths), None):
            return refusal
        if self.is_renamed and url.path.startswith("/repos/"):
            moved = request.path.replace("/repos/acme/api", "/repositories/42")
            return Reply(301, {"message": "Moved Permanently"}, {"Location": self.url + moved})
        try:
            path = url.path.removeprefix("/repos/acme/api").removeprefix("/repositories/42")
            body = self._answer(path, **dict(parse_qsl(url.query)))
        except LookupError:
            return Reply(404, {"message": "Not Found"})
        etag = f'W/"{hashlib.sha256(repr(body).encode()).hexdigest()}"'
        self.statuses.append(304 if request.headers["If-None-Match"] == etag else 200)
        if self.statuses[-1] == 304:
            return Reply(304, headers={"ETag": etag})
        self.runs_listed += len(body["workflow_runs"]) if path.endswith("/runs") else 0
        return Reply(body=body, headers={"ETag": etag})

    def _answer(self, path, page="1", per_page="30", **query):
        size = min(int(per_page), 100)
        chosen = slice((int(page) - 1) * size, int(page) * size)
        if path == "/pulls" and query == {"state": "all", "sort": "updated", "direction": "desc"}:
            return sorted(self.pulls.values(), key=lambda p: p["updated_at"], reverse=True)[chosen]
        if path == "/actions/workflows":
            listed = [{"id": n, "name": f"CI {n}", "path": f"x/{n}.yml"} for n in range(2, 120)]
            return {
                "workflows": [*listed, {"id": 1, "name": "AI review", "path": "x/ai.yml"}][chosen]
            }
        if match := re.fullmatch(r"/actions/runs/(\d+)/attempts/(\d+)", path):
            return self.attempts[int(match[1])][int(match[2]) - 1]
        if path != "/actions/workflows/1/runs":
            raise LookupError
        first, last = map(parse_ms, query["created"].split(".."))
        runs = [
            a[-1] for a in self.attempts.values() if first <= parse_ms(a[-1]["created_at"]) <= last
        ]
        runs.sort(key=lambda run: run["created_at"], reverse=True)
        return {"total_count": len(runs), "workflow_runs": runs[:1000][chosen]}


@pytest.fixture
def github(folder, monkeypatch):
    monkeypatch.setenv("CLOSEOUT_GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(github := GitHub()) as github.url:
        folder.configure(SETTINGS % (["acme/api"], ["ai review"], github.url))
        yield github


@pytest.fixture
def pull(folder, github):
    return Puller(folder, "github")


def run_ids(folder):
    folder.load()
    return sorted(row["run_id"] for row in folder.sql("select run_id from raw_run_facts"))


def test_pages_and_the_cap_lose_nothing_and_a_second_pull_writes_nothing(folder, github, pull):
    for n in range(1, 2_301):
        github.add_run(n, T0 - n * MINUTE)
    for n in range(1, 251):
        github.add_pull(n, T0 - n * HOUR)
    github.add_pull(999, T0 - 100 * DAY)

    first, files = pull(), pull.files
    second = pull(later=MINUTE)
    folder.refresh()

    assert (first.error, first.events, second.error, second.events) == (None, 2_550, None, 0)
    assert pull.files == files
    assert (len(folder.rows("runs")), len(folder.rows("pull_requests"))) == (2_300, 250)
    assert {run["agent"] for run in folder.rows("runs")} == {"ai review"}
    assert not any(b"SECRET" in path.read_bytes() for path in files)


def test_reruns_of_old_runs_and_their_earlier_attempts_are_found(folder, github, pull):
    created = T0 - 25 * DAY
    github.add_run(1, created, conclusion="failure")
    github.add_run(2, T0, status="in_progress", conclusion=None)
    pull()
    github.attempts[2][0] |= {"status": "completed", "conclusion": "success"}
    github.add_run(1, created, T0 + 2 * HOUR, conclusion="cancelled")
    github.add_run(1, created, T0 + 3 * HOUR, status="in_progress", conclusion=None)
    github.add_pull(5, T0 + 3 * HOUR, merged_at=stamp(T0 + 3 * HOUR))

    assert pull(later=DAY).events == 3
    assert run_ids(folder) == ["github:1", "github:1#2", "github:2"]
    assert [path for path in github.paths if "attempts" in path] == [
        "/repos/acme/api/actions/runs/1/attempts/2"
    ]


def test_an_hourly_pull_lists_only_recent_runs_and_only_when_they_changed(folder, github, pull):
    for n in range(1, 30):
        github.add_run(n, T0 - (n + 1) * DAY)
    github.add_run(100, T0 - HOUR, status="in_progress", conclusion=None)
    for n in range(101, 250):
        github.add_run(n, T0 - MINUTE)
    github.add_pull(1, T0)
    pull()

    github.runs_listed = 0
    assert (pull(later=HOUR).events, github.runs_listed) == (0, 150)
    github.statuses.clear()
    assert (pull(later=HOUR).error, set(github.statuses)) == (None, {304})

    github.attempts[100][0] |= {"status": "completed", "conclusion": "success"}  # On page 2.
    github.add_pull(1, pull.now, merged_at=stamp(pull.now))
    github.add_run(28, T0 - 29 * DAY, pull.now)
    assert pull(later=HOUR).events == 2
    assert pull(later=DAY).events == 1
    assert {"github:100", "github:28#2"} <= set(run_ids(folder))


def test_a_page_whose_runs_were_not_all_fetched_is_asked_for_again(folder, github, pull):
    pull()
    github.add_run(1, T0)
    github.add_run(1, T0, T0 + MINUTE)
    github.refusals[len(github.paths) + 5] = limit(T0 + 9 * HOUR)
    assert "rate limit" in pull(later=HOUR).error
    assert github.paths[-1].endswith("/attempts/1")
    assert pull(later=HOUR).events == 2


def test_a_renamed_repository_is_followed(folder, github, pull):
    github.add_run(1, T0 - HOUR)
    pull()
    github.is_renamed = True
    github.add_run(2, T0)
    assert pull(later=HOUR).error is None
    assert run_ids(folder) == ["github:1", "github:2"]


def limit(reset_ms):
    return Reply(
        403,
        {"message": "API rate limit exceeded"},
        {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset_ms // 1000},
    )


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        (limit(T0 + HOUR + 90_000), 91),
        (Reply(403, {"message": "Slow down"}, {"Retry-After": 30}), 30),
        (Reply(403, {"message": "You have exceeded a secondary rate limit"}), 60),
        (Reply(429, {}, {"Retry-After": 7}), 7),
    ],
)
def test_a_short_rate_limit_is_waited_out(github, pull, refusal, wait):
    github.refusals[1] = refusal
    assert (pull().error, pull.waits) == (None, [wait])


def test_a_long_rate_limit_fails_the_pull_and_the_next_leaves_no_gap(folder, github, pull):
    for id in (1, 2, 3):
        github.add_run(id, T0 - (80 + id) * DAY)
        github.add_run(id, T0 - (80 + id) * DAY, T0 - 79 * DAY)
    github.refusals[6] = limit(T0 + 2 * HOUR)

    failed = pull()

    assert ("rate limit" in failed.error, failed.events, pull.waits) == (True, 2, [])
    assert pull(later=HOUR).events == 4
    assert len(run_ids(folder)) == 6


def test_without_workflows_only_pull_requests_are_asked_for(folder, github, pull):
    folder.configure(SETTINGS % (["acme/api"], [], github.url))
    assert (pull().error, github.paths) == (None, ["/repos/acme/api/pulls"])


def test_a_mistake_is_named_and_holds_back_no_other_repository(folder, github, pull, monkeypatch):
    github.add_run(1, T0)
    folder.configure(SETTINGS % (["acme/gone", "acme/api"], ["ai.yml"], github.url))
    assert re.match(r"acme/gone: GitHub answered 404.*repositories", pull().error)
    assert run_ids(folder) == ["github:1"]

    folder.configure(SETTINGS % (["acme/api"], ["AI reveiw"], github.url))
    assert "no workflow 'AI reveiw'. Choose from: AI review" in pull().error
    monkeypatch.setenv("CLOSEOUT_GITHUB_TOKEN", "another-token")
    assert "CLOSEOUT_GITHUB_TOKEN" in pull().error
