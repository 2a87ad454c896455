"""How often comparisons, burn alerts and cost alerts are right, on seeded synthetic runs.

`make bench BENCH='--only simulations'` prints the figures.
"""

import math
import random
from bisect import bisect_left
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate

import polars as pl

from pipelines.report.alerts.costs import CostDay, watch_cost
from pipelines.report.comparing.verdicts import estimates, verdicts
from pipelines.report.goals.burn import WATCHED_HOURS, Count, is_burning
from tests.benchmarks.measure import share_line

HOURS_KNOWN = 28 * 24


@dataclass(frozen=True)
class World:
    """Two versions. Repositories differ, and so do the pull requests within one."""

    runs_a: int = 300
    runs_b: int = 300
    success: float = 0.9
    repositories: int = 5
    runs_in_a_cluster: int = 1
    is_mixed_unevenly: bool = False  # B gets more of the hard repositories.
    has_whole_minutes: bool = False
    more_success: float = 0.0
    time_factor: float = 1.0
    cost_factor: float = 1.0

    def draw(self, rng):
        rows = []
        for is_b, runs in ((False, self.runs_a), (True, self.runs_b)):
            for cluster in range(runs // self.runs_in_a_cluster):
                lean = (
                    rng.random() ** (0.4 if is_b else 2.5)
                    if self.is_mixed_unevenly
                    else rng.random()
                )
                repository = int(lean * self.repositories)
                rows += self._cluster(rng, is_b, repository, f"{is_b}{cluster}")
        columns = ("is_b", "repository", "cluster", "is_success", "wall_ms", "cost_usd")
        return pl.DataFrame(rows, columns, orient="row").with_columns(weight=1.0, has_ended=True)

    def _cluster(self, rng, is_b, repository, cluster):
        hardness = (repository + 0.5) / self.repositories
        failure = (1 - self.success) * 2 * hardness - self.more_success * is_b
        luck, size = rng.random(), rng.gauss(hardness, 0.5)
        for _ in range(self.runs_in_a_cluster):
            is_success = (luck if rng.random() < 0.6 else rng.random()) >= failure
            wall = 60_000 * math.exp(rng.gauss(size, 0.5)) * self.time_factor**is_b
            cost = 0.2 * math.exp(rng.gauss(size, 0.8)) * self.cost_factor**is_b
            wall = math.ceil(wall / 60_000) * 60_000.0 if self.has_whole_minutes else wall
            yield is_b, repository, cluster, is_success, wall, cost


EQUAL = {
    "300 runs a side": World(),
    "35 runs a side": World(35, 35),
    "40 runs against 1,000, with 97% success": World(1000, 40, success=0.97),
    "600 a side, ten to a pull request": World(600, 600, runs_in_a_cluster=10),
    "B on the harder repositories": World(is_mixed_unevenly=True),
    "200 small repositories": World(repositories=200),
    "Durations in whole minutes": World(has_whole_minutes=True),
}
DIFFERENT = {
    "Success 80% to 90%, 500 runs a side": (
        World(500, 500, success=0.8, more_success=0.11),
        "runSuccessRate",
    ),
    "A quarter quicker, 300 a side": (World(time_factor=0.75), "p50Ms"),
    "A third cheaper, 300 a side": (World(cost_factor=2 / 3), "dollarsPerSuccess"),
    "The same, with B on the harder repositories": (
        World(cost_factor=2 / 3, is_mixed_unevenly=True),
        "dollarsPerSuccess",
    ),
}


def called_different(world, trials, seed=1):
    rng = random.Random(seed)
    said = (verdicts(estimates(world.draw(rng))).values() for _ in range(trials))
    return sum(set(three) != {"unclear"} for three in said) / trials


def found_better(world, metric, trials, seed=2):
    rng = random.Random(seed)
    said = (verdicts(estimates(world.draw(rng)))[metric] for _ in range(trials))
    return sum(verdict == "better" for verdict in said) / trials


class Stream:
    """Runs that arrive at random, after four known weeks. Time is in hours."""

    def __init__(self, rng, hours, failure, runs_an_hour=29, usual=0.03):
        self.times, at = [], -24.0
        while (at := at + rng.expovariate(runs_an_hour)) < hours:
            self.times.append(at)
        bad = (rng.random() < (failure if at > 0 else usual) for at in self.times)
        self.bad = [0, *accumulate(bad)]
        known = (HOURS_KNOWN - 24) * runs_an_hour
        self.known = Count(round(rng.gauss(known * usual, (known * usual) ** 0.5)), known)

    def _between(self, start, end):
        first, last = (bisect_left(self.times, at) for at in (start, end))
        return Count(self.bad[last] - self.bad[first], last - first)

    def is_flagged(self, at):
        for hours in WATCHED_HOURS:
            earlier = self._between(at - 24, at - hours)
            before = Count(self.known.bad + earlier.bad, self.known.total + earlier.total)
            if is_burning(self._between(at - hours, at), before, 0.95):
                return True
        return False


def minutes_to_an_alert(trials, minutes_between_looks, seed=3):
    """After a fall from 97% to 50%, in order. The looks start at a random moment."""
    rng, waits = random.Random(seed), []
    for _ in range(trials):
        stream, first = Stream(rng, 6, 0.5), rng.random() * minutes_between_looks
        looks = (
            first + look * minutes_between_looks for look in range(300 // minutes_between_looks)
        )
        waits.append(next((at for at in looks if stream.is_flagged(at / 60)), math.inf))
    return sorted(waits)


def false_burns_a_year(years, seed=4):
    """With a look right after every bad run, which no schedule can outdo."""
    rng, alarms = random.Random(seed), 0
    for _ in range(years * 12):
        stream, quiet_until = Stream(rng, 730, 0.03), 0
        for number, at in enumerate(stream.times):
            is_bad = stream.bad[number + 1] > stream.bad[number]
            if is_bad and at > quiet_until and stream.is_flagged(at + 1e-9):
                alarms, quiet_until = alarms + 1, at + 6
    return alarms / years


def _cost_days(rng, days, runs, dear_from):
    for number in range(days):
        level = rng.gauss(0, 0.1) + math.log(2) * (number >= dear_from)
        made = [(math.exp(rng.gauss(level, 0.8)), rng.random() < 0.9) for _ in range(runs)]
        good = [cost for cost, is_success in made if is_success]
        sums = sum(c for c, _ in made), len(good), sum(c * c for c, _ in made), sum(good), len(good)
        yield CostDay(date(2026, 1, 1) + timedelta(number), *sums)


def cost_incidents(trials, days, runs, dear_from=math.inf, seed=5):
    """The first day of each, for every trial. Costs vary by a tenth from day to day."""
    rng = random.Random(seed)
    histories = (
        watch_cost(_cost_days(rng, days, runs, dear_from), date.max)[1] for _ in range(trials)
    )
    return [[(day - date(2026, 1, 1)).days for day in starts] for starts in histories]


def simulations(bench):
    trials = bench.size(2_000)
    for title, world in EQUAL.items():
        share_line(
            f"Equal versions called different: {title}", called_different(world, trials), most=0.05
        )
    for title, (world, metric) in DIFFERENT.items():
        share_line(f"Found: {title}", found_better(world, metric, trials // 2))
    for minutes in (1, 15):
        waits = minutes_to_an_alert(2 * trials, minutes)
        share_line(
            f"A fall to 50% flagged within the hour, looking every {minutes} min"
            f" (median {waits[trials]:.0f} min)",
            bisect_left(waits, 60) / len(waits),
            least=0.95,
        )
    share_line("False burn alerts a year", false_burns_a_year(bench.size(100)), most=1, form=".2f")
    for runs in (85, 700):
        caught = [28 in firsts for firsts in cost_incidents(trials // 4 + 1, 29, runs, 28)]
        share_line(
            f"A doubled cost flagged on its first day, {runs} runs a day", sum(caught) / len(caught)
        )
        false = list(map(len, cost_incidents(trials // 40 + 1, 365, runs)))
        share_line("↳ false cost alerts a year", sum(false) / len(false), most=1, form=".2f")
