import pytest

from tests.benchmarks.alert_simulation import caught_on_the_first_day, false_alarms


@pytest.mark.parametrize("deviation", [0, 0.04])
def test_a_fall_to_half_is_caught_as_often_as_the_readme_says(deviation):
    assert caught_on_the_first_day(2000, deviation) >= 0.95


@pytest.mark.parametrize("runs_a_day", [85, 700])
def test_ninety_steady_days_looked_at_every_quarter_hour_raise_one_false_alarm_at_most(runs_a_day):
    assert false_alarms(20, 0.04, runs_a_day) <= 1
