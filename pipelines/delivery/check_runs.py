"""Writes an execution's check run, creating it at most once. The caller holds the row's lease."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any
from urllib.parse import quote

import httpx
import msgspec

from pipelines.core.times import from_ms, iso
from pipelines.delivery.budget import Budget
from pipelines.delivery.clock import SECOND, Clock
from pipelines.delivery.github import GitHub
from pipelines.delivery.problems import DeliveryError, PassingError, RefusedError, SupersededError
from pipelines.delivery.store import Execution, Store

MOST_ATTEMPTS = 3
LONGEST_WAIT_MS = 30 * SECOND
MAX_SUMMARY_BYTES = 65_535
PAGE_SIZE = 100
MOST_PAGES = 100

_CONCLUSIONS = {"success": "success", "failure": "failure", "skipped": "neutral"}
_TITLES = {"success": "Passed", "failure": "Failed", "skipped": "Skipped"}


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
    return Result.REFUSED if isinstance(error, RefusedError) else Result.UNDELIVERED


def timestamp(epoch_ms: int) -> str:
    return iso(from_ms(epoch_ms - epoch_ms % SECOND))


@dataclass(frozen=True)
class CheckRuns:
    store: Store
    budget: Budget
    github: GitHub
    clock: Clock

    def conclude(
        self, row: Execution, summary: str | None, *, always_look: bool = False
    ) -> DeliveryError | None:
        """Send the verdict, and stamp the row when GitHub has it."""
        title = _TITLES[row.status]
        text = (summary or "").encode()[:MAX_SUMMARY_BYTES].decode(errors="ignore")
        fields = {
            "status": "completed",
            "conclusion": _CONCLUSIONS[row.status],
            "completed_at": timestamp(row.completed_at or self.clock.now_ms()),
            "output": {"title": title, "summary": text if text.strip() else f"{title}."},
            **({"started_at": timestamp(row.started_at)} if row.started_at else {}),
        }
        error = self.write(row, fields, always_look=always_look)
        if error is None:
            self.store.update(row.id, delivered_at=self.clock.now_ms())
        elif isinstance(error, RefusedError):
            self.store.update(row.id, refusal=str(error))
        return error

    def write(
        self,
        row: Execution,
        fields: dict[str, Any],
        *,
        attempts: int = MOST_ATTEMPTS,
        always_look: bool = False,
    ) -> DeliveryError | None:
        """Gives the last attempt's error, or None when one succeeded."""
        installation = row.installation_id
        if installation is None:
            return DeliveryError("the execution has no installation")
        error: DeliveryError | None = None
        for attempt in range(attempts):
            wait_ms = max(self.budget.wait_ms(installation), attempt * SECOND)
            if wait_ms > LONGEST_WAIT_MS:
                error = error or DeliveryError("GitHub asked to wait")
                break
            if wait_ms:
                self.clock.sleep((wait_ms + 1) / SECOND)
            try:
                self._write_once(self.store.find(row.id) or row, installation, fields, always_look)
                error = None
            except DeliveryError as raised:
                error = raised
            if not isinstance(error, PassingError):
                break
        self.store.update(row.id, last_error=error and str(error))
        return error

    def _write_once(
        self, row: Execution, installation: int, fields: dict[str, Any], always_look: bool
    ) -> None:
        repository, check_id = f"/repos/{quote(row.repo)}", row.check_run_id
        later = self.store.later_than(row.id) if check_id is None else []
        listed: dict[str | None, int] = {}
        # A later execution whose answer was lost has a check too, and only the list shows it.
        is_in_doubt = any(e.create_attempted_at and not e.check_run_id for e in (row, *later))
        if check_id is None and (always_look or is_in_doubt):
            listed = self._list_checks(row, installation, repository)
            if check_id := listed.get(row.id):
                self.store.update(row.id, check_run_id=check_id)
        if check_id is not None:
            self.github.request(
                installation, "PATCH", f"{repository}/check-runs/{check_id}", json=fields
            )
            return
        if any(other.check_run_id or other.id in listed for other in later):
            raise SupersededError("superseded by a later execution's check")
        self.github.authenticate(installation)  # Failing here leaves no doubt about a check.
        # Stored before the POST, so that a crash after it leads to a look, not a second check.
        self.store.update(row.id, create_attempted_at=self.clock.now_ms())
        body = {**fields, "name": row.run, "head_sha": row.sha, "external_id": row.id}
        answer = self.github.request(installation, "POST", f"{repository}/check-runs", json=body)
        self.store.update(row.id, check_run_id=_decoded(answer, _CheckRun).id)

    def _list_checks(
        self, row: Execution, installation: int, repository: str
    ) -> dict[str | None, int]:
        """Check ids by external id, as far as the page that holds the row's own."""
        path = f"{repository}/commits/{quote(row.sha, safe='')}/check-runs"
        query = {
            "check_name": row.run,
            "app_id": self.github.app_id,
            "filter": "all",
            "per_page": PAGE_SIZE,
        }
        listed: dict[str | None, int] = {}
        seen = 0
        for number in range(1, MOST_PAGES + 1):
            answer = self.github.request(
                installation, "GET", path, params={**query, "page": number}
            )
            page: _Page = _decoded(answer, _Page)
            listed |= {check.external_id: check.id for check in page.check_runs}
            seen += len(page.check_runs)
            has_more = "next" in answer.links or (page.check_runs and seen < page.total_count)
            if row.id in listed or not has_more:
                return listed
        raise DeliveryError("the commit's list of checks does not end")


def _decoded(answer: httpx.Response, shape: type[Any]) -> Any:
    try:
        return msgspec.json.decode(answer.content, type=shape)
    except msgspec.DecodeError:
        raise PassingError("GitHub's answer could not be read") from None
