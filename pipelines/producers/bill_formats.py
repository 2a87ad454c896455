"""Recognise the providers' bills and usage reports. Only the server reads them, in `bills/`."""

from collections.abc import Callable, Iterable

from pipelines.core.json import Json
from pipelines.core.text import name_key
from pipelines.ingest.errors import BadEventError
from pipelines.producers.adapter import Adapter


def _bill(name: str, recognises: Callable[[Json], bool] = lambda _: False) -> Adapter:
    problem = "the file is a provider's report, which cannot be pushed. Put it in the inbox"
    return Adapter(name, recognises, read_file=lambda _: iter([(1, BadEventError(problem))]))


def _has_buckets(*keys: str) -> Callable[[Json], bool]:
    """Return a test for a record with these keys, or for a page that starts with one."""

    def recognises(record: Json) -> bool:
        page = record.get("data")
        first = page[0] if isinstance(page, list) and page else record
        return isinstance(first, dict) and all(key in first for key in keys)

    return recognises


ANTHROPIC_REPORT = _bill("Anthropic cost report", _has_buckets("starting_at", "results"))
OPENAI_REPORT = _bill("OpenAI costs", _has_buckets("start_time", "results"))
CLAUDE_CODE_REPORT = _bill("Claude Code usage report", _has_buckets("actor", "model_breakdown"))
CURSOR_EVENTS = _bill("Cursor usage events", _has_buckets("totalUsageEventsCount"))
ANTHROPIC_TABLE = _bill("Anthropic Console CSV")
OPENAI_TABLE = _bill("OpenAI costs CSV")
CURSOR_TABLE = _bill("Cursor usage CSV")
JSON_BILLS = (ANTHROPIC_REPORT, OPENAI_REPORT, CLAUDE_CODE_REPORT, CURSOR_EVENTS)
TABLE_BILLS = {
    ("usage_date_utc",): ANTHROPIC_TABLE,
    ("start_time", "end_time", "start_time_iso"): OPENAI_TABLE,
    ("Date", "Model", "Input (w/ Cache Write)"): CURSOR_TABLE,
}
BILL_COLUMNS = [column for columns in TABLE_BILLS for column in columns]


def bill_with_header(header: Iterable[str]) -> Adapter | None:
    keys = set(map(name_key, header))
    return next((b for names, b in TABLE_BILLS.items() if keys >= set(map(name_key, names))), None)
