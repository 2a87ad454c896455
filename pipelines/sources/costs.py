"""Pulls the daily bills from Anthropic's and OpenAI's cost APIs."""

from collections.abc import Mapping
from typing import Generic, TypeVar
from urllib.parse import urlencode

import msgspec

from pipelines.core.errors import CloseoutError
from pipelines.core.settings import AnthropicCosts, OpenAiCosts
from pipelines.core.times import from_ms, iso, to_ms
from pipelines.ingest.errors import BadEventError
from pipelines.producers.bills.copies import DAY_MS
from pipelines.producers.bills.reports import AnthropicBucket, Bucket, OpenAiBucket
from pipelines.sources.client import Client, Service, Timing
from pipelines.sources.pull_files import PullFiles, fingerprint

HISTORY_MS = 92 * DAY_MS  # Every pull reads this far back, because a provider can restate a day.
MAX_PAGES = 200
ANTHROPIC = Service(
    title="Anthropic's cost report",
    token_variable="CLOSEOUT_ANTHROPIC_ADMIN_KEY",
    token_advice="holds an admin key, which starts with sk-ant-admin",
    settings_advice="api_url in [sources.anthropic_costs]",
    headers={"anthropic-version": "2023-06-01"},
    key_header="x-api-key",
)
OPENAI = Service(
    title="OpenAI's costs API",
    token_variable="CLOSEOUT_OPENAI_ADMIN_KEY",
    token_advice="holds an admin key that may read usage",
    settings_advice="api_url in [sources.openai_costs]",
    headers={},
)
B = TypeVar("B", bound=Bucket)


class Page(msgspec.Struct, Generic[B]):
    data: list[B]
    has_more: bool
    next_page: str | None = None

    def __post_init__(self) -> None:
        if self.has_more and not self.next_page:
            raise ValueError("has_more is true, but next_page is missing")


class Progress(msgspec.Struct):
    pulled_at: int
    written: dict[int, str]  # The fingerprint of each day's last copy, by the day's start.


def pull_anthropic_costs(source: AnthropicCosts, files: PullFiles, timing: Timing) -> None:
    query = {"starting_at": iso(from_ms(_start(files))), "group_by[]": "description", "limit": 31}
    path = "/v1/organizations/cost_report"
    _pull(ANTHROPIC, source.api_url, path, query, Page[AnthropicBucket], files, timing)


def pull_openai_costs(source: OpenAiCosts, files: PullFiles, timing: Timing) -> None:
    query = {"start_time": _start(files) // 1000, "group_by": "line_item", "limit": 180}
    path = "/v1/organization/costs"
    _pull(OPENAI, source.api_url, path, query, Page[OpenAiBucket], files, timing)


def _start(files: PullFiles) -> int:
    """Return the first day to read, which leaves no gap after a long pause."""
    progress, now = files.progress(Progress), to_ms(files.at)
    start = min(now - HISTORY_MS, progress.pulled_at - DAY_MS if progress else now)
    return start - start % DAY_MS


def _pull(
    service: Service,
    url: str,
    path: str,
    query: Mapping[str, object],
    shape: type[Page[B]],
    files: PullFiles,
    timing: Timing,
) -> None:
    """Write the days that are new, restated or now over. A pull that fails writes nothing."""
    buckets: list[B] = []
    with Client(service, url, timing) as client:
        for _ in range(MAX_PAGES):
            page = client.get(f"{path}?{urlencode(query)}", shape)
            buckets += page.data
            if not page.has_more:
                break
            query = {**query, "page": page.next_page}
        else:
            raise CloseoutError(f"{service.title} had not ended after {MAX_PAGES} pages.")
    now, before = to_ms(files.at), files.progress(Progress)
    changed, written = [], {}
    for bucket in buckets:
        bucket.pulled_at = now
        try:
            day = bucket.to_day(1)
        except BadEventError as problem:
            raise CloseoutError(f"{service.title} cannot be used: {problem.reason}.") from None
        written[day.starts_at] = fingerprint([day.digest, day.is_partial_at(now)])
        if not before or before.written.get(day.starts_at) != written[day.starts_at]:
            changed.append(bucket)
    files.write(changed)
    files.save_progress(Progress(now, written))
