"""`GET /metrics/prometheus`."""

import os
import shutil
import subprocess

import pytest
from prometheus_client.parser import text_string_to_metric_families

from pipelines.report.gauges import HELP
from pipelines.warehouse.last_refresh import recorded_attempt
from tests.support.folder import Folder
from tests.support.server import client_on

NAME = 'a "b" \\ c\n# d'
PATH = "/metrics/prometheus"


@pytest.fixture(scope="module")
def scraped(demo, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("scraped"))
    for name in ("snapshots", ".synthetic-demo.json"):
        (folder.root / name).symlink_to(demo.root / name)
    shutil.copy(demo.root / "delivery.sqlite", folder.root)
    odd = f"[[budgets]]\nname = '''{NAME}'''\ndollars_a_month = 5\n"
    folder.configure((demo.root / "closeout.toml").read_text() + odd)
    return folder, client_on(folder).get(PATH).text


def samples(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_promtool_finds_nothing_wrong(scraped):
    if not (shutil.which("promtool") or os.environ.get("CLOSEOUT_PROMTOOL_TESTS")):
        pytest.skip("promtool is not installed; Debian's package prometheus has it")
    done = subprocess.run(
        ["promtool", "check", "metrics"], input=scraped[1], text=True, capture_output=True
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_the_figures_are_the_reports_and_name_no_requester(scraped):
    folder, text = scraped
    values, report = samples(text), folder.report(agent="review")
    names = {name.removeprefix("closeout_") for name, *_ in values}
    assert names == HELP.keys() - {"site_refreshed_timestamp_seconds", "cost_without_run_dollars"}
    assert (
        values["closeout_warm_start_ratio", "review"]
        == report["system"]["tiles"]["warmStartShare"]["ratio"]
    )
    assert ("closeout_lost_at_setup_ratio", "triage") not in values
    assert values["closeout_budget_spent_dollars", NAME] == report["budgets"][-1]["spent"]
    assert values["closeout_quarantined_events",] == report["data"]["quarantined"]
    assert [entry for entry in report["usage"]["byRequester"] if entry["requester"] in text] == []


def test_a_failed_refresh_shows_at_once_and_nothing_published_is_no_success(example_copy, folder):
    client = client_on(example_copy, token="t")
    assert client.get(PATH).status_code == 401
    client.headers["Authorization"] = "Bearer t"
    assert samples(client.get(PATH).text)["closeout_last_refresh_failed",] == 0
    with recorded_attempt(example_copy.settings.folder):
        pass
    assert samples(client.get(PATH).text)["closeout_last_refresh_failed",] == 1
    assert client_on(folder).get(PATH).status_code == 503
