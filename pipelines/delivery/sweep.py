"""The reconcile sweep: verdicts still owed, shared round the installations and repositories."""

from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from pipelines.core.text import pluralize
from pipelines.delivery.check_runs import LONGEST_WAIT_MS, CheckRuns, Result, result_of
from pipelines.delivery.clock import DAY, MINUTE
from pipelines.delivery.errors import (
    DeliveryError,
    InvalidError,
    NoAccessError,
    RefusedError,
    RepositoryError,
)
from pipelines.delivery.schema import IS_OWED
from pipelines.delivery.store import REVIEW, WITHDRAWAL, Execution

MOST_ROWS = 50
YOUNGEST_MS = 10 * MINUTE  # Until then, the call that concluded it may still be trying.
OLDEST_MS = 7 * DAY
DEADLINE_MS = 5 * MINUTE
NO_ACCESS_GRACE_MS = 60 * MINUTE
MOST_FAILING_REPOSITORIES = 3
SIDE_BY_SIDE = 5

_SHORT_SUMMARY = "Finished as {status}. GitHub did not accept the full summary."
_OWED = f"""
    select executions.installation_id, id, lower(executions.repo) as repo
    from executions
    left join repositories
        on (repositories.installation_id, repositories.repo)
            = (executions.installation_id, lower(executions.repo))
    where id in (select id from executions where {IS_OWED} and completed_at >= ?)
        -- A refresh's correction of a check that may be on GitHub already is due at once.
        and (
            completed_at <= ?
            or (
                (id like '{REVIEW}%' or id like '{WITHDRAWAL}%') and opened_at is null
                and coalesce(check_run_id, create_attempted_at) is not null
            )
        )
    order by coalesce(last_turn, 0), completed_at, started_at, executions.rowid
"""
_NOTE_TURN = """
    insert or replace into repositories
    select ?, ?, coalesce(max(last_turn), 0) + 1 from repositories
"""


@dataclass(frozen=True)
class Tick:
    delivered: int = 0
    undelivered: int = 0
    refused: int = 0
    was_already_running: bool = False
    problems: tuple[str, ...] = ()
    left: int = 0  # Those that were due, and were not attempted.
    not_attempted_reasons: tuple[str, ...] = ()
    withdrawn: int = 0  # Withheld approvals that now have no check, or a neutral one.


@dataclass
class _Backlog:
    """One installation's rows by repository. The first repository has the next turn."""

    installation: int
    repositories: dict[str, deque[str]] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    left: Counter[str] = field(default_factory=Counter)
    failing_repositories: int = 0

    def __len__(self) -> int:
        return sum(map(len, self.repositories.values()))

    def take(self) -> tuple[str, str]:
        """A repository and its oldest row. It then goes to the back."""
        repository = next(iter(self.repositories))
        rows = self.repositories.pop(repository)
        execution_id = rows.popleft()
        if rows:
            self.repositories[repository] = rows
        return repository, execution_id

    def leave(self, why: str, repository: str | None = None) -> None:
        for name in [repository] if repository else list(self.repositories):
            self.left[why] += len(self.repositories.pop(name, ()))

    def stop_after(self, error: DeliveryError, repository: str) -> None:
        if error.stops_installation:
            self.leave(f"installation {self.installation} has no token, or is rate-limited")
            return
        self.leave(f"an older verdict of {repository} was not delivered", repository)
        # A refusal to write there says nothing of GitHub's health.
        self.failing_repositories += not isinstance(error, RepositoryError)
        if self.failing_repositories == MOST_FAILING_REPOSITORIES:
            self.leave(f"three repositories of installation {self.installation} failed")


def sweep(checks: CheckRuns, side_by_side: int = SIDE_BY_SIDE) -> Tick:
    deadline, backlogs = checks.clock.now_ms() + DEADLINE_MS, _backlogs(checks)
    with ThreadPoolExecutor(side_by_side) as pool:
        # Attempts that one installation does not use are shared out again.
        while checks.clock.now_ms() < deadline and any(shares := _shares(backlogs)):
            list(pool.map(partial(_work, checks, deadline), backlogs, shares))
    counts = Counter(result for backlog in backlogs for result in backlog.results)
    limit = f"a tick attempts {MOST_ROWS}" if counts.total() == MOST_ROWS else "its time was up"
    for backlog in backlogs:
        backlog.leave(limit)
    left = sum((backlog.left for backlog in backlogs), Counter[str]())
    problems = dict.fromkeys(problem for backlog in backlogs for problem in backlog.problems)
    return Tick(
        counts[Result.DELIVERED],
        counts[Result.UNDELIVERED],
        counts[Result.REFUSED],
        problems=tuple(problems),
        left=left.total(),
        not_attempted_reasons=tuple(
            f"{pluralize(n, 'verdict')} left: {why}" for why, n in left.items()
        ),
        withdrawn=counts[Result.SKIPPED],
    )


def _backlogs(checks: CheckRuns) -> list[_Backlog]:
    """Those that have waited longest for a try come first, so that none starves."""
    now = checks.clock.now_ms()
    owed: defaultdict[int, dict[str, deque[str]]] = defaultdict(dict)
    for row in checks.store.query(_OWED, [now - OLDEST_MS, now - YOUNGEST_MS]):
        owed[row["installation_id"]].setdefault(row["repo"], deque()).append(row["id"])
    query = "select installation_id, max(last_turn) from repositories group by installation_id"
    last_turns = {row[0]: row[1] for row in checks.store.query(query)}
    backlogs = [_Backlog(n, owed[n]) for n in sorted(owed, key=lambda n: last_turns.get(n, 0))]
    for backlog in backlogs:
        if checks.budget.wait_ms(backlog.installation) > LONGEST_WAIT_MS:
            backlog.problems.append(
                f"installation {backlog.installation}: GitHub asked to wait;"
                f" {pluralize(len(backlog), 'verdict')} held back"
            )
            backlog.leave(f"installation {backlog.installation} is rate-limited")
    return backlogs


def _shares(backlogs: list[_Backlog]) -> list[int]:
    """Share the remaining attempts between the installations, round robin."""
    left = MOST_ROWS - sum(len(backlog.results) for backlog in backlogs)
    lengths = list(map(len, backlogs))
    turns = [i for depth in range(left) for i, length in enumerate(lengths) if length > depth]
    dealt = Counter(turns[:left])
    return [dealt[index] for index in range(len(backlogs))]


def _work(checks: CheckRuns, deadline: int, backlog: _Backlog, share: int) -> None:
    for _ in range(share):
        if not backlog.repositories or checks.clock.now_ms() >= deadline:
            return
        repository, execution_id = backlog.take()
        with checks.store.lease(execution_id, wait_seconds=0) as row:
            if row is None:
                backlog.left["another process is delivering it"] += 1
            if row is None or row.is_settled:
                continue
            checks.store.query(_NOTE_TURN, [backlog.installation, repository])
            error = _deliver(checks, row)
            if is_given_up := _is_final(error, row, checks.clock.now_ms()):
                checks.store.update(row.id, delivery_refused_at=checks.clock.now_ms())
        result = Result.REFUSED if is_given_up else result_of(error)
        # A withdrawal uses one of the tick's attempts, but it delivers no verdict.
        backlog.results.append(Result.SKIPPED if row.is_withdrawal and not error else result)
        if error:
            backlog.problems.append(f"{repository}: {error}")
        if error and not isinstance(error, RefusedError):
            backlog.stop_after(error, repository)


def _deliver(checks: CheckRuns, row: Execution) -> DeliveryError | None:
    # It always looks first: after a restore from backup, the row may not know of its own check.
    if not row.is_summary_refused:
        error = checks.conclude(row, row.summary, always_look=True)
        if not isinstance(error, InvalidError):
            return error
    return checks.conclude(row, _SHORT_SUMMARY.format(status=row.status), always_look=True)


def _is_final(error: DeliveryError | None, row: Execution, now: int) -> bool:
    if isinstance(error, NoAccessError):
        return now - (row.first_404_at or now) >= NO_ACCESS_GRACE_MS
    return isinstance(error, RefusedError)
