"""A synthetic task tracker for the Flow tab: three projects, with 60 days of history."""

import json
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from pipelines.core.json import Json
from pipelines.core.times import iso
from pipelines.demo.synthetic import draw, write_rows
from pipelines.flow.vocabulary import PRIORITIES

DAYS = 60
_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class _Project:
    id: str
    name: str
    statuses: tuple[str, ...]  # One for each of _STAGES.
    subjects: tuple[str, ...]
    finished_per_day: float
    rejected_share: float
    # The open tasks: the stage that each is in now, and its assignee.
    board: tuple[tuple[str, str | None], ...]

    def status(self, stage: str) -> str:
        return self.statuses[list(_STAGES).index(stage)]


# Each stage's category.
_STAGES = {
    "todo": "todo",
    "working": "in_progress",
    "stuck": "blocked",
    "review": "in_progress",
    "done": "done",
    "dropped": "cancelled",
}
_DEFAULT_STATUSES = ("To do", "In progress", "Blocked", "In review", "Done", "Cancelled")
_WAITING = ("todo", None)
_PROJECTS = (
    _Project(
        "api",
        "Public API",
        _DEFAULT_STATUSES,
        ("the search endpoint", "webhook delivery", "token refresh", "bulk export", "rate limits"),
        finished_per_day=1.8,
        rejected_share=0.18,
        # Three agent tasks in progress, which is the default limit.
        board=(
            ("working", "coder"),
            ("working", "fixer"),
            ("review", "coder"),
            ("review", "backend-lead"),
            ("stuck", "backend-lead"),
            *[_WAITING] * 6,
        ),
    ),
    _Project(
        "web",
        "Web app",
        _DEFAULT_STATUSES,
        ("the billing page", "the sign-in form", "the audit log", "team settings", "onboarding"),
        finished_per_day=1.3,
        rejected_share=0.3,
        board=(
            ("working", "coder"),
            ("review", "fixer"),
            ("working", "frontend-lead"),
            ("review", "frontend-lead"),
            *[_WAITING] * 5,
        ),
    ),
    _Project(
        "sdk",
        "Client SDK",
        ("Inbox", "Building", "On hold", "Sign-off", "Shipped", "Dropped"),
        ("the upload client", "streaming responses", "the async client", "request signing"),
        finished_per_day=1.1,
        rejected_share=0.1,
        board=(("working", "release-manager"), ("review", "coder"), *[_WAITING] * 4),
    ),
)
PROJECT_IDS = tuple(project.id for project in _PROJECTS)
_AGENTS = ("coder", "fixer", "migrator")
_PEOPLE = {"api": "backend-lead", "web": "frontend-lead", "sdk": "release-manager"}
_USUAL_HOURS = {"coder": 2.5, "fixer": 1.0, "migrator": 6.0}
_HUMAN_HOURS = 14.0
_CHORES = (
    "Fix a timeout in",
    "Add tests for",
    "Document",
    "Speed up",
    "Improve the errors of",
    "Add tracing to",
    "Remove dead code from",
    "Validate the input of",
)
_QUESTIONS = (
    ("Keep the old behaviour behind a flag?", ["Keep it for one release", "Remove it now"]),
    ("This changes a public default. Go ahead?", ["Yes", "No", "Only for new accounts"]),
    ("May this add a dependency?", ["Add it", "Write it ourselves"]),
)


def write_tracker(
    directory: Path, now: datetime, pull_requests: Sequence[str], seed: int = 7
) -> None:
    """Write a tracker export as CSV files. Tasks in review link to ``pull_requests``."""
    tracker = _Tracker(random.Random(seed), now.replace(microsecond=0), pull_requests)
    for name in _AGENTS:
        email = f"agent+{name}@constellation.local"
        tracker.add("users", id=name, email=email, name=f"{name.capitalize()} agent")
    for role in _PEOPLE.values():
        name = role.replace("-", " ").capitalize()
        tracker.add("users", id=role, email=f"{role}@acme.example", name=name)
    for project in _PROJECTS:
        tracker.add_project(project)
    for table, rows in tracker.tables.items():
        write_rows(directory / f"{table}.csv", rows)


class _Tracker:
    def __init__(self, rng: random.Random, now: datetime, pull_requests: Sequence[str]) -> None:
        self.rng, self.now = rng, now
        self.unused_links = list(pull_requests)
        self.tables: dict[str, list[Json]] = defaultdict(list)
        self.numbers: dict[str, int] = defaultdict(int)

    def add(self, table: str, **row: object) -> Json:
        times = {k: f"{v:%Y-%m-%dT%H:%M:%S}Z" for k, v in row.items() if isinstance(v, datetime)}
        self.tables[table].append(row | times)
        return self.tables[table][-1]

    def add_project(self, project: _Project) -> None:
        self.add("projects", id=project.id, name=project.name)
        for order, (stage, category) in enumerate(_STAGES.items()):
            self.add(
                "statuses",
                project_id=project.id,
                name=project.status(stage),
                category=category,
                sort_order=order,
                is_completed=stage == "done",
                is_approval_ready=stage == "review",
            )
        self.add_board(project, self.add_history(project))

    def add_history(self, project: _Project) -> Json:
        """Add the project's finished tasks, and return the last one."""
        count = round(DAYS * project.finished_per_day)
        for number in range(count):
            ended_at = self.now - timedelta(DAYS * (count - number - self.rng.random()) / count)
            if number % 17 == 8:
                self.add_task(project, None, ["todo", "dropped"], ended_at)
                continue
            assignee = draw(self.rng, {"coder": 5, "fixer": 3, _PEOPLE[project.id]: 2})
            # Rare enough to be drawn as points in any window.
            assignee = "migrator" if number % 14 == 3 else assignee
            task = self.add_task(project, assignee, self.draw_stages(project), ended_at)
            reverted_at = ended_at + self.rng.uniform(1, 20) * _HOUR
            if number % 19 == 4 and reverted_at < self.now:
                self.add_event(task, "PR_REVERTED", reverted_at, pr_id=f"pr-{task['id']}")
        return task

    def draw_stages(self, project: _Project) -> list[str]:
        stages = ["todo", "working"]
        if self.rng.random() < 0.15:
            stages += ["stuck", "working"]
        for _ in range(2):
            if self.rng.random() < project.rejected_share:
                stages += ["review", "working"]
        if self.rng.random() < 0.06:
            stages += ["review", "done", "working"]
        return [*stages, "review", "done"]

    def add_board(self, project: _Project, last_finished: Json) -> None:
        by_stage: dict[str, list[Json]] = defaultdict(list)
        for stage, assignee in project.board:
            stages = ["todo"] if stage == "todo" else ["todo", "working", stage]
            since = self.now - self.rng.uniform(1, 6 if stage == "working" else 60) * _HOUR
            by_stage[stage].append(
                self.add_task(project, assignee, list(dict.fromkeys(stages)), since)
            )
        for task in by_stage["review"]:
            task["pr_link"] = self.take_link(project)
        working, waiting = by_stage["working"][0], by_stage["todo"]
        waiting[-1]["due_at"] = iso(self.now + timedelta(days=5))
        for kind, source, target in (
            ("BLOCKS", working, waiting[0]),
            ("BLOCKS", last_finished, waiting[1]),
            ("RELATES_TO", waiting[2], waiting[3]),
        ):
            self.add("links", from_task_id=source["id"], to_task_id=target["id"], type=kind)
        self.add_decision(working, "answered", 0.9)
        if working["assignee_id"] in _AGENTS:
            self.add_decision(working, "open", self.rng.uniform(0.1, 0.8))

    def take_link(self, project: _Project) -> str | None:
        """Take an unused pull request link, preferably from the project's own repository."""
        if not self.unused_links:
            return None
        own = [link for link in self.unused_links if f"/{project.id}/" in link]
        link = (own or self.unused_links)[-1]
        self.unused_links.remove(link)
        return link

    def add_task(
        self, project: _Project, assignee: str | None, stages: list[str], ended_at: datetime
    ) -> Json:
        """Add a task and its events. Times run back from ``ended_at``, so none is in the future."""
        times = [ended_at]
        for stage in reversed(stages[:-1]):
            times.insert(0, times[0] - self.hours_in(stage, assignee) * _HOUR)
        self.numbers[project.id] += 1
        task_id = f"{project.id}-{self.numbers[project.id]}"
        subject = self.rng.randrange(len(project.subjects))
        task = self.add(
            "tasks",
            id=task_id,
            key=task_id.upper(),
            project_id=project.id,
            title=f"{self.rng.choice(_CHORES)} {project.subjects[subject]}",
            status=project.status(stages[-1]),
            priority=self.rng.choices(PRIORITIES, [1, 4, 9, 5])[0],
            assignee_id=assignee,
            epic_id=f"{project.id}-epic-{subject + 1}",
            created_at=times[0],
        )
        pr_id = f"pr-{task_id}"
        for source, target, time in zip(stages, stages[1:], times[1:], strict=False):
            move = {"from_status": project.status(source), "to_status": project.status(target)}
            self.add_event(task, "STATUS_TRANSITION", time, **move)
        for stage, kind in (("review", "PR_OPENED"), ("done", "PR_MERGED")):
            if stage in stages:
                self.add_event(task, kind, times[stages.index(stage)], pr_id=pr_id)
        return task

    def hours_in(self, stage: str, assignee: str | None) -> float:
        working = _USUAL_HOURS.get(assignee or "", _HUMAN_HOURS)
        usual = {"todo": 60.0, "working": working, "stuck": 30.0}.get(stage, 12.0)
        return usual * min(self.rng.lognormvariate(0, 0.7), 4)

    def add_event(self, task: Json, kind: str, time: datetime, **more: str) -> None:
        self.add(
            "flow_events",
            id=f"event-{len(self.tables['flow_events']) + 1}",
            task_id=task["id"],
            project_id=task["project_id"],
            type=kind,
            occurred_at=time,
            assignee_id=task["assignee_id"],
            **more,
        )

    def add_decision(self, task: Json, state: str, hours_ago: float) -> None:
        number = len(self.tables["decisions"])
        question, options = _QUESTIONS[number % len(_QUESTIONS)]
        self.add(
            "decisions",
            id=f"decision-{number + 1}",
            task_id=task["id"],
            state=state,
            asked_at=self.now - hours_ago * _HOUR,
            question=question,
            options=json.dumps(options),
            asked_by=task["assignee_id"],
        )
