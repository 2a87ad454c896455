"""Write an execution's check run, creating it at most once. The caller holds the row's lease."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote

import httpx
import msgspec

from pipelines.core.times import from_ms, iso
from pipelines.delivery.budget import Budget
from pipelines.delivery.clock import MINUTE, SECOND, Clock
from pipelines.delivery.errors import (
    DeliveryError,
    InvalidError,
    NoAccessError,
    RefusedError,
    RetryableError,
    SupersededError,
)
from pipelines.delivery.github import LOCK_WAIT_SECONDS, GitHub
from pipelines.delivery.store import Execution, Store

MAX_ATTEMPTS = 3
MAX_WAIT_MS = 30 * SECOND
MAX_SUMMARY_BYTES = 65_535
PAGE_SIZE = 100
MAX_PAGES = 100
CREATE_GRACE_MS = 2 * MINUTE  # How long a create with no clear response may still take effect.

_TITLES = {"success": "Passed", "failure": "Failed", "skipped": "Skipped", "cancelled": "Cancelled"}


Send = Callable[..., httpx.Response]


class Result(StrEnum):
    DELIVERED = "delivered"
    UNDELIVERED = "undelivered"
    REFUSED = "refused"
    SKIPPED = "skipped"  # There was nothing to send, or it was not worth a request.


class _CheckRun(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(gt=0, le=2**63 - 1)]
    external_id: str | None = None


class _Page(msgspec.Struct):
    check_runs: list[_CheckRun]
    total_count: int = 0


def result_of(error: DeliveryError | None) -> Result:
    if error is None:
        return Result.DELIVERED
    # The sweep keeps trying after a 404, which may be a temporary loss of access.
    is_refused = isinstance(error, RefusedError) and not isinstance(error, NoAccessError)
    return Result.REFUSED if is_refused else Result.UNDELIVERED


def timestamp(epoch_ms: int) -> str:
    """Format epoch milliseconds as ISO 8601 in whole seconds, as GitHub expects."""
    return iso(from_ms(epoch_ms - epoch_ms % SECOND))


@dataclass(frozen=True)
class CheckRuns:
    store: Store
    budget: Budget
    github: GitHub
    clock: Clock

    def conclude(
        self, row: Execution, summary: str | None, *, always_list: bool = False
    ) -> DeliveryError | None:
        """Send the verdict, and record on the row whether GitHub accepted or refused it."""
        title = "Withdrawn" if row.is_withdrawal else _TITLES[row.status]
        text = (summary or "").encode()[:MAX_SUMMARY_BYTES].decode(errors="ignore")
        fields = {
            "status": "completed",
            "conclusion": "neutral" if row.status == "skipped" else row.status,
            "completed_at": timestamp(row.completed_at or self.clock.now_ms()),
            "output": {"title": title, "summary": text if text.strip() else f"{title}."},
            **({"started_at": timestamp(row.started_at)} if row.started_at else {}),
        }
        error = self.write(row, fields, always_list=always_list)
        if error is None and row.is_withdrawal:
            self.store.remove(row.id)  # A withdrawal must not count as a delivered verdict.
        elif error is None:
            self.store.update(row.id, delivered_at=self.clock.now_ms())
        elif isinstance(error, RefusedError):
            self.store.update(row.id, refusal=str(error))
            if isinstance(error, InvalidError):
                self.store.update(row.id, is_summary_refused=True)
            if isinstance(error, NoAccessError) and row.first_404_at is None:
                self.store.update(row.id, first_404_at=self.clock.now_ms())
        return error

    def write(
        self,
        row: Execution,
        fields: dict[str, Any],
        *,
        attempts: int = MAX_ATTEMPTS,
        always_list: bool = False,
        lock_wait_seconds: float = LOCK_WAIT_SECONDS,
    ) -> DeliveryError | None:
        """Send the fields, with retries. Returns the last error, or None after a success."""
        installation = row.installation_id
        if installation is None:
            return DeliveryError("the execution has no installation")
        error: DeliveryError | None = None
        send = partial(self.github.request, installation, lock_wait_seconds=lock_wait_seconds)
        for attempt in range(attempts):
            wait_ms = max(self.budget.wait_ms(installation), attempt * SECOND)
            if wait_ms > MAX_WAIT_MS:
                error = error or DeliveryError("GitHub asked to wait", stops_installation=True)
                break
            if wait_ms:
                self.clock.sleep((wait_ms + 1) / SECOND)
            try:
                self._write_once(self.store.find(row.id) or row, send, fields, always_list)
                error = None
            except DeliveryError as raised:
                error = raised
            if not isinstance(error, RetryableError):
                break
        self.store.update(row.id, last_error=error and str(error))
        return error

    def _write_once(
        self, row: Execution, send: Send, fields: dict[str, Any], always_list: bool
    ) -> None:
        """Update the execution's check, or create it once it is certain that none exists.

        ``always_list`` searches the commit's checks first, even if no earlier create is in doubt.
        """

        def update(check_id: int) -> None:
            send("PATCH", f"{_repository_path(row)}/check-runs/{check_id}", json=fields)

        if row.check_run_id is not None:
            update(row.check_run_id)
            # A create that seemed lost may have succeeded since, and its check would stay queued.
            if row.create_attempted_at and "conclusion" in fields:
                for check_id in self._list_checks(row, send)[row.external_id] - {row.check_run_id}:
                    update(check_id)
            return
        later = [] if row.is_withdrawal else self.store.later_than(row.id)
        # A later execution whose response was lost has a check too, and only the list shows it.
        attempt_times = [e.create_attempted_at or 0 for e in (row, *later) if not e.check_run_id]
        ids_by_execution = (
            self._list_checks(row, send) if always_list or any(attempt_times) else defaultdict(set)
        )
        if own_ids := ids_by_execution[row.external_id]:
            # The attempt stays marked, so that a later call looks for checks that this one missed.
            attempted_at = row.create_attempted_at or self.clock.now_ms()
            self.store.update(row.id, check_run_id=max(own_ids), create_attempted_at=attempted_at)
            for check_id in sorted(own_ids, reverse=True):
                update(check_id)
        elif any(other.check_run_id or ids_by_execution[other.external_id] for other in later):
            raise SupersededError("superseded by a later execution's check")
        elif self.clock.now_ms() - max(attempt_times) < CREATE_GRACE_MS:
            raise RetryableError("a create got no clear answer, and may still land")
        elif not row.is_withdrawal:
            self._create(row, send, fields)

    def _create(self, row: Execution, send: Send, fields: dict[str, Any]) -> None:
        """Create the check and store its id. If the outcome is unknown, store the time."""

        def mark_attempt() -> None:
            self.store.update(row.id, create_attempted_at=self.clock.now_ms())

        path = f"{_repository_path(row)}/check-runs"
        body = {**fields, "name": row.run, "head_sha": row.sha, "external_id": row.id}
        earlier = row.create_attempted_at
        try:
            # Marked before the POST, so that after a crash the next call looks for the check first.
            check = _decode_response(
                send("POST", path, json=body, before_sending=mark_attempt), _CheckRun
            )
        except DeliveryError as error:
            attempted_at = self.clock.now_ms() if error.may_have_landed else earlier
            self.store.update(row.id, create_attempted_at=attempted_at)
            raise
        self.store.update(row.id, check_run_id=check.id, create_attempted_at=earlier)

    def _list_checks(self, row: Execution, send: Send) -> defaultdict[str | None, set[int]]:
        """Return the ids of this App's checks of this name on the commit, by external id."""
        path = f"{_repository_path(row)}/commits/{quote(row.sha, safe='')}/check-runs"
        query = {"check_name": row.run, "app_id": self.github.app_id, "filter": "all"}
        check_ids: defaultdict[str | None, set[int]] = defaultdict(set)
        seen = 0
        for number in range(1, MAX_PAGES + 1):
            response = send("GET", path, params={**query, "per_page": PAGE_SIZE, "page": number})
            page: _Page = _decode_response(response, _Page)
            for check in page.check_runs:
                check_ids[check.external_id].add(check.id)
            seen += len(page.check_runs)
            if "next" not in response.links and (not page.check_runs or seen >= page.total_count):
                return check_ids
        raise DeliveryError("the commit's list of checks does not end")


def _repository_path(row: Execution) -> str:
    return f"/repos/{quote(row.repo)}"


def _decode_response(response: httpx.Response, shape: type[Any]) -> Any:
    try:
        return msgspec.json.decode(response.content, type=shape)
    except msgspec.DecodeError:
        raise RetryableError("GitHub's answer could not be read", may_have_landed=True) from None
