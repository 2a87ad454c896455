"""How often the alerts catch a collapse, and how often they cry wolf, on seeded synthetic days.

Run it with `python -m tests.benchmarks.alert_simulation`.
"""

import random
from datetime import date, timedelta
from itertools import accumulate, repeat
from operator import gt

from pipelines.core.settings import ReportSettings
from pipelines.report.alerts.shares import DayCount, Health, ShareWatch, share_metrics

LOOKS_A_DAY = 96
# Each metric's usual share of bad runs, and its daily deviation against the warm share's.
USUAL = {
    "warmStartShare": (0.21, 1),
    "runSuccessRate": (0.07, 0.5),
    "lostAtSetup": (0.01, 0.125),
    "setupRecordedShare": (0.03, 0.25),
    "outcomeRecordedShare": (0.0, 0),
}
MINIMUM = {metric.name: metric.minimum_change for metric in share_metrics(ReportSettings())}


def play_day(watch, rng, number, runs_a_day, bad_share, looks):
    """Whether any look at the day raised an alert."""
    day = date(2026, 1, 1) + timedelta(number)
    runs = max(round(rng.gauss(runs_a_day, runs_a_day**0.5)), 1)
    bad = list(accumulate(map(gt, repeat(bad_share, runs), iter(rng.random, None))))
    seen = {runs * look // looks for look in range(1, looks)} - {0}
    early = any(watch.judge(DayCount(day, bad[n - 1], n, n, True)) is Health.ALERT for n in seen)
    count = DayCount(day, bad[-1], runs, runs)
    health = watch.judge(count)
    watch.remember(count, health)
    return early or health is Health.ALERT, health


def caught_on_the_first_day(trials, deviation, runs_a_day=85, history=28, seed=1):
    """The share of falls from 79% to 50% that one look, after the day, catches."""
    rng, caught = random.Random(seed), 0
    for _ in range(trials):
        watch = ShareWatch(MINIMUM["warmStartShare"])
        for number in range(history):
            play_day(watch, rng, number, runs_a_day, rng.gauss(0.21, deviation), 1)
        caught += play_day(watch, rng, history, runs_a_day, 0.5, 1)[0]
    return caught / trials


def false_alarms(trials, deviation, runs_a_day, looks=LOOKS_A_DAY, seed=2):
    """Incidents opened in the first 90 steady days, over all five shares, on average."""
    rng, alarms = random.Random(seed), 0
    for _ in range(trials):
        for metric, (usual, scale) in USUAL.items():
            watch, is_open = ShareWatch(MINIMUM[metric]), False
            for number in range(90):
                share = rng.gauss(usual, deviation * scale)
                alerted, health = play_day(watch, rng, number, runs_a_day, share, looks)
                alarms += alerted and not is_open
                is_open = (is_open or alerted) and health is not Health.HEALTHY
    return alarms / trials


if __name__ == "__main__":
    print("| Day-to-day deviation | Caught, 28 days known | Caught, 7 days known | ", end="")
    print("False alarms, 85 a day | False alarms, 700 a day |\n|---|---|---|---|---|")
    for deviation in (0, 0.02, 0.04):
        caught = [caught_on_the_first_day(2000, deviation, history=days) for days in (28, 7)]
        alarms = [false_alarms(200, deviation, runs) for runs in (85, 700)]
        cells = [*(f"{share:.1%}" for share in caught), *(f"{count:.2f}" for count in alarms)]
        print(f"| {deviation * 100:.0f} points | {' | '.join(cells)} |", flush=True)
