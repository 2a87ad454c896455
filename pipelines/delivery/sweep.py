"""The reconcile sweep: verdicts still owed, oldest first, shared round the installations."""

from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from pipelines.core.text import counted
from pipelines.delivery.check_runs import LONGEST_WAIT_MS, CheckRuns, Result, result_of
from pipelines.delivery.clock import DAY, MINUTE
from pipelines.delivery.problems import (
    DeliveryError,
    RefusedError,
    RepositoryError,
    SupersededError,
)
from pipelines.delivery.store import IS_OWED, Execution

MOST_ROWS = 50
YOUNGEST_MS = 10 * MINUTE  # Until then, the call that concluded it may still be trying.
OLDEST_MS = 7 * DAY
DEADLINE_MS = 5 * MINUTE
SIDE_BY_SIDE = 5

_SHORT_SUMMARY = "Finished as {status}. GitHub did not accept the full summary."


@dataclass(frozen=True)
class Tick:
    delivered: int = 0
    undelivered: int = 0
    refused: int = 0
    was_already_running: bool = False
    problems: tuple[str, ...] = ()


@dataclass
class _Backlog:
    """One installation's rows, as their ids and repositories."""

    rows: deque[tuple[str, str]] = field(default_factory=deque)
    results: list[Result] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def sweep(checks: CheckRuns, side_by_side: int = SIDE_BY_SIDE) -> Tick:
    deadline, backlogs = checks.clock.now_ms() + DEADLINE_MS, _backlogs(checks)
    with ThreadPoolExecutor(side_by_side) as pool:
        # What an installation leaves of its share goes round again.
        while checks.clock.now_ms() < deadline and any(shares := _shares(backlogs)):
            turns = [
                pool.submit(_work, checks, b, n, deadline)
                for b, n in zip(backlogs, shares, strict=True)
            ]
            for turn in turns:
                turn.result()
    counts = Counter(result for backlog in backlogs for result in backlog.results)
    problems = dict.fromkeys(problem for backlog in backlogs for problem in backlog.problems)
    return Tick(
        counts[Result.DELIVERED],
        counts[Result.UNDELIVERED],
        counts[Result.REFUSED],
        problems=tuple(problems),
    )


def _backlogs(checks: CheckRuns) -> list[_Backlog]:
    now = checks.clock.now_ms()
    backlogs: defaultdict[int, _Backlog] = defaultdict(_Backlog)
    for row in checks.store.query(
        f"select installation_id, id, repo from executions where {IS_OWED}"
        " and completed_at between ? and ? order by completed_at, started_at, rowid",
        [now - OLDEST_MS, now - YOUNGEST_MS],
    ):
        backlogs[row["installation_id"]].rows.append((row["id"], row["repo"].lower()))
    for installation, backlog in backlogs.items():
        if checks.budget.wait_ms(installation) > LONGEST_WAIT_MS:
            owed = counted(len(backlog.rows), "verdict")
            backlog.problems.append(
                f"installation {installation}: GitHub asked to wait; {owed} held back"
            )
            backlog.rows.clear()
    return list(backlogs.values())


def _shares(backlogs: list[_Backlog]) -> list[int]:
    """Deal the attempts that are left, one at a time."""
    left = MOST_ROWS - sum(len(backlog.results) for backlog in backlogs)
    turns = [i for depth in range(left) for i, b in enumerate(backlogs) if len(b.rows) > depth]
    dealt = Counter(turns[:left])
    return [dealt[index] for index in range(len(backlogs))]


def _work(checks: CheckRuns, backlog: _Backlog, share: int, deadline: int) -> None:
    for _ in range(share):
        if not backlog.rows or checks.clock.now_ms() >= deadline:
            return
        execution_id, repository = backlog.rows.popleft()
        with checks.store.lease(execution_id, wait_seconds=0) as row:
            if row is None or row.delivered_at or row.delivery_refused_at:
                continue  # Another process has it, or had it.
            error = _deliver(checks, row)
        backlog.results.append(result_of(error))
        if error:
            backlog.problems.append(f"{repository}: {error}")
        if isinstance(error, RepositoryError):
            backlog.rows = deque(other for other in backlog.rows if other[1] != repository)
        elif error and not isinstance(error, RefusedError):
            backlog.rows.clear()


def _deliver(checks: CheckRuns, row: Execution) -> DeliveryError | None:
    # It always looks first: after a restore from backup, the row may not know of its own check.
    error = None if row.refusal else checks.conclude(row, row.summary, always_look=True)
    if row.refusal or (isinstance(error, RefusedError) and not isinstance(error, SupersededError)):
        error = checks.conclude(row, _SHORT_SUMMARY.format(status=row.status), always_look=True)
    if isinstance(error, RefusedError):
        checks.store.update(row.id, delivery_refused_at=checks.clock.now_ms())
    return error
