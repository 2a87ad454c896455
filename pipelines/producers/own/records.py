"""Converts a JSON object or a table row in Closeout's own format to a close."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

from pipelines.core.format_names import OWN_EXPORT_FORMAT
from pipelines.core.json import Json
from pipelines.core.run_values import MAX_LABEL_LENGTH, MAX_LABELS, check_label
from pipelines.core.text import name_key, normalise_name
from pipelines.core.vocabulary import BUILT_IN_PRODUCERS, SEVERITIES, STATUSES
from pipelines.ingest.discovery import ReadOptions
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import is_quotable, sanitize_code, sanitize_run_id
from pipelines.producers.adapter import (
    USAGE_KEY_PATTERN,
    Adapter,
    attempt_id,
    branch_name,
    require_value,
)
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
    **{f"{prefix}{name}": name for name in SEVERITIES for prefix in ("findings", "reviewfindings")},
    **{f"review{key}": key for key in ("verdict", "head")},
    **{f"usage{name_key(key)}": key for key in USAGE_KEYS},
    "costusd": "dollars",
    "cachereadinputtokens": "cacheReadTokens",
    "cachecreationinputtokens": "cacheWriteTokens",
}
_EXPORT_KEYS = {"run_id", "weight", "finished_on"}


@lru_cache(4096)
def canonical_key(raw_key: str) -> str | None:
    """Return the format's spelling of a key or column name, or None for an unknown key."""
    if match := _LABEL.fullmatch(raw_key):
        return f"label.{normalise_name(match[1])}"
    return _KEYS.get(name_key(raw_key))


@lru_cache(4096)
def is_unread_usage(raw_key: str) -> bool:
    """Whether an unknown key looks like tokens or cost. A total of tokens does not count."""
    is_alike = USAGE_KEY_PATTERN.match(raw_key.strip().replace(" ", "_"))
    return bool(is_alike) and canonical_key(raw_key) is None and name_key(raw_key) != "totaltokens"


def is_own_export(keys: Iterable[str]) -> bool:
    """Whether these are the keys of `closeout export`, whose runs are already counted."""
    return _EXPORT_KEYS.issubset(keys)


class _Fields:
    """A record's non-blank values by canonical key. ``get`` parses a value."""

    def __init__(self, record: object, what: str = "the run") -> None:
        if not isinstance(record, dict):
            raise BadEventError(f"{what} is not an object")
        self.values: Json = {}
        self.unread = {str(raw_key) for raw_key in record if is_unread_usage(str(raw_key))}
        for raw_key, value in record.items():
            key = None if cells.is_blank(value) else canonical_key(str(raw_key))
            if key and self.values.setdefault(key, value) != value:
                raise BadEventError(f"{shown_key(key)} is there twice, with different values")

    def get(self, key: str, read: Callable[[Any], T | None]) -> T | None:
        value = self.values.get(key)
        try:
            return None if value is None else read(value)
        except ValueError as error:
            raise BadEventError(f"{shown_key(key)} {error}", value) from None


def shown_key(key: str) -> str:
    """Return the key for an error message, hiding a label name that is unsafe to quote."""
    return key if is_quotable(key.removeprefix("label.")) else "a label"


def read_run(record: object, reading: ReadOptions) -> Iterator[Close]:
    """Yield the record's close, or nothing for Closeout's own export. Raises BadEventError."""
    if isinstance(record, dict) and is_own_export(record):
        return
    fields = _Fields(record)
    producer, run_id, attempt = _identity(fields)
    try:
        close = _build_close(fields, reading, producer, run_id, attempt)
    except BadEventError as problem:
        problem.run_id = run_id
        raise
    remove_prose(close)
    yield close


def run_id_of_row(record: Json, reading: ReadOptions, *, has_every_cell: bool) -> str | None:
    """Return a bad row's run id, or None if the row may be the rest of a multi-line cell."""
    with suppress(BadEventError):
        fields = _Fields(record)
        _, run_id, _ = _identity(fields)
        if has_every_cell and re.fullmatch(r"\S*[0-9]", fields.get("id", cells.parse_name) or ""):
            return run_id
        time = partial(cells.parse_time_cell, zone=reading.time_zone)
        for key, read in (("outcome", partial(_outcome, reading)), ("finishedAt", time)):
            with suppress(BadEventError):
                if fields.get(key, read):
                    return run_id
    return None


def _identity(fields: _Fields) -> tuple[str, str, int | None]:
    """Return the producer, run id and attempt number."""
    producer = fields.get("producer", _producer) or "custom"
    attempt = fields.get("attempt", cells.parse_positive)
    source_id = require_value(fields.get("id", cells.parse_run_id), "id")
    return producer, sanitize_run_id(attempt_id(producer, source_id, attempt)), attempt


def _build_close(
    fields: _Fields, reading: ReadOptions, producer: str, run_id: str, attempt: int | None
) -> Close:
    time = partial(cells.parse_time_cell, zone=reading.time_zone)
    outcome = require_value(fields.get("outcome", partial(_outcome, reading)), "outcome")
    requested, started = fields.get("requestedAt", time), fields.get("startedAt", time)
    is_final, usage = outcome != "running", _usage(fields)
    model = fields.get("model", cells.parse_name)
    return Close(
        producer,
        run_id,
        is_final=is_final,
        outcome=outcome if is_final else None,
        error_type=fields.get("errorType", cells.parse_name),
        requested_at=requested,
        started_at=started,
        seen_at=require_value(fields.get("finishedAt", time), "finishedAt")
        if is_final
        else started or requested,
        duration_ms=_duration_ms(fields),
        attempt=attempt,
        agent=fields.get("agent", cells.parse_name),
        model=None if [entry.model for entry in usage] == [model] else model,
        repository=fields.get("repository", cells.parse_name),
        branch=fields.get("branch", branch_name),
        pull_request=fields.get("pullRequest", cells.parse_positive),
        conversation=fields.get("session", partial(_session, producer)),
        requester=fields.get("requester", cells.parse_name),
        surface=fields.get("surface", cells.parse_name),
        task=fields.get("task", cells.parse_name),
        labels=_labels(fields),
        review=_review(fields),
        usage=usage,
        unread=tuple(sorted(fields.unread)),
        reading=reading.fingerprint,
    )


def _duration_ms(fields: _Fields) -> int | None:
    if "durationMs" in fields.values:
        return fields.get("durationMs", cells.parse_duration)
    return fields.get("durationSeconds", partial(cells.parse_duration, unit_ms=1000))


def _session(producer: str, value: object) -> str | None:
    """Return the session's id. Its prefix keeps it apart from the sessions of built-in formats."""
    with suppress(ValueError):  # A run counts even if this key holds something else.
        own = "" if producer == "custom" else f"{producer}/"
        return sanitize_run_id(f"custom:{own}{cells.parse_run_id(value)}")
    return None


def _producer(value: object) -> str:
    name = cells.parse_name(value).lower()
    if name in BUILT_IN_PRODUCERS:
        raise ValueError("is the name of a built-in producer; choose another")
    if not re.fullmatch(PRODUCER_PATTERN, name):
        raise ValueError("is not 1 to 40 of a-z 0-9 _ . -")
    return name


def _outcome(reading: ReadOptions, value: object) -> Any:
    text = cells.parse_label(value)
    configured = (
        meaning
        for alias, meaning in reading.outcomes.items()
        if normalise_name(alias) == text.lower()
    )
    if outcome := next(configured, None) or OUTCOME_SPELLINGS.get(name_key(text)):
        return outcome
    raise ValueError("is not a known word; give its meaning in the outcomes of [[inputs]]")


def _verdict(value: object) -> Any:
    if verdict := VERDICT_SPELLINGS.get(name_key(cells.parse_name(value))):
        return verdict
    raise ValueError("is not approved, changes_requested or commented")


def _labels(fields: _Fields) -> tuple[Label, ...]:
    nested = fields.get("labels", cells.parse_nested) or {}
    if not isinstance(nested, dict):
        raise BadEventError("labels is not an object")
    merged = _Fields({f"label.{name}": value for name, value in nested.items()})
    merged.values |= {key: v for key, v in fields.values.items() if key.startswith("label.")}
    if len(merged.values) > MAX_LABELS:
        raise BadEventError(f"there are over {MAX_LABELS} labels")
    labels = [
        Label(key[6:], merged.get(key, cells.parse_label) or "") for key in sorted(merged.values)
    ]
    try:
        for label in labels:
            check_label(*label)
    except ValueError:
        cause = f"a label has no name, or its name or value is over {MAX_LABEL_LENGTH} characters"
        raise BadEventError(cause) from None
    return tuple(labels)


def _usage(fields: _Fields) -> tuple[Usage, ...]:
    """Parse the usage per model from the `usage` key, or else from top-level keys."""
    nested = fields.get("usage", cells.parse_nested)
    items = nested if isinstance(nested, list) else [nested]
    entries = [_Fields(item, "an entry of usage") for item in items] if nested else [fields]
    if len(entries) == 1:
        entries[0].values = fields.values | entries[0].values
    else:  # A run-level figure cannot be assigned to one of the models.
        entry_keys = {key for entry in entries for key in entry.values}
        fields.unread |= (fields.values.keys() & USAGE_KEYS) - entry_keys - {"model"}
    fields.unread |= {key for entry in entries for key in entry.unread}
    usages = []
    for entry in entries:
        counts: list[Any] = [
            entry.get(key, cells.parse_count) for key in USAGE_KEYS if "Tokens" in key
        ]
        usage = Usage(entry.get("model", cells.parse_name), *counts)._replace(
            cost_usd=entry.get("dollars", cells.parse_amount),
            speed=entry.get("speed", _mode),
            service_tier=entry.get("serviceTier", _mode),
            inference_geo=entry.get("inferenceGeo", _mode),
            web_searches=entry.get("webSearches", cells.parse_count),
        )
        if any(figure is not None for figure in usage[1:7]):
            usages.append(usage)
        elif nested:
            raise BadEventError(f"an entry of usage has none of {', '.join([*USAGE_KEYS][1:])}")
    return tuple(sorted(usages, key=repr))


def _mode(value: object) -> str | None:
    """Parse a billing mode. A numeric `speed`, such as tokens per second, is ignored."""
    text = str(value).strip()
    return billing_mode(sanitize_code(text.replace(" ", "_", 1))) if text[:1].isalpha() else None


def read_review(text: str) -> Review | None:
    """Parse a review that stands alone: a JSON object, or only its verdict."""
    return _review(_Fields({"review" if text.lstrip().startswith("{") else "verdict": text}))


def _review(fields: _Fields) -> Review | None:
    nested = fields.get("review", cells.parse_nested)
    review = _Fields(nested, "review") if nested else fields
    if (verdict := review.get("verdict", _verdict)) is None:
        return None
    findings = review.values.get("findings", {})
    if isinstance(findings, dict) or str(findings).lstrip().startswith("{"):
        by_name = review.get("findings", cells.parse_nested) or {}
        by_severity = _Fields(by_name or review.values, "findings")
        # Findings of an unknown severity still count towards the total.
        entries = (_Fields({"findings": n}) for name, n in by_name.items() if name != "total")
        reported = sum(entry.get("findings", cells.parse_count) or 0 for entry in entries)
    else:
        by_severity, reported = review, review.get("findings", cells.parse_count) or 0
    counts: list[int] = [by_severity.get(name, cells.parse_count) or 0 for name in SEVERITIES]
    total = min(max(reported, sum(counts)), MAX_MEASURE)
    return Review(verdict, review.get("head", cells.parse_name), total, *counts)


def _recognises(record: Json) -> bool:
    keys = {name_key(key) for key, value in record.items() if value is not None}
    return "outcome" in keys and ("status" not in keys or is_run_with_a_status(record))


def is_run_with_a_status(record: Json) -> bool:
    """Whether a record with `outcome` and `status` is in this format and not Switchboard's.

    True if Switchboard's reader would refuse the record, or lose its outcome or tokens.
    """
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
