"""The flow series in plain Python, one task and one sample at a time.

It shares no code with the pipeline, so that the two can check each other. It takes valid rows only.
"""

import itertools
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from fractions import Fraction

from tests.support.tracker import NOW

BANDS = ("todo", "in_progress", "blocked", "done", "cancelled")
STEPS = {"day": timedelta(days=1), "week": timedelta(weeks=1)}
BY_NAME = {
    **dict.fromkeys(("to do", "backlog", "open"), "todo"),
    **dict.fromkeys(("done", "completed", "closed"), "done"),
    "blocked": "blocked",
    "cancelled": "cancelled",
}
REVIEW_NAMES = ("in review", "review", "code review", "qa")


def is_marked_for_review(status):
    return str(status.get("is_approval_ready")).lower() in ("true", "t")


def instant(text):
    return datetime.fromisoformat(text.removesuffix("Z"))


def hours(start, end):
    return max((end - start) / timedelta(hours=1), 0)


@dataclass(frozen=True)
class State:
    name: str
    category: str
    in_review: bool


@dataclass(frozen=True)
class Move:
    id: str
    task: str
    project: str
    at: datetime
    sequence: int | None
    source: State
    target: State
    assignee: str | None

    def enters(self, category):
        return self.target.category == category != self.source.category

    @property
    def is_rework(self):
        is_reopen = self.source.category == "done"
        is_rejection = self.source.in_review and not self.target.in_review
        return self.target.category in BANDS[:3] and (is_reopen or is_rejection)


def breaks(moves):
    return sum(a.target.name != b.source.name for a, b in itertools.pairwise(moves))


def in_order(moves):
    is_numbered = all(move.sequence is not None for move in moves)

    def place(move):
        return (move.sequence if is_numbered else 0, move.at)

    ordered = []
    for _, group in itertools.groupby(sorted(moves, key=lambda m: (place(m), m.id)), place):
        # Of every arrangement of a tie, the first that is best chained, within and to the past.
        ordered += min(
            itertools.permutations(group),
            key=lambda tied: (breaks(tied), breaks([*ordered[-1:], tied[0]])),
        )
    return ordered


def sample_times(start, end, step):
    start = max(start, end - 179 * step)
    count = math.ceil((end - start) / step)
    return [start, *(end - back * step for back in reversed(range(count)))]


def nearest_rank(durations, percent):
    return durations[math.ceil(Fraction(percent, 100) * len(durations)) - 1]


class Replay:
    def __init__(self, tables, clock=NOW):
        self.clock = clock
        self.marking = {s["project_id"] for s in tables["statuses"] if is_marked_for_review(s)}
        self.statuses = {(s["project_id"], s["name"].lower()): s for s in tables["statuses"]}
        self.emails = {user["id"]: user.get("email") or "" for user in tables["users"]}
        self.tasks = {task["id"]: task for task in tables["tasks"]}
        moves, self.reverts = defaultdict(list), {}
        for event in sorted(
            tables["flow_events"], key=lambda e: (instant(e["occurred_at"]), e["id"])
        ):
            if event["type"] == "STATUS_TRANSITION":
                moves[event["task_id"]].append(self.move(event))
            elif event["type"] == "PR_REVERTED":
                delivery = ("pr", event["pr_id"]) if event.get("pr_id") else ("id", event["id"])
                self.reverts.setdefault((event["task_id"], delivery), event)
        self.moves = {task: in_order(own) for task, own in moves.items()}

    def state(self, project, name, category=None):
        status = self.statuses.get((project, name.lower()), {})
        category = category or status.get("category") or BY_NAME.get(name.lower(), "in_progress")
        if project in self.marking:
            return State(name.lower(), category, is_marked_for_review(status))
        return State(name.lower(), category, name.lower() in REVIEW_NAMES)

    def move(self, event):
        project, sequence = event["project_id"], event.get("sequence")
        return Move(
            event["id"],
            event["task_id"],
            project,
            instant(event["occurred_at"]),
            None if sequence is None else int(sequence),
            self.state(project, event["from_status"], event.get("from_category")),
            self.state(project, event["to_status"], event.get("to_category")),
            event.get("assignee_id"),
        )

    def agent_class(self, user):
        if user not in self.emails:
            return "unassigned"
        agent = re.fullmatch(r"agent\+(.+)@constellation\.local", self.emails[user])
        if not agent:
            return "human"
        return f"agent+{agent[1]}" if agent[1] in ("human", "unassigned") else agent[1]

    def timeline(self, task):
        """Each state of a task, with its start."""
        moves, since = self.moves.get(task["id"], []), instant(task["created_at"])
        if not moves:
            return [(since, self.state(task["project_id"], task["status"]))]
        stretches = [(since, moves[0].source)]
        for move in moves:
            since = max(since, move.at)
            stretches.append((since, move.target))
        present, last = self.state(task["project_id"], task["status"]), moves[-1]
        if present.name == last.target.name or present.category == last.target.category:
            return [*stretches[:-1], (since, replace(present, category=last.target.category))]
        updated = instant(task["updated_at"]) if task.get("updated_at") else last.at
        return [*stretches, (max(since, updated if updated > last.at else self.clock), present)]

    def census(self, project, at):
        """The count of each band, and the age of each task in review."""
        bands, ages = Counter(), []
        for task in self.tasks.values():
            if task["project_id"] != project:
                continue
            past = [(since, state) for since, state in self.timeline(task) if since <= at]
            if past:
                bands[past[-1][1].category] += 1
            in_review = list(itertools.takewhile(lambda s: s[1].in_review, reversed(past)))
            if in_review:
                ages.append(hours(in_review[-1][0], at))
        return {band: bands[band] for band in BANDS}, ages

    def recorded(self, project, start, end):
        """The transitions in (start, end], and the task of each revert."""
        moves = [m for own in self.moves.values() for m in own if m.project == project]
        reverts = [e for e in self.reverts.values() if e["project_id"] == project]
        return (
            [move for move in moves if start < move.at <= end],
            [e["task_id"] for e in reverts if start < instant(e["occurred_at"]) <= end],
        )

    def started_at(self, task, moves):
        if moves[0].source.category == "done":
            return None
        if moves[0].source.category == "in_progress":
            return instant(self.tasks[task]["created_at"]) if task in self.tasks else None
        return next((move.at for move in moves if move.enters("in_progress")), None)

    def cycle_times(self, project, start, end):
        durations, unmeasured = defaultdict(list), 0
        for task, moves in self.moves.items():
            past = [move for move in moves if move.at <= end]
            completions = [move for move in past if move.enters("done")]
            if not completions:
                continue
            last = completions[-1]
            stands = all(move.target.category == "done" for move in past[past.index(last) :])
            if not stands or last.project != project or last.at <= start:
                continue
            started_at = self.started_at(task, moves[: moves.index(last) + 1])
            if started_at is None:
                unmeasured += 1
            else:
                durations[self.agent_class(last.assignee)].append(hours(started_at, last.at))
        classes = [summarize(name, sorted(own)) for name, own in sorted(durations.items())]
        classes.sort(key=lambda row: -row["taskCount"])
        return {"cycleTimeByAgentClass": classes, "unmeasuredCompletions": unmeasured}

    def series(self, project, start, end, interval="day"):
        """Instants are datetimes here, where the pipeline gives texts."""
        samples = sample_times(start, end, STEPS[interval])
        flow, review, rework, throughput = [], [], [], []
        for previous, at in itertools.pairwise([samples[0], *samples]):
            point = {"at": at, "date": at.date().isoformat()}
            bands, ages = self.census(project, at)
            moves, reverts = self.recorded(project, previous, at)
            flow.append(point | bands)
            review.append(
                point
                | {
                    "depth": len(ages),
                    "averageAgeHours": sum(ages) / len(ages) if ages else None,
                    "maxAgeHours": max(ages, default=None),
                }
            )
            rework.append(point | rework_rate(moves, reverts))
            throughput.append(point | {"completions": sum(m.enters("done") for m in moves)})
        moves, reverts = self.recorded(project, samples[0], end)
        summary = rework_rate(moves, reverts) | {
            "reworkedTaskCount": len({*reverts, *(m.task for m in moves if m.is_rework)}),
            "activeTaskCount": len({move.task for move in moves}),
            "revertedPrCount": len(reverts),
        }
        window = {"from": samples[0], "to": end, "interval": interval, "bucketCount": len(samples)}
        return {
            "window": window,
            "cumulativeFlow": flow,
            "reviewQueue": review,
            "rework": {"points": rework, "summary": summary},
            "throughput": throughput,
            **self.cycle_times(project, samples[0], end),
        }


def rework_rate(moves, reverts):
    events = sum(move.is_rework for move in moves) + len(reverts)
    rate = events / len(moves) if moves else None
    return {"reworkEvents": events, "totalTransitions": len(moves), "rate": rate}


def summarize(agent_class, durations):
    return {
        "agentClass": agent_class,
        "taskCount": len(durations),
        "averageHours": sum(durations) / len(durations),
        "p50Hours": nearest_rank(durations, 50),
        "p90Hours": nearest_rank(durations, 90),
        **({"sampleHours": durations} if len(durations) < 10 else {}),
    }


def assert_same(actual, expected, path="series"):
    """Every key of ``expected`` has its value in ``actual``, but for the rounding of floats."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{path}.{key} is missing"
            assert_same(actual[key], value, f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), f"{path}: {actual} is not {expected}"
        for index, value in enumerate(expected):
            assert_same(actual[index], value, f"{path}[{index}]")
    elif isinstance(expected, float) and actual is not None:
        assert math.isclose(actual, expected, rel_tol=1e-12), f"{path}: {actual} is not {expected}"
    else:
        found = instant(actual) if isinstance(expected, datetime) else actual
        assert found == expected, f"{path}: {actual!r} is not {expected!r}"
