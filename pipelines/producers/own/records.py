"""An object or a table's row, as a close."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

from pipelines.core.format_names import OWN_EXPORT_FORMAT
from pipelines.core.json import Json
from pipelines.core.run_values import LONGEST_LABEL, MOST_LABELS, check_label
from pipelines.core.text import name_key, tidy_word
from pipelines.core.vocabulary import BUILT_IN_PRODUCERS, SEVERITIES, STATUSES
from pipelines.ingest.discovery import ReadOptions
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import is_quotable, sanitize_code, sanitize_run_id
from pipelines.producers.adapter import LIKE_USAGE, Adapter, attempt_id, require_value
from pipelines.producers.billing import billing_mode
from pipelines.producers.facts import MAX_MEASURE, Close, Label, Review, Usage
from pipelines.producers.own import cells
from pipelines.producers.own.keys import (
    FLAT_KEYS,
    OUTCOME_SPELLINGS,
    PRODUCER_PATTERN,
    USAGE_KEYS,
    VERDICT_SPELLINGS,
)
from pipelines.producers.text_columns import remove_prose

T = TypeVar("T")

_LABEL = re.compile(r"\s*labels?\s*\.(.+)", re.IGNORECASE | re.DOTALL)
_KEYS = {
    **{name_key(key): key for key in FLAT_KEYS},
    **{f"{prefix}{word}": word for word in SEVERITIES for prefix in ("findings", "reviewfindings")},
    **{f"review{key}": key for key in ("verdict", "head")},
    **{f"usage{name_key(key)}": key for key in USAGE_KEYS},
    "costusd": "dollars",
    "cachereadinputtokens": "cacheReadTokens",
    "cachecreationinputtokens": "cacheWriteTokens",
}
_EXPORTED = {"run_id", "weight", "finished_on"}


@lru_cache(4096)
def canonical_key(written: str) -> str | None:
    """The format's own spelling of a key or a column, if it has that key."""
    if found := _LABEL.fullmatch(written):
        return f"label.{tidy_word(found[1])}"
    return _KEYS.get(name_key(written))


@lru_cache(4096)
def is_unread_usage(written: str) -> bool:
    """Whether an unknown key looks like tokens or cost. A total of tokens does not count."""
    is_alike = LIKE_USAGE.match(written.strip().replace(" ", "_"))
    return bool(is_alike) and canonical_key(written) is None and name_key(written) != "totaltokens"


def is_own_export(keys: Iterable[str]) -> bool:
    """What `closeout export` wrote holds runs that are counted already."""
    return _EXPORTED.issubset(keys)


class _Fields:
    def __init__(self, record: object, what: str = "the run") -> None:
        if not isinstance(record, dict):
            raise BadEventError(f"{what} is not an object")
        self.values: Json = {}
        self.unread = {str(written) for written in record if is_unread_usage(str(written))}
        for written, value in record.items():
            key = None if cells.is_blank(value) else canonical_key(str(written))
            if key and self.values.setdefault(key, value) != value:
                raise BadEventError(f"{shown_key(key)} is there twice, with different values")

    def get(self, key: str, read: Callable[[Any], T | None]) -> T | None:
        value = self.values.get(key)
        try:
            return None if value is None else read(value)
        except ValueError as error:
            raise BadEventError(f"{shown_key(key)} {error}", value) from None


def shown_key(key: str) -> str:
    """A label's name comes from the file, so an error shows it only if it is safe to quote."""
    return key if is_quotable(key.removeprefix("label.")) else "a label"


def read_run(record: object, reading: ReadOptions) -> Iterator[Close]:
    if isinstance(record, dict) and is_own_export(record):
        return
    fields = _Fields(record)
    producer, run_id, attempt = _identity(fields)
    try:
        close = _close(fields, reading, producer, run_id, attempt)
    except BadEventError as problem:
        problem.run_id = run_id
        raise
    remove_prose(close)
    yield close


def run_id_of_row(record: Json, reading: ReadOptions, *, has_every_cell: bool) -> str | None:
    """The run id of a bad row. None if it may be a piece of a cell with an unquoted line break."""
    with suppress(BadEventError):
        fields = _Fields(record)
        _, run_id, _ = _identity(fields)
        if has_every_cell and re.fullmatch(r"\S*[0-9]", fields.get("id", cells.word) or ""):
            return run_id
        time = partial(cells.parse_time_cell, zone=reading.time_zone)
        for key, read in (("outcome", partial(_outcome, reading)), ("finishedAt", time)):
            with suppress(BadEventError):
                if fields.get(key, read):
                    return run_id
    return None


def _identity(fields: _Fields) -> tuple[str, str, int | None]:
    producer = fields.get("producer", _producer) or "custom"
    attempt = fields.get("attempt", cells.number_from_one)
    own_id = require_value(fields.get("id", cells.run_id), "id")
    return producer, sanitize_run_id(attempt_id(producer, own_id, attempt)), attempt


def _close(
    fields: _Fields, reading: ReadOptions, producer: str, run_id: str, attempt: int | None
) -> Close:
    time = partial(cells.parse_time_cell, zone=reading.time_zone)
    outcome = require_value(fields.get("outcome", partial(_outcome, reading)), "outcome")
    requested, started = fields.get("requestedAt", time), fields.get("startedAt", time)
    is_final, usage = outcome != "running", _usage(fields)
    model = fields.get("model", cells.word)
    return Close(
        producer,
        run_id,
        is_final=is_final,
        outcome=outcome if is_final else None,
        error_type=fields.get("errorType", cells.word),
        requested_at=requested,
        started_at=started,
        seen_at=require_value(fields.get("finishedAt", time), "finishedAt")
        if is_final
        else started or requested,
        duration_ms=fields.get("durationMs", cells.milliseconds),
        attempt=attempt,
        agent=fields.get("agent", cells.word),
        model=None if [used.model for used in usage] == [model] else model,
        repository=fields.get("repository", cells.word),
        pull_request=fields.get("pullRequest", cells.number_from_one),
        requester=fields.get("requester", cells.word),
        surface=fields.get("surface", cells.word),
        task=fields.get("task", cells.word),
        labels=_labels(fields),
        review=_review(fields),
        usage=usage,
        unread=tuple(sorted(fields.unread)),
        reading=reading.fingerprint,
    )


def _producer(value: object) -> str:
    name = cells.word(value).lower()
    if name in BUILT_IN_PRODUCERS:
        raise ValueError("is the name of a built-in producer; choose another")
    if not re.fullmatch(PRODUCER_PATTERN, name):
        raise ValueError("is not 1 to 40 of a-z 0-9 _ . -")
    return name


def _outcome(reading: ReadOptions, value: object) -> Any:
    written = cells.label(value)
    own = (word for other, word in reading.outcomes.items() if tidy_word(other) == written.lower())
    if outcome := next(own, None) or OUTCOME_SPELLINGS.get(name_key(written)):
        return outcome
    raise ValueError("is not a known word; give its meaning in the outcomes of [[inputs]]")


def _verdict(value: object) -> Any:
    if verdict := VERDICT_SPELLINGS.get(name_key(cells.word(value))):
        return verdict
    raise ValueError("is not approved, changes_requested or commented")


def _labels(fields: _Fields) -> tuple[Label, ...]:
    listed = fields.get("labels", cells.nested) or {}
    if not isinstance(listed, dict):
        raise BadEventError("labels is not an object")
    given = _Fields({f"label.{name}": value for name, value in listed.items()})
    given.values |= {key: v for key, v in fields.values.items() if key.startswith("label.")}
    if len(given.values) > MOST_LABELS:
        raise BadEventError(f"there are over {MOST_LABELS} labels")
    labels = [Label(key[6:], given.get(key, cells.label) or "") for key in sorted(given.values)]
    try:
        for label in labels:
            check_label(*label)
    except ValueError:
        cause = f"a label has no name, or its name or value is over {LONGEST_LABEL} characters"
        raise BadEventError(cause) from None
    return tuple(labels)


def _usage(fields: _Fields) -> tuple[Usage, ...]:
    listed = fields.get("usage", cells.nested)
    items = listed if isinstance(listed, list) else [listed]
    entries = [_Fields(item, "an entry of usage") for item in items] if listed else [fields]
    if len(entries) == 1:
        entries[0].values = fields.values | entries[0].values
    else:  # A figure of the whole run belongs to none of its models.
        stated = {key for entry in entries for key in entry.values}
        fields.unread |= (fields.values.keys() & USAGE_KEYS) - stated - {"model"}
    fields.unread |= {key for entry in entries for key in entry.unread}
    usages = []
    for entry in entries:
        counts: list[Any] = [entry.get(key, cells.count) for key in USAGE_KEYS if "Tokens" in key]
        usage = Usage(entry.get("model", cells.word), *counts)._replace(
            cost_usd=entry.get("dollars", cells.amount),
            speed=entry.get("speed", _mode),
            service_tier=entry.get("serviceTier", _mode),
            inference_geo=entry.get("inferenceGeo", _mode),
            web_searches=entry.get("webSearches", cells.count),
        )
        if any(figure is not None for figure in usage[1:7]):
            usages.append(usage)
        elif listed:
            raise BadEventError(f"an entry of usage has none of {', '.join([*USAGE_KEYS][1:])}")
    return tuple(sorted(usages, key=repr))


def _mode(value: object) -> str | None:
    """A `speed` that is a number, such as tokens a second, is no mode."""
    text = str(value).strip()
    return billing_mode(sanitize_code(text.replace(" ", "_", 1))) if text[:1].isalpha() else None


def _review(fields: _Fields) -> Review | None:
    listed = fields.get("review", cells.nested)
    review = _Fields(listed, "review") if listed else fields
    if (verdict := review.get("verdict", _verdict)) is None:
        return None
    findings = review.values.get("findings", {})
    if isinstance(findings, dict) or str(findings).lstrip().startswith("{"):
        words = review.get("findings", cells.nested) or {}
        by_severity = _Fields(words or review.values, "findings")
        # A severity that we do not know is a finding all the same.
        each = (_Fields({"findings": n}) for word, n in words.items() if word != "total")
        stated = sum(one.get("findings", cells.count) or 0 for one in each)
    else:
        by_severity, stated = review, review.get("findings", cells.count) or 0
    counts: list[int] = [by_severity.get(word, cells.count) or 0 for word in SEVERITIES]
    total = min(max(stated, sum(counts)), MAX_MEASURE)
    return Review(verdict, review.get("head", cells.word), total, *counts)


def _recognises(record: Json) -> bool:
    keys = {name_key(key) for key, value in record.items() if value is not None}
    return "outcome" in keys and ("status" not in keys or is_run_with_a_status(record))


def is_run_with_a_status(record: Json) -> bool:
    """Whether Switchboard's reader would refuse it, or lose its outcome or its tokens."""
    outcome = OUTCOME_SPELLINGS.get(name_key(str(record.get("outcome"))))
    if outcome is None:
        return False
    status, usage = str(record.get("status")).strip().lower(), record.get("usage")
    keys = [*record, *(usage if isinstance(usage, dict) else ())]
    return (
        status not in STATUSES
        or "startedAt" not in record
        or (status == "completed") != (outcome == "success")
        or isinstance(usage, list)
        or any(canonical_key(key) in USAGE_KEYS.keys() - {"model"} for key in keys)
    )


OWN_EXPORT = Adapter(OWN_EXPORT_FORMAT, is_own_export, read_run)
OWN_JSON = Adapter("Closeout runs", _recognises, read_run)
