"""Whole days of runs with a chosen warm share."""

from tests.support.events import DAY, HOUR, T0, close

WARM = {"requested": "resident"}
COLD = WARM | {"reason": "workload_unverified", "seeding": "snapshot"}
USUAL_COLD = COLD | {"reason": "fleet_draining"}


def day_of_runs(day, cold=0, runs=100, **broken):
    """Day 0 is that of T0. A fifth are cold anyway; ``cold`` more get ``broken``, or are cold."""

    def fields(n):
        if n >= runs - cold:
            return {"setup": COLD} if not broken else {"setup": WARM} | broken
        return {"setup": USUAL_COLD if n < runs // 5 else WARM}

    return [
        close(f"d{day}-{n}", **{"finishedAt": T0 + day * DAY, "repo": f"acme/r{n % 4}"} | fields(n))
        for n in range(runs)
    ]


def steady_days(first=-10, last=-1):
    return [run for day in range(first, last + 1) for run in day_of_runs(day)]


def night_after(day):
    return T0 + day * DAY + 12 * HOUR + HOUR // 4
