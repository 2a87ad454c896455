"""The delivery sweep: retry undelivered verdicts, fairly across installations and repositories."""

from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from pipelines.core.text import pluralize
from pipelines.delivery.check_runs import MAX_WAIT_MS, CheckRuns, Result, result_of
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

MAX_VERDICTS = 50
MIN_AGE_MS = 10 * MINUTE  # Before this age, the concluding call may still be retrying.
MAX_AGE_MS = 7 * DAY
DEADLINE_MS = 5 * MINUTE
NO_ACCESS_GRACE_MS = 60 * MINUTE
MAX_FAILING_REPOSITORIES = 3
MAX_THREADS = 5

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
_RECORD_TURN = """
    insert or replace into repositories
    select ?, ?, coalesce(max(last_turn), 0) + 1 from repositories
"""


@dataclass(frozen=True)
class Tick:
    """The outcome of one pass of the delivery sweep."""

    delivered: int = 0
    undelivered: int = 0
    refused: int = 0
    was_already_running: bool = False
    problems: tuple[str, ...] = ()
    not_attempted: int = 0  # Verdicts that were due.
    not_attempted_reasons: tuple[str, ...] = ()
    withdrawn: int = 0  # Withheld approvals that now have no check, or a neutral one.


@dataclass
class _Backlog:
    """One installation's rows by repository. The first repository has the next turn."""

    installation: int
    repositories: dict[str, deque[str]] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    not_attempted: Counter[str] = field(default_factory=Counter)  # Verdicts, by reason.
    failing_repositories: int = 0

    def __len__(self) -> int:
        return sum(map(len, self.repositories.values()))

    def take(self) -> tuple[str, str]:
        """Pop the next repository's oldest execution id, and move that repository to the back."""
        repository = next(iter(self.repositories))
        rows = self.repositories.pop(repository)
        execution_id = rows.popleft()
        if rows:
            self.repositories[repository] = rows
        return repository, execution_id

    def skip(self, why: str, repository: str | None = None) -> None:
        """Drop one repository's remaining rows, or all rows, and count them as not attempted."""
        for name in [repository] if repository else list(self.repositories):
            self.not_attempted[why] += len(self.repositories.pop(name, ()))

    def stop_after(self, error: DeliveryError, repository: str) -> None:
        """Skip the rows that would probably fail in the same way as this error."""
        if error.stops_installation:
            self.skip(f"installation {self.installation} has no token, or is rate-limited")
            return
        self.skip(f"an older verdict of {repository} was not delivered", repository)
        # A fault of one repository does not suggest that GitHub is down.
        self.failing_repositories += not isinstance(error, RepositoryError)
        if self.failing_repositories == MAX_FAILING_REPOSITORIES:
            self.skip(f"three repositories of installation {self.installation} failed")


def sweep(checks: CheckRuns, max_threads: int = MAX_THREADS) -> Tick:
    """Attempt the verdicts that are due, until the tick runs out of attempts or time."""
    deadline, backlogs = checks.clock.now_ms() + DEADLINE_MS, _read_backlogs(checks)
    with ThreadPoolExecutor(max_threads) as pool:
        # Attempts that one installation does not use are shared out again.
        while checks.clock.now_ms() < deadline and any(shares := _allocate_attempts(backlogs)):
            list(pool.map(partial(_deliver_backlog, checks, deadline), backlogs, shares))
    counts = Counter(result for backlog in backlogs for result in backlog.results)
    is_full = counts.total() == MAX_VERDICTS
    limit = f"a tick attempts at most {MAX_VERDICTS}" if is_full else "the tick ran out of time"
    for backlog in backlogs:
        backlog.skip(limit)
    reasons = sum((backlog.not_attempted for backlog in backlogs), Counter[str]())
    problems = dict.fromkeys(problem for backlog in backlogs for problem in backlog.problems)
    return Tick(
        counts[Result.DELIVERED],
        counts[Result.UNDELIVERED],
        counts[Result.REFUSED],
        problems=tuple(problems),
        not_attempted=reasons.total(),
        not_attempted_reasons=tuple(
            f"{pluralize(n, 'verdict')} left: {why}" for why, n in reasons.items()
        ),
        withdrawn=counts[Result.SKIPPED],
    )


def _read_backlogs(checks: CheckRuns) -> list[_Backlog]:
    """Return each installation's due verdicts, least recently tried first so none starves."""
    now = checks.clock.now_ms()
    owed: defaultdict[int, dict[str, deque[str]]] = defaultdict(dict)
    for row in checks.store.query(_OWED, [now - MAX_AGE_MS, now - MIN_AGE_MS]):
        owed[row["installation_id"]].setdefault(row["repo"], deque()).append(row["id"])
    query = "select installation_id, max(last_turn) from repositories group by installation_id"
    last_turns = {row[0]: row[1] for row in checks.store.query(query)}
    backlogs = [_Backlog(n, owed[n]) for n in sorted(owed, key=lambda n: last_turns.get(n, 0))]
    for backlog in backlogs:
        if checks.budget.wait_ms(backlog.installation) > MAX_WAIT_MS:
            backlog.problems.append(
                f"installation {backlog.installation}: GitHub asked to wait;"
                f" {pluralize(len(backlog), 'verdict')} held back"
            )
            backlog.skip(f"installation {backlog.installation} is rate-limited")
    return backlogs


def _allocate_attempts(backlogs: list[_Backlog]) -> list[int]:
    """Divide the remaining attempts among the installations, round robin."""
    remaining = MAX_VERDICTS - sum(len(backlog.results) for backlog in backlogs)
    lengths = list(map(len, backlogs))
    turns = [i for depth in range(remaining) for i, length in enumerate(lengths) if length > depth]
    counts = Counter(turns[:remaining])
    return [counts[index] for index in range(len(backlogs))]


def _deliver_backlog(checks: CheckRuns, deadline: int, backlog: _Backlog, share: int) -> None:
    """Attempt up to ``share`` verdicts of one installation, and add the results to its backlog."""
    for _ in range(share):
        if not backlog.repositories or checks.clock.now_ms() >= deadline:
            return
        repository, execution_id = backlog.take()
        with checks.store.lease(execution_id, wait_seconds=0) as row:
            if row is None:
                backlog.not_attempted["another process is delivering it"] += 1
            if row is None or row.is_settled:
                continue
            checks.store.query(_RECORD_TURN, [backlog.installation, repository])
            error = _deliver(checks, row)
            if is_abandoned := _is_final(error, row, checks.clock.now_ms()):
                checks.store.update(row.id, delivery_refused_at=checks.clock.now_ms())
        result = Result.REFUSED if is_abandoned else result_of(error)
        # A withdrawal uses one of the tick's attempts, but it delivers no verdict.
        backlog.results.append(Result.SKIPPED if row.is_withdrawal and not error else result)
        if error:
            backlog.problems.append(f"{repository}: {error}")
        if error and not isinstance(error, RefusedError):
            backlog.stop_after(error, repository)


def _deliver(checks: CheckRuns, row: Execution) -> DeliveryError | None:
    """Send a verdict, falling back to a short summary if GitHub rejects the full summary."""
    # Always list the checks first: a row restored from a backup may lack its check's id.
    if not row.is_summary_refused:
        error = checks.conclude(row, row.summary, always_list=True)
        if not isinstance(error, InvalidError):
            return error
    return checks.conclude(row, _SHORT_SUMMARY.format(status=row.status), always_list=True)


def _is_final(error: DeliveryError | None, row: Execution, now: int) -> bool:
    """Whether to stop retrying: after a refusal, or after an hour of 404 responses."""
    if isinstance(error, NoAccessError):
        return now - (row.first_404_at or now) >= NO_ACCESS_GRACE_MS
    return isinstance(error, RefusedError)
