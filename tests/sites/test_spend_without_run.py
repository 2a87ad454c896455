"""Spend that has no run reaches ClickHouse, whose first format had no table for it."""

import json

import pyarrow

from pipelines.sites.client import open_clickhouse
from pipelines.sites.reading import open_sites
from pipelines.sites.sending import remove_site, send
from tests.support.cases import export_request
from tests.support.sites import assert_same, live_runs, refresh_and_send, report_of_sites, stored

SPEND = "select site, agent, input_tokens, labels from unattributed_usage"


def spend_without_run(folder):
    with open_sites(folder.settings) as sites:
        return sites.execute(SPEND).fetchall()


def add_a_call_without_its_run(site):
    usage = {"gen_ai.request.model": "claude-sonnet-4-6", "gen_ai.usage.input_tokens": 5000}
    call = {"trace": 1, "id": 2, "parent": 1, "at": [0, 1], "is": usage}
    site.write("trace.jsonl", [export_request([call])])


def as_format_1(site):
    """What the first release left: fewer columns, and no such table or entry in the manifest."""
    ((token, text),) = stored(site, "select token, manifest from sites")
    manifest = json.loads(text) | {"format": 1}
    del manifest["slices"]["unattributed_usage"]
    manifest["counts"]["has_switchboard"] = False
    pointer = {"site": "payments", "slice": 2, "token": token, "manifest": json.dumps(manifest)}
    with open_clickhouse(site.settings, may_write=True) as client:
        client.command("drop table unattributed_usage")
        client.command("alter table runs drop column cache_read_tokens")
        client.insert_arrow("sites", pyarrow.Table.from_pylist([pointer]))


def test_format_1_is_read_as_it_is_and_the_next_send_adds_the_spend(site):
    send(site.settings)
    runs = live_runs(site)
    as_format_1(site)

    assert (live_runs(site), spend_without_run(site)) == (runs, [])
    assert_same(report_of_sites(site), site.report())

    add_a_call_without_its_run(site)

    assert refresh_and_send(site).months == ["unattributed_usage of 2026-10"]
    assert spend_without_run(site) == [("payments", "desk-service", 5000, {})]
    assert_same(report_of_sites(site), site.report())


def test_a_site_of_format_1_can_be_removed(site):
    send(site.settings)
    as_format_1(site)

    remove_site(site.settings, "payments")

    assert stored(site, "select count() from runs") == [(0,)]
