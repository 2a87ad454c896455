"""The two cost APIs, against stand-ins that were written from the providers' documentation."""

import logging
from urllib.parse import parse_qs, urlsplit

import pytest

from pipelines.core.times import parse_ms
from tests.sources.conftest import Puller, _serve
from tests.sources.services import TOKEN
from tests.support.bills import anthropic_day, midnight, openai_day
from tests.support.events import HOUR
from tests.support.loopback import Reply


class CostApi:
    """Has October 1 to 9, of which the last is today. A page has four days at most."""

    def __init__(self):
        self.dollars, self.requests, self.faults = dict.fromkeys(range(1, 10), 1.2345), [], {}

    @property
    def toml(self):
        return f'[sources.{self.name}]\napi_url = "{self.url}"\n'

    def __call__(self, request):
        self.requests.append(request)
        address = urlsplit(request.path)
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        if (request.method, address.path) != ("GET", self.path):
            return Reply(404)
        if not self.is_admin(request.headers):
            return Reply(401, {"error": str(request.headers)})
        if int(query.get("limit", 7)) > self.max_limit:
            return Reply(400)
        if fault := self.faults.get(query.get("page")):
            return fault
        days = [day for day in self.dollars if parse_ms(midnight(day)) >= self.start(query)]
        first = int(query.get("page", "page+0=")[5:-1])
        has_more = first + 4 < len(days)
        data = [self.bucket(day, query) for day in days[first : first + 4]]
        next_page = f"page+{first + 4}=" if has_more else None
        return Reply(body={"data": data, "has_more": has_more, "next_page": next_page})


class Anthropic(CostApi):
    name, path, max_limit = "anthropic_costs", "/v1/organizations/cost_report", 31
    variable, model = "CLOSEOUT_ANTHROPIC_ADMIN_KEY", "claude-opus-4-5"

    def is_admin(self, headers):
        return (headers["x-api-key"], headers["anthropic-version"]) == (TOKEN, "2023-06-01")

    def start(self, query):
        return parse_ms(query["starting_at"])

    def bucket(self, day, query):
        model = self.model if query.get("group_by[]") == "description" else None
        return anthropic_day(day, self.dollars[day], model)


class OpenAi(CostApi):
    name, path, max_limit = "openai_costs", "/v1/organization/costs", 180
    variable, model = "CLOSEOUT_OPENAI_ADMIN_KEY", "gpt-5"

    def is_admin(self, headers):
        return headers["Authorization"] == f"Bearer {TOKEN}"

    def start(self, query):
        return int(query["start_time"]) * 1000

    def bucket(self, day, query):
        item = "gpt-5-2025-08-07, input" if query.get("group_by") == "line_item" else None
        return openai_day(day, self.dollars[day], line_item=item, user_email="PRIVATE", echo=TOKEN)


@pytest.fixture(params=[Anthropic, OpenAi])
def api(request, folder, monkeypatch):
    yield from _serve(request.param(), request.param.variable, folder, monkeypatch)


def test_pulls_page_through_and_write_only_new_and_restated_days(api, folder, caplog):
    caplog.set_level(logging.DEBUG)
    pull = Puller(folder, api.name)
    assert (pull().events, len(api.requests)) == (9, 3)
    assert pull(later=1).events == 0
    api.dollars |= {2: 0.5, 3: 7, 4: 0}
    assert pull(later=1).events == 3
    api.dollars[3] = 1.2345
    assert pull(later=24 * HOUR).events == 2  # The 9th is unchanged, but is now whole.

    folder.refresh()
    rows = folder.rows("reconciliation")
    assert {row["billed_on"].day: row["billed_usd"] for row in rows} == api.dollars
    assert {row["model"] for row in rows if row["billed_usd"]} == {api.model}
    stored = b"".join(path.read_bytes() for path in folder.root.rglob("*") if path.is_file())
    assert TOKEN.encode() not in stored + caplog.text.encode()
    assert b"PRIVATE" not in stored


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Reply(500), "answered 500"),
        (Reply(body={"data": [], "has_more": True}), "next_page is missing"),
        (Reply(body={"data": [{"results": 1}], "has_more": False}), "unusable body"),
    ],
)
def test_a_pull_that_fails_on_a_later_page_writes_nothing(api, folder, fault, message):
    pull = Puller(folder, api.name)
    api.faults["page+4="] = fault
    assert message in pull().error
    assert pull.files == []
    api.faults.clear()
    assert pull().events == 9


def test_a_wrong_key_is_named_by_its_variable_and_never_quoted(api, folder, monkeypatch):
    monkeypatch.setenv(api.variable, "sk-wrong-0123456789")
    error = Puller(folder, api.name)().error
    assert api.variable in error
    assert "0123456789" not in error
