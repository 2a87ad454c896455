"""Each question about spend gives one answer in the terminal, the API, over MCP and on its page."""

import pytest

from pipelines.answers.spending.questions import QUESTIONS
from pipelines.core.errors import CloseoutError
from tests.support.command import closeout
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.web.document import document

each_question = pytest.mark.parametrize("question", QUESTIONS, ids=lambda q: q.name)


def call_tool(client, name, **arguments):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    body = call | {"params": {"name": name, "arguments": arguments}}
    answer = client.post("/mcp", json=body, headers={"Accept": "application/json"})
    return answer.json()["result"]["structuredContent"]


@each_question
def test_the_command_the_route_and_the_tool_agree(example, question):
    client, view = client_on(example), {"month": "2026-10", "agent": "all"}
    options = [question.name, "--month", "2026-10", "--agent", "all", "--dir", example.root]
    printed = closeout(*options, "--json").json

    assert printed["range"] == {"from": "2026-10-01", "to": "2026-10-31", "days": 31}
    assert_conforms(printed, question.shape)
    assert client.get(f"{question.path}.json", params=view).json() == printed
    assert call_tool(client, question.tool, **view) == {"data": printed}
    assert "For all agents. 2026-10-01 to 2026-10-31, UTC." in closeout(*options).out


def test_openapi_has_each_answers_shape(example):
    described = client_on(example).get("/openapi.json").json()
    for question in QUESTIONS:
        answer = described["paths"][f"{question.path}.json"]["get"]["responses"]["200"]
        name = answer["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        shape = described["components"]["schemas"][name]
        assert shape["properties"].keys() == question.shape.__annotations__.keys()


@each_question
def test_a_mistyped_filter_is_not_answered_with_no_spend(example, question):
    refused = closeout(question.name, "--repository", "acme/apo", "--dir", example.root)
    refused.assert_refused("`repository`", "try acme/api")


def test_one_tab_leads_to_every_question_with_the_view_even_if_one_fails(example, monkeypatch):
    def fail(*_):
        raise CloseoutError("This cannot be answered.")

    broken, *others = QUESTIONS
    monkeypatch.setattr(f"pipelines.report.spending.{broken.name}.{broken.name}", fail)
    client, view = client_on(example), "month=2026-10&agent=all"
    tabs = document(client.get(f"/metrics?{view}")).one("nav").all("a")
    failed = client.get(next(tab.get("href") for tab in tabs if tab.text == "Spend"))
    assert (failed.status_code, "This cannot be answered." in failed.text) == (503, True)

    for question in others:
        assert f'href="{question.path}?month=2026-10&amp;agent=all"' in failed.text
        page = document(client.get(f"{question.path}?{view}"))
        current = [link.text for link in page.all("a") if link.get("aria-current")]
        assert current[0] == "Spend"
        assert question.title in current


@each_question
def test_an_answer_needs_the_dashboards_token(example, question):
    client = client_on(example, token="secret")
    for path in (question.path, f"{question.path}.json"):
        assert client.get(path).status_code == 401
