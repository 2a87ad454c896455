"""What MCP's clients can take, and what a client without a token may do."""

import os

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from pipelines.board.board import Board
from pipelines.board.callers import OPERATOR
from pipelines.core.times import utc_now
from pipelines.mcp.results import MAX_CHARACTERS, as_text, truncate_result
from pipelines.mcp.server import mcp_server
from pipelines.mcp.tools import Context
from tests.board.test_agents import use
from tests.support.command import COMMAND
from tests.support.live_board import LiveBoard


def in_process(folder, work):
    async def run():
        async with Client(
            mcp_server(lambda: Context(folder.settings, OPERATOR, utc_now))
        ) as client:
            return await work(client)

    return anyio.run(run)


def test_without_a_token_the_command_reads_and_changes_nothing(folder):
    live = LiveBoard(folder, "default").started("api")
    task, before = live.add(), live.contents()

    async def work():
        arguments = [*COMMAND[1:], "mcp", "--dir", str(folder.root)]
        server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            assert (await use(client, "list_tasks", ready=True))["total"] == 1
            for refusal in (
                await use(client, "claim_next_ready_task", projectId="api"),
                await use(client, "update_task", taskId=task, status="Done"),
            ):
                assert "CLOSEOUT_BOARD_TOKEN" in refusal["error"]
            with pytest.raises(MCPError) as unknown:
                await client.call_tool("delete_everything", {})
            assert unknown.value.code == -32602

    anyio.run(work)
    assert live.contents() == before


def test_a_wait_ends_before_a_client_gives_up(folder, monkeypatch):
    async def wait_asked_for(_board, _caller, _call, query, _names):
        return {"wait": query["wait"]}, False

    async def work(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["get_task"].input_schema["properties"]["wait"]["maximum"] == 45
        assert await use(client, "get_task", taskId="API-1", wait=60) == {"wait": 45}

    LiveBoard(folder, "default").started()
    monkeypatch.setattr(Board, "answer", wait_asked_for)
    in_process(folder, work)


def test_a_long_result_keeps_its_totals_and_names_what_it_lost():
    rows = [{"name": f"row {number}", "runs": 1} for number in range(3000)]
    answer = truncate_result(
        {"usage": {"runs": 3000, "byDay": rows, "byRequester": rows}, "few": [1]}
    )

    usage, lost = answer["data"]["usage"], answer["truncated"]["lists"]
    assert len(as_text(answer)) <= MAX_CHARACTERS
    assert (usage, answer["data"]["few"]) == (
        {"runs": 3000, "byDay": [], "byRequester": rows[:750]},
        [1],
    )
    assert lost == {
        "usage.byDay": {"shown": 0, "total": 3000},
        "usage.byRequester": {"shown": 750, "total": 3000},
    }
    assert truncate_result(rows[:2]) == {"data": rows[:2]}


def test_a_years_report_fits_and_an_unknown_filter_is_refused(example):
    async def work(client):
        year = await client.call_tool("get_report", {"from": "2025-11-01"})
        assert len(year.content[0].text) <= MAX_CHARACTERS
        assert "system.byDay" in year.structured_content["truncated"]["lists"]
        for name in ("requester", "repository", "agent"):
            refusal = await use(client, "get_report", **{name: "nobody"})
            assert (refusal["code"], refusal["details"]) == ("BAD_INPUT", {"field": name})

    in_process(example, work)
