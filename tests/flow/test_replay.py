"""Random histories, against the plain replay. Each has its own projects, in one build."""

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from pipelines.flow.series import read_series
from tests.support.flow_replay import BANDS, Replay, assert_same, instant
from tests.support.folder import Folder
from tests.support.seed import SEED, needs_the_fixed_seed
from tests.support.strategies import among
from tests.support.tracker import WORKFLOW, Tracker, ago

EXAMPLES = 60
# The second project gives the same names other meanings, and leaves the rest to their names.
OTHER_WORKFLOW = (("Doing", "in_progress", False, True), ("Sign-off", "done", True, False))
UNMARKED_WORKFLOW = [(*status, False) for *status, _ in WORKFLOW]
STATUSES = st.sampled_from(["Doing", "Done", *(name for name, *_ in WORKFLOW), "DONE", "Backlog"])
PROJECTS = st.sampled_from(["home", "home", "home", "other"])
CATEGORIES = st.sampled_from([None] * 15 + list(BANDS))
# On a coarse grid, so that events often fall on samples and on each other.
HOURS_AGO = st.integers(-1, 30).map(lambda steps: steps * 12)


@st.composite
def transitions(draw):
    """A walk with ties, missing moves, clocks that run backwards and sequences on some or all."""
    numbered = draw(among("none", "all", "some"))
    status, at, ties, moves = draw(STATUSES), draw(st.integers(10, 30)) * 12, 0, []
    for number in range(draw(st.integers(0, 7))):
        step = draw(among(24, 0, 12, 7.25, 60, *[-18] * (numbered == "all")))
        # The replay tries every arrangement of a tie.
        step, ties = (0, ties + 1) if step == 0 and ties < 3 else (step or 12, 0)
        # Only between ties, since the order within a broken one is anyone's guess.
        if step and draw(st.integers(0, 5)) == 5:
            status = draw(STATUSES)
        at -= step
        sequence = {"none": None, "all": number + 8, "some": 9 - number if number else None}
        moves.append(
            {
                "kind": "STATUS_TRANSITION",
                "at": at,
                "project": draw(PROJECTS),
                "from_status": status,
                "to_status": (status := draw(STATUSES)),
                "from_category": draw(CATEGORIES),
                "to_category": draw(CATEGORIES),
                "assignee_id": draw(among("coder", "lead", "unknown", None)),
                "sequence": sequence[numbered],
            }
        )
    return draw(st.permutations(moves))


PULL_REQUEST_EVENTS = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["PR_REVERTED", "PR_REVERTED", "PR_OPENED", "PR_MERGED"]),
        "at": HOURS_AGO,
        "project": PROJECTS,
        "pr_id": st.sampled_from(["1", "2", None]),
    }
)
TASKS = st.fixed_dictionaries(
    {
        # Without a project, the task was deleted and only its events are left.
        "project": st.sampled_from(["home"] * 5 + ["other", None]),
        "status": STATUSES,
        "created": st.just(400) | HOURS_AGO,
        "updated": st.none() | HOURS_AGO.map(ago),
        "moves": transitions(),
        "pull_requests": st.lists(PULL_REQUEST_EVENTS, max_size=3),
    }
)
WINDOWS = st.tuples(
    st.sampled_from([0, 48, 96, 101]),
    st.sampled_from([336, 240, 180, 500]),
    st.sampled_from(["day", "day", "week"]),
)


@pytest.fixture(scope="module")
def examples():
    drawn = []

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(st.lists(TASKS, min_size=8, max_size=12), WINDOWS)
    def collect(tasks, window):
        drawn.append((tasks, window))

    collect()
    return drawn


@pytest.fixture(scope="module")
def tracker(examples):
    tracker = Tracker()
    tracker.agent("coder")
    tracker.add("users", id="lead", email="lead@acme.example")
    for number, (tasks, _) in enumerate(examples):
        tracker.project(f"home-{number}", WORKFLOW if number % 3 else UNMARKED_WORKFLOW)
        tracker.project(f"other-{number}", OTHER_WORKFLOW)
        for index, task in enumerate(tasks):
            name = f"{number}-{index}"
            if task["project"]:
                project = f"{task['project']}-{number}"
                tracker.task(
                    project, name, task["status"], task["created"], updated_at=task["updated"]
                )
            for event in (*task["moves"], *task["pull_requests"]):
                tracker.event(task=name, **event | {"project": f"{event['project']}-{number}"})
    return tracker


@pytest.fixture(scope="module")
def answers(examples, tracker, tmp_path_factory):
    """Each project's window and series."""
    data = tracker.refreshed(Folder(tmp_path_factory.mktemp("replay"))).settings.folder
    found = {}
    for number, (_, (end, span, interval)) in enumerate(examples):
        project = f"{'other' if number % 5 == 4 else 'home'}-{number}"
        window = (ago(end + span), ago(end), interval)
        found[project] = (window, read_series(data, project, *window))
    return found


def test_the_series_equal_a_plain_replay(tracker, answers):
    replay = Replay(tracker.tables)

    for project, ((start, end, interval), series) in answers.items():
        assert_same(series, replay.series(project, instant(start), instant(end), interval), project)


def test_the_bands_add_up_to_the_tasks_that_existed(tracker, answers):
    for project, (_, series) in answers.items():
        tasks = [task for task in tracker.tables["tasks"] if task["project_id"] == project]
        for point in series["cumulativeFlow"]:
            existed = sum(instant(task["created_at"]) <= instant(point["at"]) for task in tasks)
            assert sum(point[band] for band in BANDS) == existed, (project, point)


@needs_the_fixed_seed
def test_the_histories_reach_every_series(answers):
    every = [series for _, series in answers.values()]

    assert sum(bool(s["cycleTimeByAgentClass"]) for s in every) >= 10
    assert sum(bool(s["unmeasuredCompletions"]) for s in every) >= 10
    assert sum(bool(s["rework"]["summary"]["revertedPrCount"]) for s in every) >= 10
    assert sum(any(point["depth"] for point in s["reviewQueue"]) for s in every) >= 10
