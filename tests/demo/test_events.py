import gzip
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from statistics import median

import msgspec
import pytest

from pipelines.demo.days import INCIDENT_DAYS_AGO
from pipelines.demo.events import write_events
from tests.support.events import DAY, T0
from tests.support.reference import resolve

NOW = datetime.fromtimestamp(T0 / 1000, UTC)
DAYS = 18
WARM = {"resident", "resident_restored"}
COLD = {"sandbox_snapshot", "sandbox_fresh", "sandbox_seed_failed"}


def read_lines(inbox):
    return [
        line
        for path in sorted(inbox.iterdir())
        for line in (gzip.decompress if path.suffix == ".gz" else bytes)(
            path.read_bytes()
        ).splitlines()
    ]


def read_events(inbox):
    """Every event but the torn line and the unknown status, which the model cannot play."""
    events = [msgspec.json.decode(line) for line in read_lines(inbox) if line.endswith(b"}")]
    return [event for event in events if event.get("status") != "finished"]


def contents(inbox):
    return {path.name: path.read_bytes() for path in inbox.iterdir()}


def finished(resolution, *days_ago):
    runs = resolution.runs.values()
    return [run for run in runs if T0 // DAY - run["finished_ms"] // DAY in days_ago]


def share(runs, column, *words):
    return sum(run[column] in words for run in runs) / len(runs)


def warm_share(runs):
    return share([run for run in runs if run["workspace"] in WARM | COLD], "workspace", *WARM)


@pytest.fixture(scope="module")
def inbox(tmp_path_factory):
    inbox = tmp_path_factory.mktemp("inbox")
    write_events(inbox, NOW, days=DAYS)
    return inbox


@pytest.fixture(scope="module")
def events(inbox):
    return read_events(inbox)


@pytest.fixture(scope="module")
def resolution(events):
    return resolve(events, T0)


def test_each_day_has_one_file_and_older_ones_are_compressed(inbox):
    names = sorted(contents(inbox))
    assert len(names) == DAYS
    assert (names[0], names[-1]) == ("2026-09-22.jsonl.gz", "2026-10-09.jsonl")


def test_the_seed_and_the_instant_decide_the_bytes(tmp_path):
    elsewhere = NOW.astimezone(timezone(timedelta(hours=13)))
    for name, now, seed in [("first", NOW, 1), ("again", elsewhere, 1), ("other", NOW, 2)]:
        write_events(tmp_path / name, now, days=9, runs_per_day=20, seed=seed)
    assert contents(tmp_path / "first") == contents(tmp_path / "again")
    assert contents(tmp_path / "first") != contents(tmp_path / "other")


@pytest.mark.parametrize("now_ms", [T0, T0 - DAY // 2, T0 + DAY // 2 - 1_000])
def test_nothing_finishes_after_now_and_a_live_run_is_not_swept(tmp_path, now_ms):
    write_events(tmp_path, datetime.fromtimestamp(now_ms / 1000, UTC), days=2, runs_per_day=200)
    events = read_events(tmp_path)
    assert max(event.get("record", event).get("finishedAt", 0) for event in events) <= now_ms

    with_lists = resolve(events, now_ms).states
    without = resolve([event for event in events if "liveRunIds" not in event], now_ms).states
    assert ("awaitingSuccessor", "swept") in {(with_lists[id], without[id]) for id in with_lists}


def test_weekends_are_quieter(resolution):
    tuesday, sunday = len(finished(resolution, 10)), len(finished(resolution, 12))
    assert 450 < sunday < 600 < 700 < tuesday < 900


def test_the_steady_state_is_healthy(resolution):
    runs = finished(resolution, *range(INCIDENT_DAYS_AGO + 1, 15))
    decided = [run for run in runs if run["outcome"] != "cancellation"]
    assert warm_share(runs) == pytest.approx(0.79, abs=0.02)
    assert share(decided, "outcome", "success") == pytest.approx(0.93, abs=0.01)
    assert share(runs, "workspace", "none") == pytest.approx(0.01, abs=0.005)


def test_the_warm_share_falls_over_three_days(resolution):
    shares = [warm_share(finished(resolution, INCIDENT_DAYS_AGO - day)) for day in range(-1, 3)]
    assert shares == pytest.approx([0.79, 0.50, 0.22, 0.04], abs=0.06)


def test_the_last_week_has_the_mix_of_the_real_incident(resolution):
    # The real week's counts, without its 27 resumed runs.
    week = finished(resolution, *range(7))
    assert share(week, "workspace", *WARM) == pytest.approx(207 / 567, abs=0.08)
    assert share(week, "setup_reason", "workload_unverified") == pytest.approx(308 / 567, abs=0.08)
    assert share(week, "workspace", "sandbox_seed_failed") == pytest.approx(50 / 567, abs=0.02)
    assert share(week, "workspace", "none") == pytest.approx(24 / 567, abs=0.015)


def test_cold_starts_are_slower_to_be_ready(events, resolution):
    def median_ready_ms(workspaces):
        return median(
            record["diagnosis"]["shape"]["gettingReadyMs"]
            for event in events
            if (record := event.get("record"))
            and resolution.runs[record["id"]]["workspace"] in workspaces
        )

    assert median_ready_ms(COLD) > 10 * median_ready_ms(WARM)


def test_the_first_days_are_narrow_points(events, resolution):
    widths = {(len(event["blobs"]), len(event["doubles"])) for event in events if "blobs" in event}
    assert widths == {(16, 20), (8, 7)}
    assert share(finished(resolution, DAYS - 1), "outcome", None) > 0.99


def test_every_state_and_surface_appears(resolution):
    states = {"closed", "fromPoint", "swept", "awaitingSuccessor", "provisional"}
    assert set(resolution.states.values()) == states
    surfaces = {run["surface"] for run in resolution.runs.values()}
    assert surfaces == {"slack", "mcp", "web", "http", "cli", None}


def test_puts_are_retried_and_a_few_disagree(inbox, resolution):
    lines = read_lines(inbox)
    assert len(lines) - len(set(lines)) > 100
    assert 0 < len(resolution.conflicts) < 15


def test_pull_requests_are_reviewed_one_to_five_times(events):
    records = {event["record"]["id"]: event["record"] for event in events if "record" in event}
    reviews = Counter((r["repo"], r["targetPr"]) for r in records.values() if "targetPr" in r)
    assert set(reviews.values()) == {1, 2, 3, 4, 5}
