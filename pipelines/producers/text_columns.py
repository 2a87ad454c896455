"""Rules that keep prose out of the raw tables' text columns."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from pipelines.ingest.prose import (
    is_prose,
    sanitize_code,
    sanitize_error_type,
    sanitize_name,
    sanitize_run_id,
    text_digest,
)
from pipelines.producers.adapter import branch_name
from pipelines.producers.facts import Close

if TYPE_CHECKING:  # The push client uses the rules, and has no Polars.
    import polars as pl

# A sanitising function for each column. `usage.model` is a struct field in the column `usage`.
Rules = Mapping[str, Callable[[str], str]]

_NAMES = ("agent", "model", "repository", "requester")
SWITCHBOARD_NAMES = (*_NAMES, "channel", "preset", "machine_class", "identity")
_SWITCHBOARD_CODES = (
    *("failure_kind", "answer_ending", "setup_reason", "finding_severities", "frictions.category"),
    *("error_type", "dominant_friction", "route_class", "reply", "lineage", "surface"),
    *("review_head", "head_sha", "posted_head", "head_revision", "unreadable_measures", "run_ids"),
)
SWITCHBOARD_RULES: Rules = {
    **dict.fromkeys((*SWITCHBOARD_NAMES, "usage_by_model.model"), sanitize_name),
    **dict.fromkeys(_SWITCHBOARD_CODES, sanitize_code),
}
_CLOSE_FIELD_RULES: Rules = {
    **dict.fromkeys((*_NAMES, "surface", "task"), sanitize_name),
    "run_id": sanitize_run_id,
    "error_type": sanitize_error_type,
}
CLOSE_RULES: Rules = {
    **_CLOSE_FIELD_RULES,
    "usage.model": sanitize_name,
    "review.head_revision": sanitize_code,
}
CALL_RULES: Rules = {"usage.model": sanitize_name}
SPAN_RULES: Rules = {
    **dict.fromkeys(("agent", "service", "usage.model", "stated.value"), sanitize_name),
    "conversation": lambda text: text_digest(text) if is_prose(text) else text,
    "error_type": sanitize_error_type,
}
# A text of up to 100 characters without a match passes every rule.
_MAY_BE_PROSE = r"[^A-Za-z0-9_.:/-]"


def remove_prose(close: Close) -> None:
    """Apply CLOSE_RULES to one fact, before it is stored or sent."""
    for field, rule in _CLOSE_FIELD_RULES.items():
        if text := getattr(close, field):
            setattr(close, field, rule(text))
    close.branch = close.branch and branch_name(close.branch)
    close.usage = tuple(u._replace(model=u.model and sanitize_name(u.model)) for u in close.usage)
    if close.review and (head := close.review.head_revision):
        close.review = close.review._replace(head_revision=sanitize_code(head))


def without_prose(rows: "pl.DataFrame", rules: Rules) -> "pl.DataFrame":
    """Apply the rules to the frame's columns, replacing any prose."""
    import polars as pl

    paths = [path for path in rules if path.partition(".")[0] in rows.columns]
    # One query for all the columns: each query has a cost, however few its rows.
    candidates = rows.select(_possible_prose(rows, path).implode().alias(path) for path in paths)
    for path, texts in zip(paths, candidates.row(0) if paths else (), strict=True):
        if replaced := {text: kept for text in texts if (kept := rules[path](text)) != text}:
            name, _, field = path.partition(".")
            is_list = rows[name].dtype == pl.List
            item = pl.element() if is_list else pl.col(name)
            if field:
                item = item.struct.with_fields(pl.field(field).replace(replaced))
            else:
                item = item.replace(replaced)
            rows = rows.with_columns(pl.col(name).list.eval(item) if is_list else item)
    return rows


def _possible_prose(rows: "pl.DataFrame", path: str) -> "pl.Expr":
    """Return an expression for the column's distinct texts that a rule might change."""
    import polars as pl

    name, _, field = path.partition(".")
    items = pl.col(name).explode() if rows[name].dtype == pl.List else pl.col(name)
    texts = (items.struct.field(field) if field else items).cast(pl.String)
    texts = texts.unique(maintain_order=True)  # Polars may evaluate it once for each use below.
    return texts.filter(texts.str.contains(_MAY_BE_PROSE) | (texts.str.len_bytes() > 100))
