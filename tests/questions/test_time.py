"""The report's time zone, its hours, and queue time."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from pipelines.answers.links import Links
from pipelines.answers.periods import periods
from pipelines.core.errors import BadParameterError
from pipelines.core.times import parse_ms
from pipelines.report.aggregates import local_day
from pipelines.report.alerts.watch import alerts_in
from pipelines.report.scope import Scope
from pipelines.report.shapes.report import Report
from pipelines.warehouse.connection import connect
from tests.support.command import closeout
from tests.support.days import day_of_runs, night_after, steady_days
from tests.support.events import HOUR, MINUTE, SECOND, T0, close, own_run
from tests.support.folder import Folder
from tests.support.sections import section
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.web.markup import rows_of, text_of

AUTUMN = {"from_day": "2026-10-24", "to_day": "2026-10-26", "time_zone": "europe/berlin"}


@pytest.fixture(scope="module")
def hourly(tmp_path_factory):
    """A run every hour, on the half hour, around both of Berlin's clock changes."""
    folder = Folder(tmp_path_factory.mktemp("hourly"))
    starts = (parse_ms("2026-03-27T00:30Z"), parse_ms("2026-10-20T00:30Z"))
    times = [start + hour * HOUR for start in starts for hour in range(8 * 24)]
    failed = parse_ms("2026-10-25T01:30Z")
    folder.write(
        "a.jsonl", [own_run(at, "error" if at == failed else "success", at) for at in times]
    )
    folder.refresh("2026-10-27T23:45:00Z")
    return folder


def test_a_day_with_a_clock_change_has_23_or_25_hours(hourly):
    spring = AUTUMN | {"from_day": "2026-03-28", "to_day": "2026-03-30"}
    for selection, runs in ((spring, [24, 23, 24]), (AUTUMN, [24, 25, 24])):
        assert [day["runs"] for day in hourly.report(**selection)["usage"]["byDay"]] == runs
    before = hourly.report(**AUTUMN)["previous"]
    assert (before["range"]["from"], before["usage"]["runs"], before["isCutShort"]) == (
        "2026-10-21",
        72,
        False,
    )


def test_the_repeated_hour_is_kept_separate_and_each_hour_leads_to_its_runs(hourly):
    day = AUTUMN | {"from_day": "2026-10-25", "to_day": "2026-10-25"}
    report, client = hourly.report(**day, interval="hour"), client_on(hourly)
    assert_conforms(report, Report)
    hours = report["system"]["byHour"]
    assert [hour["runs"] for hour in report["usage"]["byHour"]] == [1] * 25
    assert [(hour["at"], hour["runSuccessRate"]["good"]) for hour in hours[2:4]] == [
        ("2026-10-25T02:00:00+02:00", 1),
        ("2026-10-25T02:00:00+01:00", 0),
    ]
    links = Links(carried={"from": "2026-10-25", "to": "2026-10-25", "tz": "Europe/Berlin"})
    (row,) = rows_of(client.get(periods(report, links)[3].links.to("/runs.csv")))
    assert row["outcome"] == "error"
    assert "2026-10-25 02:30 CET" in text_of(client.get(links.runs(outcome="error")))
    assert "Run success rate each hour" in text_of(
        client.get(links.to("/metrics/health", interval="hour"))
    )
    assert "byHour" not in hourly.report()["usage"]


def test_the_setting_moves_today_and_a_typed_zone_overrides_it(hourly, tmp_path):
    folder = Folder(tmp_path)
    (folder.root / "snapshots").symlink_to(hourly.root / "snapshots")
    folder.configure('[report]\ntime_zone = "Asia/Kolkata"')
    report = folder.report(interval="hour")
    assert (report["range"]["to"], report["partialDay"]) == ("2026-10-28", "2026-10-28")
    assert report["usage"]["byHour"][0]["at"] == "2026-10-22T00:00:00+05:30"
    out = closeout("report", "--tz", "UTC", "--interval", "hour", "--dir", folder.root).out
    assert out.startswith("2026-10-21 to 2026-10-27 (UTC)")
    assert "2026-10-25 01:00 UTC" in out


@pytest.mark.parametrize(
    "zone", ["America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Apia"]
)
@pytest.mark.parametrize("year", [2011, 2026])
def test_days_in_sql_are_those_of_zoneinfo(zone, year):
    now = datetime.now(UTC)
    scope = Scope(now, now, time_zone=zone).over(date(year, 1, 2), date(year, 12, 31))
    step = timedelta(minutes=30)
    instants = "range(?::timestamp, ?::timestamp, ?::interval) as r(t)"
    query = f"select t, {local_day(scope, 't')} from {instants}"
    with connect() as connection:
        rows = connection.execute(query, [scope.from_at, scope.until_at, step]).fetchall()
    assert [
        t for t, day in rows if t.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).date() != day
    ] == []
    assert (rows[0][1], rows[-1][1]) == (scope.days[0], scope.days[-1])


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"time_zone": "Berlin"}, "`tz` is 'Berlin'"),
        ({"time_zone": "../../etc/passwd"}, "`tz`"),
        ({"interval": "week"}, "`interval` is 'week'"),
        ({"interval": "hour", "from_day": "2026-10-13"}, "14 days at most, and the range has 15"),
    ],
)
def test_a_bad_zone_or_interval_is_named(hourly, selection, message):
    with pytest.raises(BadParameterError, match=message):
        hourly.report(**selection)


def test_an_alert_falls_on_the_zones_day(folder):
    folder.write("a.jsonl", steady_days() + day_of_runs(0, 30))
    folder.refresh(night_after(1))
    days = {
        zone: [
            a["day"]
            for a in section(folder, alerts_in, folder.settings, time_zone=zone)
            if a["metric"] == "warmStartShare"
        ]
        for zone in ("UTC", "Pacific/Auckland")
    }
    assert days == {"UTC": ["2026-10-09"], "Pacific/Auckland": ["2026-10-10"]}


def test_time_in_the_queue_is_apart_from_time_at_work(folder):
    events = [
        close("a", receivedAt=T0 - MINUTE - 5 * SECOND),
        close("silent"),
        close("skewed", receivedAt=T0),
        own_run("b", took=2 * MINUTE, requestedAt=T0 - 9 * MINUTE),
    ]
    folder.write("a.jsonl", events)
    folder.refresh()

    assert folder.report(agent="*")["usage"]["queue"] == {
        "runs": 2,
        "queued": {"p50Ms": 5 * SECOND, "p95Ms": 7 * MINUTE},
        "worked": {"p50Ms": MINUTE, "p95Ms": 2 * MINUTE},
    }
    assert len(rows_of(client_on(folder).get("/runs.csv?agent=*&queue=known"))) == 2
