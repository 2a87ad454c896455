"""Any sequence of calls leaves the board as a small model of the rules would."""

import os
from dataclasses import dataclass, field, replace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from pipelines.board import calls
from pipelines.board.callers import OPERATOR
from pipelines.board.errors import BoardError
from pipelines.board.queues import LiveQueues
from pipelines.board.schema import METADATA, flow_events
from tests.support.live_board import CODER, FIXER, PERSON

LIMIT, LEASE = 2, 10
AGENTS, WORKING, OVER = (CODER, FIXER), ("In Progress", "In Review"), ("Done", "Cancelled")
PRIORITIES = ["URGENT", "MEDIUM", "LOW"]
users = st.sampled_from([*AGENTS, PERSON])
statuses = st.sampled_from(["To Do", *WORKING, *OVER])
picks = st.integers(0, 11)


@dataclass
class Task:
    priority: str
    status: str = "To Do"
    assignee: str | None = None
    blockers: set = field(default_factory=set)
    asker: str | None = None
    has_lease: bool = False
    lease_left: int = LEASE

    @property
    def is_in_flight(self):
        return self.assignee in AGENTS and self.status in WORKING


class Rules(RuleBasedStateMachine):
    def __init__(self, live):
        super().__init__()
        self.live, self.board = live, live.board
        self.tasks, self.made, self.moves, self.unblocked = {}, 0, 0, set()
        with self.board.writing() as session:
            for name in ("tasks", "links", "decisions", "events", "flow_events", "key_numbers"):
                session.connection.execute(METADATA.tables[name].delete())

    def call(self, call, body=None, **names):
        try:
            return self.board.call(OPERATOR, call, body, project="api", **names)
        except BoardError as error:
            return error.code

    def expect(self, refusal, call, body=None, **names):
        answer = self.call(call, body, **names)
        assert (answer if isinstance(answer, str) else None) == refusal
        return refusal is None

    def pick(self, number):
        return list(self.tasks)[number % len(self.tasks)]

    def is_held_up(self, task):
        return any(self.tasks[key].status != "Done" for key in task.blockers)

    def is_full(self):
        return sum(task.is_in_flight for task in self.tasks.values()) >= LIMIT

    def waiting(self, is_held_up):
        free = [k for k, t in self.tasks.items() if t.status == "To Do" and not t.assignee]
        free = [key for key in free if self.is_held_up(self.tasks[key]) == is_held_up]
        return sorted(free, key=lambda key: PRIORITIES.index(self.tasks[key].priority))

    def put(self, key, new):
        old, self.tasks[key] = self.tasks[key], new
        self.moves += old.status != new.status
        new.has_lease &= new.status not in OVER and new.assignee == old.assignee
        is_taken_back = new.assignee != old.assignee or new.status == "To Do"
        new.asker = None if new.status in OVER or is_taken_back else new.asker
        if new.status == "In Review":
            new.lease_left = LEASE
        if new.status == "Done" != old.status:
            self.unblocked |= {
                (other, key)
                for other, task in self.tasks.items()
                if key in task.blockers and not self.is_held_up(task) and task.status != "Cancelled"
            }

    @initialize()
    def start(self):
        for priority in PRIORITIES + PRIORITIES[:1]:
            self.add(priority)

    @rule(priority=st.sampled_from(PRIORITIES))
    def add(self, priority):
        self.live.wait(milliseconds=1)
        self.made += 1
        self.expect(None, calls.CREATE_TASK, {"title": "Work", "priority": priority})
        self.tasks[f"API-{self.made}"] = Task(priority)

    @rule(user=users, has_lease=st.booleans())
    def claim(self, user, has_lease):
        ready = [] if user in AGENTS and self.is_full() else self.waiting(False)[:1]
        body = {"assigneeId": user, "leaseMinutes": LEASE if has_lease else None}
        claimed = self.call(calls.CLAIM_NEXT, body)
        assert ([claimed["key"]] if claimed else []) == ready
        for key in ready:
            self.put(key, replace(self.tasks[key], status="In Progress", assignee=user))
            self.tasks[key].has_lease, self.tasks[key].lease_left = has_lease, LEASE

    @rule(
        number=picks,
        body=st.fixed_dictionaries(
            {}, optional={"status": statuses, "assigneeId": st.none() | users}
        ),
    )
    def update(self, number, body):
        old = self.tasks[key := self.pick(number)]
        new = replace(
            old,
            status=body.get("status", old.status),
            assignee=body.get("assigneeId", old.assignee),
        )
        refusal = None
        if new.is_in_flight and not old.is_in_flight:
            refusal = "WIP_LIMIT_REACHED" if self.is_full() else None
            refusal = "TASK_NOT_READY" if self.is_held_up(new) else refusal
        if self.expect(refusal, calls.UPDATE_TASK, body, task=key):
            self.put(key, new)

    @rule(number=picks)
    def complete(self, number):
        self.update(number, {"status": "Done"})

    @rule(number=picks, other=picks)
    def link(self, number, other):
        key, blocker = self.pick(number), self.pick(other)
        task, ahead, refusal = self.tasks[key], {blocker}, None
        while further := {b for one in ahead for b in self.tasks[one].blockers} - ahead:
            ahead |= further
        if key in ahead:
            refusal = "BLOCKS_CYCLE"
        elif task.is_in_flight and self.tasks[blocker].status != "Done":
            refusal = None if blocker in task.blockers else "TASK_NOT_READY"
        if self.expect(refusal, calls.ADD_BLOCKER, task=key, blocker=blocker):
            task.blockers.add(blocker)

    @rule(number=picks)
    def delete(self, number):
        if len(self.tasks) > 2:
            self.expect(None, calls.DELETE_TASK, task=(key := self.pick(number)))
            del self.tasks[key]
            self.unblocked = {(k if k != key else None, b) for k, b in self.unblocked}
            for task in self.tasks.values():
                task.blockers.discard(key)

    @rule(number=picks)
    def ask(self, number):
        task = self.tasks[key := self.pick(number)]
        refusal = None if task.status in WORKING else "TASK_NOT_IN_PROGRESS"
        refusal = refusal if task.assignee in AGENTS else "FORBIDDEN"
        if self.expect(refusal, calls.ASK, {"question": "?", "agentId": task.assignee}, task=key):
            task.asker, task.lease_left = task.assignee, LEASE

    @rule(number=picks)
    def answer(self, number):
        task = self.tasks[key := self.pick(number)]
        self.expect(
            None if task.asker else "DECISION_NOT_OPEN", calls.ANSWER, {"answer": "!"}, task=key
        )
        task.asker = None

    @rule(minutes=st.sampled_from([4, 11]))
    def time_passes(self, minutes):
        self.live.wait(minutes=minutes)
        for key, task in self.tasks.items():
            if task.has_lease and task.asker != task.assignee and task.status != "In Review":
                task.lease_left -= minutes
                if task.lease_left <= 0:
                    self.put(key, replace(task, status="To Do", assignee=None))

    @invariant()
    def agrees(self):
        with self.board.reading() as session:
            queues = LiveQueues(session, self.live.folder.settings.folder)
            ready, blocked, review, asking = (
                [row["key"] for row in queues.page(name)["items"]]
                for name in ("ready", "blocked", "review", "decisions")
            )
            assert len(session.rows(flow_events.select())) == self.moves
        assert (ready, blocked) == (self.waiting(False), self.waiting(True))
        assert set(review) == {k for k, task in self.tasks.items() if task.status == "In Review"}
        assert sorted(asking) == sorted(k for k, task in self.tasks.items() if task.asker)
        events = self.board.call(OPERATOR, calls.LIST_EVENTS)
        events = [e["taskKey"] for e in events if e["type"] == "task.unblocked" and e["taskKey"]]
        assert sorted(events) == sorted(key for key, _ in self.unblocked if key)


def test_the_board_follows_its_model_and_a_refresh_publishes_the_same_queues(live):
    live.configure(f"[flow]\nagent_wip_limit = {LIMIT}")
    examples = 8 if "CLOSEOUT_SEED" in os.environ else 3
    options = settings(max_examples=examples, stateful_step_count=40, deadline=None)
    run_state_machine_as_test(lambda: Rules(live), settings=options)
    live.assert_live_equals_published()
