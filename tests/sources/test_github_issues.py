"""The pull of GitHub's issues, against a stand-in."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from pipelines.flow.trackers.recognition import read_issues
from tests.sources.conftest import Puller
from tests.support.command import closeout
from tests.support.loopback import Reply, serving
from tests.support.tracker import read_queue

ROLES = {"lead": ("write", "maintain"), "helper": ("read", "triage"), "stranger": ("read", "read")}


class GitHub:
    def __init__(self):
        self.issues, self.lists, self.failing = {}, {}, None

    def add(self, number, association="COLLABORATOR", events=(), blockers=(), hidden=0, **more):
        open_blockers = sum(self.issues[blocker]["state"] == "open" for blocker in blockers)
        self.issues[number] = {
            "number": number,
            "html_url": f"https://github.example/acme/api/issues/{number}",
            "title": f"Issue {number}",
            "body": "SECRET",
            "state": "open",
            "created_at": "2026-10-01T09:00:00Z",
            "author_association": association,
            "labels": [{"name": "Ready"}] if events else [],
            "issue_dependencies_summary": {
                "blocked_by": open_blockers + hidden,
                "total_blocked_by": len(blockers) + hidden,
            },
        } | more
        self.lists[f"issues/{number}/dependencies/blocked_by"] = [*map(self.issues.get, blockers)]
        self.lists[f"issues/{number}/events"] = [
            {"event": event, "actor": {"login": login}, "label": {"name": "Ready"}}
            for event, login in map(str.split, events)
        ]

    def __call__(self, request):
        url = urlsplit(request.path)
        path, query = url.path.removeprefix("/repos/acme/api/"), dict(parse_qsl(url.query))
        if self.failing and self.failing in path:
            return Reply(403, {"message": "Resource not accessible"})
        if path.startswith("collaborators/"):
            if role := ROLES.get(path.split("/")[1]):
                return Reply(200, {"permission": role[0], "role_name": role[1]})
            return Reply(404, {"message": "Not Found"})
        issues = [issue for issue in self.issues.values() if issue["state"] == query.get("state")]
        size, page = int(query["per_page"]), int(query["page"])
        items = {"pulls": [], "issues": issues, **self.lists}[path]
        return Reply(200, items[size * (page - 1) : size * page])


@pytest.fixture
def github(folder, monkeypatch):
    monkeypatch.setenv("CLOSEOUT_GITHUB_TOKEN", "github-token-0123")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pipelines.sources.github_issues.PAGE_SIZE", 2)
    with serving(service := GitHub()) as url:
        folder.configure(
            f'[sources.github]\nrepositories = ["acme/api"]\napi_url = "{url}"\n'
            'issues = true\nready_labels = ["ready"]'
        )
        yield service


@pytest.fixture
def pulled(folder):
    return folder.settings.folder.pulled_issues("acme/api")


def test_an_issue_is_accepted_only_from_a_collaborator(folder, github, pulled):
    histories = {
        (): "Triage",
        ("labeled lead",): "Open",
        ("labeled helper",): "Open",
        ("labeled stranger",): "Triage",  # By an issue template.
        ("labeled labeler[bot]",): "Triage",
        ("labeled deleted",): "Triage",
        ("labeled lead", "unlabeled lead", "labeled labeler[bot]"): "Triage",
        ("labeled lead", "renamed stranger"): "Triage",
        ("renamed stranger", "labeled lead", "renamed lead"): "Open",
    }
    for number, events in enumerate(histories, 1):
        github.add(number, "CONTRIBUTOR", events)

    assert Puller(folder, "github")().error is None
    assert [issue.status for issue in read_issues(pulled, "")] == list(histories.values())


def test_pulled_issues_fill_the_queues_and_forget_reaches_them(folder, github, pulled):
    github.add(1)
    github.add(2, blockers=[1])
    github.add(3, state="closed", state_reason="completed", closed_at="2026-10-02T09:00:00Z")
    github.add(4, blockers=[3])
    github.add(5, hidden=1)
    github.add(6, pull_request={})
    github.add(7, "NONE")
    github.add(8, state="closed", closed_at="2026-10-02T09:00:00Z", assignees=[{"login": "kimex"}])
    github.add(9, assignees=[{"login": "kimex"}])
    pull = Puller(folder, "github")

    assert "Tracker: 8 tasks" in closeout("refresh", "--dir", folder.root).out
    assert pull().events == 0

    data = folder.settings.folder
    assert [row["key"] for row in read_queue(data, "ready")] == ["api#1", "api#4"]
    assert [row["key"] for row in read_queue(data, "blocked")] == ["api#2", "api#5"]
    assert "SECRET" not in pulled.read_text()

    done = closeout("forget", "--requester", "github:kimex", "--dir", folder.root)
    assert "kimex" not in pulled.read_text(), done
    pull()
    assert [
        path for path in folder.root.rglob("*") if path.is_file() and b"kimex" in path.read_bytes()
    ] == []
    assert [row["key"] for row in read_queue(data, "ready")] == ["api#1", "api#4"]


def test_a_failed_pull_keeps_the_last_issues_and_a_change_of_settings_removes_them(
    folder, github, pulled
):
    pull = Puller(folder, "github")
    pull()
    assert read_issues(pulled, "") == []
    github.add(1)
    github.add(2, blockers=[1])
    github.failing = "dependencies"

    assert "403" in pull().error
    assert read_issues(pulled, "") == []

    settings = folder.settings.folder.settings_file
    folder.configure(settings.read_text().replace("issues = true", ""))
    pull()
    assert not pulled.exists()


def test_a_folder_with_a_board_is_told_that_issues_do_not_reach_it(folder, github, pulled):
    github.add(1)
    closeout("board", "init", "--dir", folder.root)

    assert "this folder's tasks come from its board" in Puller(folder, "github")().error
    assert not pulled.exists()
