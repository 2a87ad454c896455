import pytest

from pipelines.core.times import parse_ms
from pipelines.definitions import build_definitions
from pipelines.report.shapes.report import Report
from tests.delivery.executions import opened, owe
from tests.support.command import closeout
from tests.support.events import DAY, HOUR, MINUTE, SECOND
from tests.support.folder import AS_OF, assert_holds
from tests.support.server import client_on
from tests.support.shapes import assert_conforms
from tests.web.markup import text_of

NOW = parse_ms(AS_OF)


@pytest.fixture
def folder(example_copy):
    return example_copy


def test_the_report_and_the_tab_account_for_every_verdict(checks, github, folder, store, time):
    for seconds in (1, 2, 3, 4, 600):
        delivered_at = NOW - DAY + seconds * SECOND
        owe(store, f"after {seconds} s", completed_at=NOW - DAY, delivered_at=delivered_at)
    owe(store, "<b>late", 2, completed_at=NOW - 30 * MINUTE - 1, repo="Org2/API")
    owe(store, "in time", 2, completed_at=NOW - 30 * MINUTE)
    owe(store, "refused", delivery_refused_at=NOW, refusal="No commit found")
    owe(store, "expired", completed_at=NOW - 7 * DAY - 1)
    owe(store, "before the range", completed_at=NOW - 40 * DAY)
    owe(store, "not owed", installation_id=None)
    store.query("insert into withheld_reviews values ('r1', 'org1/api', 'in doubt', ?)", [NOW])
    time.ms = NOW
    github.set_remaining(2, 0)
    opened(checks, "unfinished", installation=2)
    folder.refresh_delivery()

    report = folder.report(from_day="2026-10-01", to_day="2026-10-10")
    delivery = report["delivery"]
    assert delivery["outstanding"]
    assert delivery["withheldReviews"]
    assert_conforms(report, Report)
    assert_holds(
        delivery,
        {
            **{"owed": 9, "delivered": 5, "refused": 1, "waiting": 2, "expired": 1},
            **{"p50Ms": 3 * SECOND, "p95Ms": 600 * SECOND},
            "oldestWaiting": {"executionId": "<b>late", "waitedMs": HOUR // 2 + 1},
            "installations": [
                {
                    **{"installationId": 2, "backlog": 2, "quotaRemaining": 0, "quotaLimit": 5000},
                    "pausedUntilAt": "2026-10-10T01:15:00Z",
                },
                {"installationId": 1, "owed": 7, "backlog": 0, "quotaLimit": None},
            ],
            "notDelivered": [
                {"executionId": id} for id in ("<b>late", "in time", "expired", "refused")
            ],
        },
    )
    assert [day["delivered"] for day in delivery["byDay"]] == [0] * 8 + [5, 0]
    assert folder.report(repository="org2/api")["delivery"]["owed"] == 2
    (warning,) = folder.warnings["none_waiting_over_30_minutes"]
    assert "<b>late" in str(warning)

    page = client_on(folder).get("/metrics/delivery?from=2026-10-01&to=2026-10-10")
    assert "<b>late" not in page.text
    for words in ("<b>late", "0 of 5,000", "paused until", "No commit found"):
        assert words in text_of(page)
    assert "5 delivered" in closeout("report", "--dir", folder.root).out


def test_delivery_that_was_just_set_up_shows_as_empty(github, folder):
    client = client_on(folder)
    assert folder.report()["delivery"] is None
    assert "Nothing is published yet" in text_of(client.get("/metrics/delivery"))

    folder.refresh_delivery()
    empty = {"owed": 0, "p50Ms": None, "oldestWaiting": None, "installations": []}
    assert_holds(folder.report()["delivery"], empty)
    assert "no verdict is waiting" in text_of(client.get("/metrics/delivery"))


def test_without_the_setting_there_is_no_key_tab_schedule_or_request(folder, sent):
    client, definitions = client_on(folder), build_definitions(folder.settings)

    assert "delivery" not in folder.report()
    assert "/metrics/delivery" not in client.get("/metrics").text
    assert client.get("/metrics/delivery").status_code == 404
    assert [schedule.name for schedule in definitions.schedules] == ["daily_refresh"]
    assert "delivery" not in {spec.group_name for spec in definitions.resolve_all_asset_specs()}
    closeout("checks", "sweep", "--dir", folder.root).assert_refused("Delivery is off")
    assert not folder.settings.folder.delivery_store.exists()
    assert sent == []


def test_the_demos_rows_are_never_sent_even_with_the_setting(github, folder, store):
    owe(store)
    folder.settings.folder.demo_marker.write_text("{}")
    result = closeout("checks", "conclude", "e1", "success", "--dir", folder.root)
    result.assert_refused("synthetic")
    assert github.calls == []


def test_all_is_delivered_only_when_nothing_is_outstanding_in_any_range(github, folder, store):
    def tab():
        folder.refresh_delivery()
        return text_of(client_on(folder).get("/metrics/delivery?from=2026-10-10&to=2026-10-10"))

    assert "Every verdict was delivered." in tab()
    owe(store, "given up", completed_at=NOW - 8 * DAY, delivery_refused_at=NOW - 8 * DAY)
    assert "1 of the last 30 days got a refusal" in tab()
    owe(store, "waits", completed_at=NOW - 4 * DAY)
    owe(store, "lapsed", completed_at=NOW - 12 * DAY)
    owe(store, "stuck", status="queued", completed_at=None, opened_at=NOW - 5 * DAY)

    page = tab()
    assert ("Every verdict was delivered." in page, "Never concluded" in page) == (False, True)
    outstanding = folder.report(from_day="2026-10-10")["delivery"]["outstanding"]
    assert [(one["executionId"], one["repository"], one["state"]) for one in outstanding] == [
        ("waits", "org1/api", "waiting"),
        ("lapsed", "org1/api", "expired"),
        ("stuck", "org1/api", "unconcluded"),
    ]


def test_the_tab_follows_each_call_and_sweep_without_a_refresh(checks, github, folder, time):
    client, time.ms = client_on(folder), NOW

    def shown():
        delivery = client.get("/metrics.json?to=2026-10-10").json()["delivery"]
        return delivery["waiting"], delivery["delivered"], delivery["oldestWaiting"]

    assert shown() == (0, 0, None)
    github.failing.add("org1/api")
    opened(checks)
    assert checks.conclude("e1", "success") == "undelivered"
    assert shown()[:2] == (1, 0)
    assert "Every verdict was delivered" not in text_of(client.get("/metrics/delivery"))

    time.advance(HOUR)
    checks.sweep()
    assert shown()[2]["waitedMs"] >= HOUR
    github.failing.clear()
    time.advance(10 * MINUTE)
    checks.sweep()
    assert shown() == (0, 1, None)
    assert "owed" not in text_of(client.get("/metrics/delivery")).lower().split()
