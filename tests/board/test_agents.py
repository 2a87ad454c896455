"""The board through the official MCP client, and in a terminal."""

import json
import os
from contextlib import asynccontextmanager

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from pipelines.core.times import utc_now
from tests.support.command import COMMAND, closeout
from tests.support.live_board import BOSS, CODER
from tests.support.server import serving


@asynccontextmanager
async def over_http(url, headers):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=90) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
    ):
        yield client


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    answer = json.loads(result.content[0].text)
    assert (answer, result.is_error) == (result.structured_content, "error" in answer)
    return answer.get("data", answer)


async def tool_names(client):
    return {tool.name for tool in (await client.list_tools()).tools}


def test_an_agent_claims_asks_is_answered_and_finishes_over_standard_input(live):
    live.now = utc_now()  # The command has the real clock.

    async def work():
        environment = {**os.environ, "CLOSEOUT_BOARD_TOKEN": live.tokens[CODER]}
        arguments = [*COMMAND[1:], "mcp", "--dir", str(live.folder.root)]
        async with Client(
            StdioServerParameters(command=COMMAND[0], args=arguments, env=environment)
        ) as client:
            assert len(await tool_names(client)) == 14
            for title in ("First", "Second"):
                await use(client, "create_task", projectId="api", title=title)
            live.ok("PUT", "API-2/blockers/API-1")
            assert (await use(client, "list_tasks", projectId="api", blocked=True))["total"] == 1
            start = {"status": "In Progress", "assigneeId": CODER}
            gate = await use(client, "update_task", taskId="API-2", **start)
            assert (gate["code"], gate["details"]["blockingTaskKeys"]) == (
                "TASK_NOT_READY",
                ["API-1"],
            )
            claim = {
                "projectId": "api",
                "assigneeEmail": CODER,
                "leaseMinutes": 5,
                "idempotencyKey": "k",
            }
            for _ in range(2):
                assert (await use(client, "claim_next_ready_task", **claim))["key"] == "API-1"
            assert (await use(client, "heartbeat", taskId="API-1"))["leaseExpiresAt"]
            asked = await use(client, "mark_awaiting_decision", taskId="API-1", question="Why?")
            live.ok("PATCH", "API-1/decision-request", {"answer": "So."})
            task = await use(
                client, "get_task", taskId="API-1", decisionRequestId=asked["id"], wait=60
            )
            assert task["decisionRequest"]["answer"] == "So."
            assert (await use(client, "update_task", taskId="API-1", status="done"))["isDone"]
            assert (await use(client, "list_tasks"))["details"] == {"field": "ready"}

    anyio.run(work)
    assert live.queue() == ["API-2"]


def test_over_http_a_client_is_its_tokens_user(live):
    live.add()

    async def work(url):
        async with over_http(url, live.bearer(live.token(CODER, "member", "api"))) as client:
            assert "get_report" not in await tool_names(client)
            assert (await use(client, "get_report"))["code"] == "FORBIDDEN"
            assert (await use(client, "explain_run", runId="a"))["code"] == "FORBIDDEN"
            assert (await use(client, "list_tasks", projectId="web", ready=True))[
                "code"
            ] == "FORBIDDEN"
            assert (await use(client, "claim_next_ready_task", projectId="api"))[
                "agentClass"
            ] == "coder"
            assert await use(client, "claim_next_ready_task", projectId="api") is None
        async with over_http(url, live.bearer("dashboard")) as client:
            assert (await use(client, "get_task", taskId="API-1"))["status"] == "In Progress"
            assert (await use(client, "create_task", projectId="api", title="x"))[
                "code"
            ] == "FORBIDDEN"
        assert httpx2.post(f"{url}/mcp", json={}).status_code == 401

    with serving(live.folder, token="dashboard", root_path="/x") as url:
        anyio.run(work, f"{url}/x")


def test_the_report_and_a_runs_story_need_no_board(example):
    run_id = example.rows("runs")[0]["run_id"]

    async def read(url):
        async with over_http(url, {}) as client:
            assert await tool_names(client) == {
                *("get_report", "explain_run", "get_my_spend"),
                *("get_work", "get_why", "get_reconciliation", "get_savings"),
            }
            assert await use(client, "get_report", agent="all") == example.report(agent="all")
            assert (await use(client, "explain_run", runId=run_id))["runId"] == run_id
            assert (await use(client, "get_report", to="soon"))["details"] == {"field": "to"}

    with serving(example) as url:
        anyio.run(read, url)


def test_the_commands_do_the_same_on_the_folder_and_through_a_server(live, monkeypatch):
    here = ["--dir", live.folder.root]
    made = closeout("board", "token", "create", "--user", BOSS, "--role", "manager", *here)
    (token,) = made.out.splitlines()

    def work(*place):
        def flow(*arguments):
            return closeout("flow", *arguments, *place, "--json").json

        key, blocker = (flow("add", "api", title, "--due", "2026-10-12")["key"] for title in "ab")
        assert flow("block", blocker, "--by", key)["blockers"][0]["key"] == key
        assert flow("claim", "api", "--assignee", CODER, "--lease-minutes", 5)["key"] == key
        flow("ask", key, "Which?", "--option", "This", "--option", "That", "--agent", CODER)
        closeout(
            "flow", "update", blocker, "--assignee", CODER, "--status", "In Progress", *place
        ).assert_refused(key, "TASK_NOT_READY")
        flow("answer", key, "This")
        assert "Answer: This" in closeout("flow", "show", key, "--wait", 1, *place).out
        assert flow("update", key, "--due", "", "--status", "Cancelled")["dueAt"] is None
        assert flow("claim", "api") is None
        return live.audit()[-1]["userName"]

    assert work(*here) == "operator"
    monkeypatch.setenv("CLOSEOUT_BOARD_TOKEN", token)
    with serving(live.folder) as url:
        assert work("--url", url) == BOSS
    closeout("flow", "claim", "api", "--url", url).assert_refused("no answer")
    assert len(closeout("flow", "blocked", "--json", *here).json) == 2
    listed = closeout("board", "token", "list", "--json", *here).json
    assert closeout("board", "token", "revoke", listed[-1]["id"], *here).code == 0
    for refused in (token, ""):
        monkeypatch.setenv("CLOSEOUT_BOARD_TOKEN", refused)
        closeout("flow", "claim", "api", *here).assert_refused("token is unknown")
