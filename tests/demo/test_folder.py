from datetime import datetime
from functools import partial

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.demo import delivery, developers, events, other_agents, tracker
from pipelines.demo import folder as demo_folder
from tests.support.command import closeout
from tests.support.events import close
from tests.support.server import client_on

NOW = datetime.fromisoformat("2026-10-09T18:00:00")


@pytest.fixture
def fill(monkeypatch, folder):
    small = partial(events.write_events, days=2, runs_per_day=10)
    monkeypatch.setattr(demo_folder, "write_events", small)
    for module in (other_agents, developers, delivery, tracker):
        monkeypatch.setattr(module, "DAYS", 2)
    return lambda: demo_folder.fill_with_demo(folder.settings.folder, NOW)


def contents(folder):
    return {
        p: p.read_bytes() for p in folder.root.rglob("*") if p.is_file() and p.suffix != ".lock"
    }


def test_the_demo_replaces_an_earlier_demo(folder, fill):
    fill()
    first = contents(folder)
    folder.load()
    fill()
    assert contents(folder) == first


def test_the_demo_replaces_one_that_was_migrated(folder, fill):
    fill()
    folder.settings.folder.backups.mkdir()
    backup = folder.settings.folder.backups / "warehouse-format-1.duckdb"
    backup.write_bytes(b"as it was")
    fill()
    assert backup.read_bytes() == b"as it was"


@pytest.mark.parametrize("is_demo", [False, True])
@pytest.mark.parametrize("is_only_in_the_warehouse", [False, True])
def test_the_demo_leaves_real_data_alone(folder, fill, is_demo, is_only_in_the_warehouse):
    if is_demo:
        fill()
    path = folder.write("real.jsonl", [close()])
    if is_only_in_the_warehouse:
        folder.load()
        path.unlink()
    before = contents(folder)

    with pytest.raises(CloseoutError, match=r"real\.jsonl"):
        fill()
    assert contents(folder) == before


def test_the_demo_has_every_tab(demo):
    client = client_on(demo)
    review_queue = client.get("/api/tasks?review=true").json()["items"]

    assert len(client.get("/api/flow").json()["wip"]) == 3
    assert any(task["reviews"] for task in review_queue)
    assert client.get("/metrics.json").json()["delivery"]["waiting"] > 0


def test_the_demo_shows_the_incident(demo):
    report = closeout("report", "--dir", demo.root, "--json").json

    shares = [day["warmStartShare"]["ratio"] for day in report["system"]["byDay"]]
    assert shares[0] > 0.7
    assert shares[-1] < 0.1
    assert report["system"]["setupReasons"][0]["reason"] == "workload_unverified"
    assert all(report["data"][key] for key in ("closed", "fromPoint", "swept", "quarantined"))
