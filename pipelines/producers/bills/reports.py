"""Read the answers of Anthropic's and OpenAI's cost APIs, as saved or as pulled."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from pipelines.core.times import parse_ms
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.files import Unreadable, read_events
from pipelines.ingest.json_text import parse_json
from pipelines.producers.adapter import convert_to_struct, digest, require_time_ms
from pipelines.producers.bills.copies import DAY_MS, OTHER_CHARGES, Day, require_dollars
from pipelines.producers.facts import ShortText, Time

ANTHROPIC_USAGE = (
    "the file is one of Anthropic's usage reports, which are not bills and overlap them."
    " Load the cost report, or the Console's cost CSV"
)
OPENAI_USAGE = "the file is OpenAI's usage report, which has no dollars. Load OpenAI's costs"
CURSOR_API = "the file is from Cursor's API, which Closeout does not read. Load Cursor's usage CSV"
_NOT_COSTS = {
    **dict.fromkeys(("uncached_input_tokens", "model_breakdown"), ANTHROPIC_USAGE),
    "totalUsageEventsCount": CURSOR_API,
}


class Bucket(Struct, kw_only=True, omit_defaults=True):
    """One day of a report."""

    pulled_at: Time | None = None  # A live source adds this.

    def to_day(self, line: int) -> Day:
        raise NotImplementedError

    def _new_day(self, line: int, provider: str, start: int, end: int) -> Day:
        day = Day(line, provider, start, pulled_at=self.pulled_at)
        if not start < end <= day.starts_at + DAY_MS:
            raise BadEventError("a bucket is not within one UTC day")
        day.is_partial = end - start < DAY_MS - 1000  # Some end a day at 23:59:59.
        return day


class _AnthropicCost(Struct, omit_defaults=True):
    amount: float  # In cents.
    currency: ShortText | None = None
    model: ShortText | None = None
    description: ShortText | None = None  # Set only if the report is split by model.


class AnthropicBucket(Bucket):
    starting_at: str
    ending_at: str
    results: list[_AnthropicCost]

    def to_day(self, line: int) -> Day:
        start = require_time_ms(self.starting_at, "starting_at")
        day = self._new_day(line, "anthropic", start, require_time_ms(self.ending_at, "ending_at"))
        day.is_whole_account = True  # The API has no filter, so any grouping has every charge.
        for cost in self.results:
            require_dollars(cost.currency)
            model = cost.model or (OTHER_CHARGES if cost.description else None)
            day.add(None, model, cost.amount / 100)
        return day


class _Amount(Struct, omit_defaults=True):
    value: float | None = None  # In dollars.
    currency: ShortText | None = None


class _OpenAiCost(Struct, omit_defaults=True):
    amount: _Amount | None = None
    line_item: ShortText | None = None
    project_id: ShortText | None = None
    organization_id: ShortText | None = None


def add_openai_cost(day: Day, project: str | None, line_item: str | None, dollars: float) -> None:
    """A model's line item is like `gpt-5-2025-08-07, input` or `batch api | gpt-5, output`."""
    name, comma, _ = (line_item or "").rpartition("|")[2].strip().partition(",")
    model = name.partition(" ")[0] if comma or " " not in name else OTHER_CHARGES
    day.add(digest(project) if project else None, model or None, dollars)
    day.is_whole_account |= not project  # A request for some projects has no such line.


class OpenAiBucket(Bucket):
    start_time: int
    end_time: int
    results: list[_OpenAiCost]

    def to_day(self, line: int) -> Day:
        try:
            start, end = parse_ms(self.start_time * 1000), parse_ms(self.end_time * 1000)
        except ValueError:
            raise BadEventError("start_time or end_time is not in epoch seconds") from None
        day = self._new_day(line, "openai", start, end)
        for cost in self.results:
            day.organization = day.organization or cost.organization_id
            if cost.amount and cost.amount.value is not None:
                require_dollars(cost.amount.currency)
                add_openai_cost(day, cost.project_id, cost.line_item, cost.amount.value)
        return day


def read_report(file: InputFile) -> list[Day]:
    """Read a page, several pages or single buckets. A day that is there twice counts once."""
    days: dict[object, Day] = {}
    line = 1
    try:
        for piece in read_events(file.path):
            if isinstance(piece, Unreadable):
                line = piece.number
                raise piece.problem
            for line, text in zip(piece.numbers, piece.texts, strict=True):
                for day in (bucket.to_day(line) for bucket in _buckets(parse_json(text))):
                    scopes = day.is_whole_account or frozenset(day.scopes)
                    account = day.provider, day.organization, day.pulled_at
                    days[account, day.starts_at, day.is_partial, scopes] = day
    except BadEventError as problem:
        problem.line = line
        raise
    return list(days.values())


def _buckets(record: Any) -> Iterator[Bucket]:
    page = record.get("data") if isinstance(record, dict) else None
    for bucket in page if isinstance(page, list) else [record]:
        if not isinstance(bucket, dict):
            raise BadEventError("a bucket is not an object")
        results = bucket.get("results")
        for part in (bucket, *(results if isinstance(results, list) else ())):
            if isinstance(part, dict) and (keys := part.keys() & _NOT_COSTS.keys()):
                raise BadEventError(_NOT_COSTS[min(keys)])
            if isinstance(part, dict) and str(part.get("object")).startswith("organization.usage"):
                raise BadEventError(OPENAI_USAGE)
        yield convert_to_struct(bucket, OpenAiBucket if "start_time" in bucket else AnthropicBucket)
