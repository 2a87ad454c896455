"""An incident has recovered only when its figure is back near where it was."""

from datetime import date, timedelta

import pytest

from pipelines.report.alerts.bad_data import watch_for_silence, watch_quarantine
from pipelines.report.alerts.costs import CostDay, watch_cost
from pipelines.report.alerts.shares import DayCount, Health, ShareWatch

FIRST, USUAL_DAYS, TODAY = date(2026, 3, 1), 28, date(2027, 1, 1)


def dated(usual, later):
    return {FIRST + timedelta(n): value for n, value in enumerate([usual] * USUAL_DAYS + later)}


def ending(history):
    """How many days after its first the one incident ended, and how."""
    (incident,) = history.incidents
    if recovery := incident["recovery"]:
        how = "new usual" if incident["isNewUsual"] else "recovered"
        first, last = map(date.fromisoformat, (incident["from"], recovery["day"]))
        return (last - first).days, how
    return None


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([1.5, 1.4, 1.2, 1.4], None),
        ([1.5, 1.4, 1.2, 1.4, 1.15, 1.4, 1.4, 1.25, 1.4], (7, "new usual")),
        ([1.5, 1.2, 1.05], (2, "recovered")),
    ],
)
def test_cost(later, expected):
    days = [
        CostDay(day, 50 * each, 50, 50 * each**2, 50 * each, 50)
        for day, each in dated(1, later).items()
    ]
    assert ending(watch_cost(days, TODAY)[0]) == expected


@pytest.mark.parametrize(
    ("later", "expected"),
    [([0, 3, 2], None), ([0, 3, 70], (2, "recovered")), ([0, *[3] * 9], (7, "new usual"))],
)
def test_silence(later, expected):
    runs = dated(80, later)
    assert ending(watch_for_silence(runs, max(runs), TODAY)) == expected


@pytest.mark.parametrize(
    ("later", "expected"),
    [([90, 18], None), ([90, 18, 2], (2, "recovered")), ([90, *[18] * 8], (7, "new usual"))],
)
def test_quarantine(later, expected):
    loads = [
        {"day": day, "accepted": 1000, "quarantined": n, "main_cause": "x", "main_cause_events": n}
        for day, n in dated(0, later).items()
    ]
    assert ending(watch_quarantine(loads)) == expected


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([50, 29, 29, 29], (Health.UNDECIDED, False)),
        ([50, 29, 22], (Health.HEALTHY, True)),
        ([50, *[29] * 7], (Health.HEALTHY, False)),
    ],
)
def test_a_share(later, expected):
    watch = ShareWatch(0.1)
    for day, bad in dated(20, later).items():
        count = DayCount(day, bad, 100, 100)
        last = watch.judge(count), watch.is_near_usual(count)
        watch.remember(count, last[0])
    assert last == expected
