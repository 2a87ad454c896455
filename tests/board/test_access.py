"""Every route, with every kind of credential."""

import pytest

from pipelines.board import calls
from pipelines.board.tokens import revoke_token
from tests.support.folder import Folder
from tests.support.live_board import BOSS, CODER, LiveBoard, on_store
from tests.web.markup import text_of

READER, MEMBER, MANAGER = range(3)
NAMES = {"project": "api", "task": "API-1", "blocker": "API-2"}
# The least role for each, written out apart from the code's own.
LEAST = {
    "GET /api/events": (READER, None),
    "GET /api/projects": (READER, None),
    "GET /api/tasks/API-1": (READER, None),
    "GET /api/projects/api/tasks/API-1": (READER, None),
    "POST /api/projects": (MANAGER, {"id": "api"}),
    "PUT /api/projects/api/statuses": (MANAGER, ["Done"]),
    "POST /api/projects/api/tasks": (MEMBER, {"title": "More"}),
    "POST /api/projects/api/tasks/claim-next-ready": (MEMBER, {}),
    "PATCH /api/projects/api/tasks/API-1": (MEMBER, {"title": "Other"}),
    "POST /api/projects/api/tasks/API-1/claim": (MEMBER, None),
    "POST /api/projects/api/tasks/API-1/heartbeat": (MEMBER, None),
    "POST /api/projects/api/tasks/API-1/decision-request": (MEMBER, {"question": "Why?"}),
    "DELETE /api/projects/api/tasks/API-1/decision-request": (MEMBER, None),
    "PATCH /api/projects/api/tasks/API-1/decision-request": (MANAGER, {"answer": "So."}),
    "PUT /api/projects/api/tasks/API-1/blockers/API-2": (MANAGER, None),
    "DELETE /api/projects/api/tasks/API-1/blockers/API-2": (MANAGER, None),
    "POST /api/projects/api/tasks/API-1/approve": (MANAGER, {}),
    "POST /api/projects/api/tasks/API-1/send-back": (MANAGER, {"note": "Again."}),
    "DELETE /api/projects/api/tasks/API-1": (MEMBER, None),
}
ACROSS_PROJECTS = ["GET /api/events", "GET /api/projects"]
OF_A_PROJECT = ["/api/projects/api/tasks?ready=true", "/flow?project=api", "/tasks/API-1"]
OF_A_PROJECT += ["/board/api"]
FLOW = ["/flow", "/api/flow", "/api/tasks?ready=true", "/openapi.json", "/", "/board", "/waiting"]
OPEN = ["/healthz", "/sign-in"]


def run_paths(app):
    """Every other GET, so that a new route is tried without being listed."""
    own = ("/api/flow", "/api/tasks", "/api/projects", "/api/events", "/flow", "/v1/client", *OPEN)
    paths = [path for path, methods in app.openapi()["paths"].items() if "get" in methods]
    return [path for path in paths if not path.startswith(own)]


@pytest.fixture
def client(live):
    with live.served(token="dashboard", ingest_token="ingest") as client:
        client.follow_redirects = False
        yield client


def test_each_credential_gets_what_the_table_says_and_no_more(live, client, store, tmp_path):
    assert {f"{c.method} {c.address(**NAMES)}" for c in calls.CALLS} == set(LEAST)
    live.add(status="In Progress", assigneeId=CODER)
    live.add()
    with on_store(store) as tenant:
        stranger = LiveBoard(Folder(tmp_path / "other"), tenant).token(BOSS, "manager")
    with live.board.writing() as session:
        revoke_token(session, live.tokens[BOSS])
    runs = run_paths(client.app)
    assert len(runs) > 10

    def denied(token):
        def status(method, path, body=None):
            return client.request(method, path, json=body, headers=live.bearer(token)).status_code

        seen = {path: status("GET", path) for path in (*runs, *FLOW, *OF_A_PROJECT, *OPEN)}
        seen["metrics"] = status("GET", "/api/projects/api/flow-metrics")
        seen["/v1/runs"] = status("POST", "/v1/runs", [])
        seen |= {route: status(*route.split(), body) for route, (_, body) in LEAST.items()}
        return {route: code for route, code in seen.items() if code in (401, 403)}

    def above(role):
        return {route: 403 for route, (least, _) in LEAST.items() if least > role}

    everything = dict.fromkeys([*runs, *FLOW, *OF_A_PROJECT, "metrics", *LEAST], 401)
    no_ingest, no_runs = {"/v1/runs": 401}, dict.fromkeys(runs, 403)
    before = live.contents()
    for token in (None, "wrong", stranger, live.tokens[BOSS]):
        assert denied(token) == everything | no_ingest
    assert denied("ingest") == everything
    assert denied("dashboard") == above(READER) | no_ingest
    assert live.contents() == before
    assert denied(live.token(CODER, "reader")) == above(READER) | no_ingest
    not_found = {"/tasks/API-1", "GET /api/tasks/API-1"}
    elsewhere = dict.fromkeys(
        {*LEAST, *OF_A_PROJECT, "metrics"} - {*ACROSS_PROJECTS, *not_found}, 403
    )
    assert denied(live.token(CODER, "manager", "web")) == elsewhere | no_runs | no_ingest
    assert denied(live.tokens[CODER]) == above(MEMBER) | no_ingest
    only_all = {"POST /api/projects": 403}
    assert denied(live.token(CODER, "manager", "api")) == only_all | no_runs | no_ingest
    assert denied(live.token(CODER, "manager")) == no_ingest


def test_without_a_credential_only_loopback_reads_and_nobody_writes(live):
    assert live.send("GET", "/api/flow", by=None).status_code == 200
    assert live.refused("POST", "", {"title": "x"}, by=None)[:2] == (401, "UNAUTHENTICATED")
    assert live.refused("GET", "/api/flow", by="ingest")[0] == 401
    assert live.refused("GET", "/api/flow", by=None, Host="other.example")[0] == 401
    for options in ({"root_path": "/x"}, {"is_on_loopback": False}):
        client = live.served(**options)
        assert client.get("/metrics.json").status_code == 401
        assert client.get("/api/flow", headers=live.bearer(CODER)).status_code == 200


def test_a_member_changes_its_own_tasks_and_claims_for_itself(live):
    free, theirs = live.add(), live.add(assigneeId=BOSS)
    for request in (
        ("PATCH", theirs, {"title": "Mine"}),
        ("PATCH", theirs, {"assigneeId": CODER}),
        ("DELETE", theirs),
        ("PATCH", free, {"title": "Mine"}),
        ("POST", "", {"title": "Yours", "assigneeId": BOSS}),
        ("POST", "claim-next-ready", {"assigneeId": BOSS}),
    ):
        assert live.refused(*request, by=CODER)[:2] == (403, "FORBIDDEN")
    assert live.ok("PATCH", free, {"assigneeId": CODER.upper()}, by=CODER)["agentClass"] == "coder"
    assert live.refused("PATCH", free, {"assigneeId": BOSS}, by=CODER)[0] == 403
    assert live.ok("PATCH", free, {"assigneeId": None}, by=CODER)["assigneeId"] is None


def test_a_token_for_one_project_learns_nothing_of_another(live):
    hidden = {"title": "Hidden plan", "status": "In Progress", "assigneeId": CODER}
    open_one, done_one, asked = (live.add("web", **hidden) for _ in range(3))
    held, freed = live.add(), live.add()
    live.add("web", title="Hidden plan")
    live.ok("PUT", f"{held}/blockers/{open_one}")
    live.ok("PUT", f"{freed}/blockers/{done_one}")
    live.ok("PATCH", f"/api/projects/web/tasks/{done_one}", {"status": "Done"})
    live.ok(
        "POST",
        f"/api/projects/web/tasks/{asked}/decision-request",
        {"question": "Hidden?"},
        by=CODER,
    )
    live.refresh()
    token = live.token(CODER, "manager", "api")
    flags = ("ready", "blocked", "review", "awaiting_decision")
    paths = [
        *("/flow", "/flow?project=api", "/api/flow", "/api/events", "/api/projects"),
        *(held, f"/tasks/{held}", "/api/projects/api/flow-metrics", "/tasks/nothing"),
        *(f"/api/tasks?{flag}=true" for flag in flags),
    ]
    answers = [live.send("GET", path, by=token) for path in paths]
    answers.append(
        live.send("PATCH", held, {"status": "In Progress", "assigneeId": CODER}, by=token)
    )

    for answer in answers:
        assert not any(word in answer.text for word in ("Hidden", "WEB-", '"web"', "=web")), (
            answer.url
        )
    assert answers[-1].json()["details"]["blockingTaskKeys"] == []
    assert answers[2].json()["pulse"] == {
        "ready": 1,
        "awaitingReview": 0,
        "awaitingDecision": 0,
        "agentTasksInFlight": 0,
        "projectsAtCap": 0,
    }
    assert "A task in another project" in text_of(answers[6])
    assert 'data-card="runs"' not in answers[6].text
    assert live.refused("PUT", f"{freed}/blockers/{asked}", by=token)[0] == 404


def test_a_sign_in_dies_with_its_token_and_serves_no_other_site(live):
    task, client, token = live.add(), live.client, live.tokens[BOSS]
    assert client.post("/sign-in", data={"token": "closeout_wrong"}).status_code == 401
    form = {"token": f" {token}\n", "next": "//evil.example"}
    answer = client.post("/sign-in", data=form, follow_redirects=False)
    cookie = answer.headers["set-cookie"]
    assert answer.headers["location"] == "/flow"
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, token in cookie) == (True, True, False)
    assert not any(s in repr(live.contents()) for s in (token, *client.cookies.values()))

    def claim(**headers):
        return client.post(f"/tasks/{task}", data={"do": "claim"}, headers=headers).status_code

    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000"},
    ):
        assert claim(**headers) == 403
    assert live.queue() == [task]
    assert (claim(Origin="http://localhost"), live.queue()) == (200, [])
    with live.board.writing() as session:
        revoke_token(session, token)
    assert claim() == 401


@pytest.mark.parametrize("path", ["/api/events", "/tasks/API-1", "/sign-in"])
def test_without_a_board_its_routes_say_how_to_start_one(folder, path):
    answer = LiveBoard(folder, "default").send("GET", path, by=None)
    assert (answer.status_code, "closeout board init" in answer.text) == (404, True)
    assert not folder.settings.folder.has_board
