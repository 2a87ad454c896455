import json

import pytest
from jsonschema import Draft202012Validator

from tests.support.events import close
from tests.support.folder import EXAMPLE, assert_holds
from tests.support.server import client_on
from tests.web.markup import text_of


def test_the_json_is_the_report(client, example):
    served = client.get("/metrics.json?from=2026-10-07&to=2026-10-09").json()
    assert_holds(served, json.loads((EXAMPLE / "report.json").read_text()))
    assert served == example.report(from_day="2026-10-07", to_day="2026-10-09")


@pytest.mark.parametrize(
    ("query", "runs"),
    [
        ("from=&agent=&surface=", 9),
        ("requester=web:U2", 1),
        ("surface=not+recorded", 1),
        ("repository=acme/other", 0),
        ("agent=nobody", 0),
    ],
)
def test_filters_narrow_the_report(client, query, runs):
    assert client.get(f"/metrics.json?to=2026-10-09&{query}").json()["usage"]["runs"] == runs


@pytest.mark.parametrize(
    ("query", "parameter"),
    [
        ("from=yesterday", "from"),
        ("to=2026-02-30", "to"),
        ("from=2026-10-09&to=2026-10-08", "from"),
        ("from=2020-01-01", "from"),
        ("surface=fax", "surface"),
        ("repo=acme/api", "repo"),
        ("agent=a&agent=b", "agent"),
    ],
)
def test_a_bad_parameter_is_a_400_that_names_it(client, query, parameter):
    for path in ("/metrics.json", "/runs.csv"):
        answer = client.get(f"{path}?{query}")
        assert (answer.status_code, answer.json()["parameter"]) == (400, parameter)
    for path in ("/metrics", "/metrics/health", "/runs"):
        page = client.get(f"{path}?{query}")
        assert page.status_code == 400
        assert f"<code>{parameter}</code>" in page.text


@pytest.mark.parametrize(
    "query", ["page=0", "page=2", "minute=-1", "outcome=fine", f"pullRequest={'9' * 30}"]
)
def test_a_bad_narrowing_is_a_400_that_names_it(client, query):
    page = client.get(f"/runs?{query}")
    assert page.status_code == 400
    assert f"<code>{query.partition('=')[0]}</code>" in page.text


def test_the_etag_saves_sending_the_same_report(client):
    etag = client.get("/metrics.json").headers["etag"]
    for held in (etag, f'"other", W/{etag}'):
        answer = client.get("/metrics.json", headers={"If-None-Match": held})
        assert (answer.status_code, answer.content, answer.headers["etag"]) == (304, b"", etag)
    other = client.get("/metrics.json?surface=web", headers={"If-None-Match": etag})
    assert other.status_code == 200


def test_a_new_snapshot_shows_without_a_restart(example_copy):
    client = client_on(example_copy)
    before = client.get("/metrics.json")
    example_copy.write("more.jsonl", [close("another")])
    example_copy.refresh()
    after = client.get("/metrics.json", headers={"If-None-Match": before.headers["etag"]})
    assert after.json()["usage"]["runs"] == before.json()["usage"]["runs"] + 1


def test_changed_settings_show_without_a_restart(example_copy):
    client = client_on(example_copy)

    def warm_starts():
        tile = client.get("/metrics.json").json()["system"]["tiles"]["warmStartShare"]
        return tile["good"], text_of(client.get("/runs?start=warm"), "h1")

    assert warm_starts() == (4, "4 runs")
    example_copy.configure('[report]\nrestored_is_warm = false\n[names]\n"web:U2" = "Web team"')
    assert warm_starts() == (3, "3 runs")
    assert "Web team web:U2" in text_of(client.get("/metrics"))
    example_copy.configure("[report")
    broken = client.get("/metrics")
    assert broken.status_code == 503
    assert "closeout.toml" in text_of(broken)


def test_openapi_lists_the_parameters(client):
    paths = client.get("/openapi.json").json()["paths"]
    names = [parameter["name"] for parameter in paths["/metrics.json"]["get"]["parameters"]]
    assert names[:7] == ["from", "to", "month", "agent", "repository", "requester", "surface"]
    assert {"label", "tz", "by", "interval"} <= set(names)
    assert {"/healthz", "/runs.csv", "/runs/{run_id}"} <= paths.keys()


def schema_of(client, path):
    description = client.get("/openapi.json").json()
    answer = description["paths"][path]["get"]["responses"]["200"]["content"]["application/json"]
    return Draft202012Validator({**answer["schema"], "components": description["components"]})


def test_openapi_describes_the_report(client):
    schema, report = schema_of(client, "/metrics.json"), client.get("/metrics.json").json()
    schema.validate(report)
    del report["system"]["tiles"]["lostAtSetup"]["ratio"]
    assert [e.message for e in schema.iter_errors(report)] == ["'ratio' is a required property"]


def test_openapi_describes_every_story(client, example):
    schema = schema_of(client, "/api/runs/{run_id}")
    for state in example.rows("run_states"):
        schema.validate(client.get(f"/api/runs/{state['run_id']}").json())
    assert not schema.is_valid({})
