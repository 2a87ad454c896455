"""Timing, and the lines of the benchmark's table."""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

GIB = 1024**3
MISSED = []  # The lines of this run that missed a target.


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int = 0


# A child's peak memory starts at its parent's, so a small process of its own launches each.
# The kernel's peak is of one process, so the sum with its workers is sampled too.
_LAUNCHER = """
import os, sys, threading, time

def resident(pid):
    try:
        with open(f"/proc/{pid}/statm") as sizes, open(f"/proc/{pid}/task/{pid}/children") as pids:
            own = int(sizes.read().split()[1]) * os.sysconf("SC_PAGESIZE")
            return own + sum(map(resident, pids.read().split()))
    except OSError:
        return 0

def sample():
    while True:
        samples.append(resident(child))
        time.sleep(0.1)

samples = []
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
threading.Thread(target=sample, daemon=True).start()
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, max(usage.ru_maxrss * 1024, *samples, 0))
sys.exit(status != 0)
"""


def process(*command):
    """A whole process: its wall time and its peak resident memory, its workers' included."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seconds, peak_bytes = done.stdout.split()
    return Cost(float(seconds), int(peak_bytes))


def call(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return Cost(time.perf_counter() - started)


def medians(repeats, *measurements):
    """The measurements take turns, so that a slow minute of the machine falls on them alike."""
    rounds = [[measure() for measure in measurements] for _ in range(repeats)]
    return [
        Cost(statistics.median(c.seconds for c in costs), max(c.peak_bytes for c in costs))
        for costs in zip(*rounds, strict=True)
    ]


def line(work, ours, against, most=None, most_gib=None):
    ratio = ours.seconds / against.seconds
    verdict = "" if most is None else f"{most}: {'met' if ratio <= most else '**missed**'}"
    memory = f"{ours.peak_bytes / GIB:.2f} GiB" if ours.peak_bytes else ""
    if most_gib:
        memory += f" ({most_gib}: {'met' if ours.peak_bytes < most_gib * GIB else '**missed**'})"
    cells = [
        work,
        f"{ours.seconds:.3g} s",
        f"{against.seconds:.3g} s",
        f"{ratio:.3g}",
        verdict,
        memory,
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    if "missed" in verdict + memory:
        MISSED.append(work)


def share_line(work, value, *, least=None, most=None, form=".1%"):
    """A figure of a simulation, which has no yardstick."""
    verdict = ""
    if least is not None or most is not None:
        is_met = value >= least if most is None else value <= most
        verdict = f"{least or most:{form}}: {'met' if is_met else '**missed**'}"
        MISSED.extend([work] * (not is_met))
    print(f"| {work} | {value:{form}} |  |  | {verdict} |  |", flush=True)
