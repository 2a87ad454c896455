"""Task flow at 100,000 tasks and 1,000,000 events, against a tenth of that."""

import random
import shutil
from datetime import timedelta
from functools import partial
from itertools import pairwise

from pipelines.flow.series import read_series
from tests.benchmarks.measure import call, line, medians, process
from tests.support.command import COMMAND
from tests.support.flow_replay import BANDS
from tests.support.folder import AS_OF, Folder
from tests.support.tracker import NOW, Tracker, ago

PROJECT = "synthetic"
SAMPLES = 180
# Eight transitions, one of them a rejection. With two pull request events, ten events a task.
PATH = ("To do", "Doing", "Blocked", "Doing", "Review", "Doing", "Review", "Sign-off", "Done")
AGENTS = ("coder", "fixer", "migrator")
# Every twentieth task stops short, by going through the same statuses to one of these.
UNFINISHED = ("To do", "Review", "Doing")


def write_exports(folder, tasks):
    """All in one project and inside the window, so that the metrics read every row."""
    rng, tracker = random.Random(1), Tracker()
    tracker.project(PROJECT)
    for agent in AGENTS:
        tracker.agent(agent)
    tracker.write(folder)
    directory = folder.root / "tracker"
    with (
        (directory / "tasks.csv").open("w") as task_file,
        (directory / "links.csv").open("w") as link_file,
        (directory / "flow_events.csv").open("w") as event_file,
    ):
        task_file.write("id,project_id,status,created_at,assignee_id,title\n")
        link_file.write("from_task_id,to_task_id,type\n")
        event_file.write(
            "id,task_id,project_id,occurred_at,assignee_id,type,from_status,to_status,pr_id\n"
        )
        for task in range(tasks):
            path = PATH if task % 20 else (*PATH[:-1], UNFINISHED[task % 3])
            agent = rng.choice(AGENTS)
            at = NOW - timedelta(days=rng.uniform(10, SAMPLES - 2))
            assignee = "" if path[-1] == "To do" else agent
            task_file.write(f"t{task},{PROJECT},{path[-1]},{at},{assignee},Task {task}\n")
            if task % 10 == 0:
                link_file.write(f"t{task + rng.randrange(1, 40)},t{task},BLOCKS\n")
            events = [f"STATUS_TRANSITION,{a},{b}," for a, b in pairwise(path)]
            events.insert(3, f"PR_OPENED,,,{task}")
            events.append(f"PR_MERGED,,,{task}")
            for number, event in enumerate(events):
                at += timedelta(hours=rng.uniform(0.1, 23))
                event_file.write(f"e{task}-{number},t{task},{PROJECT},{at},{agent},{event}\n")


def refresh(folder, exports):
    shutil.rmtree(folder.root)
    shutil.copytree(exports.root, folder.root)
    return process(*COMMAND, "refresh", "--dir", folder.root, "--as-of", AS_OF)


def metrics(folder):
    return read_series(folder.settings.folder, PROJECT, ago((SAMPLES - 1) * 24))


def assert_whole(series, tasks):
    finished = tasks - len(range(0, tasks, 20))
    assert len(series["cumulativeFlow"]) == series["window"]["bucketCount"] == SAMPLES
    assert sum(series["cumulativeFlow"][-1][band] for band in BANDS) == tasks
    assert sum(p["totalTransitions"] for p in series["rework"]["points"]) == tasks * (len(PATH) - 1)
    assert sum(point["completions"] for point in series["throughput"]) == finished
    assert sum(row["taskCount"] for row in series["cycleTimeByAgentClass"]) == finished


def flow(bench):
    sizes = (bench.size(100_000), bench.size(10_000))
    exports = [Folder(bench.work / f"flow-exports-{name}") for name in ("whole", "tenth")]
    folders = [Folder(bench.work / f"flow-{name}") for name in ("whole", "tenth")]
    for folder, tasks in zip(exports, sizes, strict=True):
        write_exports(folder, tasks)
    refreshes = medians(
        bench.repeats, *(partial(refresh, *pair) for pair in zip(folders, exports, strict=True))
    )
    for folder, tasks in zip(folders, sizes, strict=True):
        assert_whole(metrics(folder), tasks)
        assert folder.sql("select count(*) as n from raw_flow_events") == [{"n": 10 * tasks}]
    reads = medians(bench.repeats + 2, *(partial(call, metrics, folder) for folder in folders))
    size = f"{sizes[0]:,} tasks and {10 * sizes[0]:,} events"
    line(f"Flow refresh, {size}, against a tenth of them", *refreshes, 12)
    line(f"Flow metrics of them, {SAMPLES} samples, against a tenth", *reads, 12)
