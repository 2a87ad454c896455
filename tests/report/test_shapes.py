"""mypy cannot see what a query gives, so real reports are held against the declared types."""

import subprocess
import sys
from copy import deepcopy

import msgspec
import pytest

from pipelines.report.shapes.report import Report
from tests.support.days import COLD, day_of_runs, night_after, steady_days
from tests.support.shapes import assert_conforms


@pytest.mark.parametrize("agent", ["review", "*"])
def test_the_worked_example_conforms(example, agent):
    report = example.report(agent=agent)
    assert report["system"]["coldStartCost"]
    assert_conforms(report, Report)


def test_an_empty_range_conforms(example):
    report = example.report(from_day="2020-01-01", to_day="2020-01-02")
    assert report["latestRange"]
    assert_conforms(report, Report)


def test_a_report_with_alerts_and_names_conforms(folder):
    folder.configure('[names]\nreview = "Reviewer"')
    days = steady_days() + day_of_runs(0, 30, setup=COLD) + day_of_runs(1)
    folder.write("a.jsonl", days + [f"not JSON {n}" for n in range(40)])
    folder.refresh(night_after(1))

    report = folder.report(to_day="2026-10-11")

    incidents = [alert["incident"] for alert in report["alerts"]]
    assert {"reason", "quarantine"} <= {c["kind"] for i in incidents for c in i["causes"]}
    assert any(incident["recovery"] for incident in incidents)
    assert report["breakdown"][0]["name"] == "Reviewer"
    assert_conforms(report, Report)


@pytest.fixture(scope="module")
def usual_report(example):
    return example.report()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda day: day.update(undeclared=1),
        lambda day: day.pop("runs"),
        lambda day: day.update(runs=1.5),
    ],
    ids=["undeclared", "missing", "mistyped"],
)
def test_a_key_that_is_not_as_declared_is_noticed(usual_report, spoil):
    report = deepcopy(usual_report)
    spoil(report["usage"]["byDay"][0])
    with pytest.raises((AssertionError, msgspec.ValidationError)):
        assert_conforms(report, Report)


def test_reading_a_report_loads_neither_pydantic_nor_fastapi(example):
    script = (
        "import sys; from pipelines.core.settings import load_settings;"
        "from pipelines.report.build import read_report; from pathlib import Path;"
        f"read_report(load_settings(Path({str(example.root)!r}))); print(*sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"pydantic", "fastapi"} & set(ran.stdout.split())
