"""Apply the current private-text rules to rows and lines that an earlier release stored."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import polars as pl

from pipelines.core.folder import DataFolder
from pipelines.core.json import Json
from pipelines.forgetting.erasing.rewriting import Change
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.json_text import is_json, parse_json
from pipelines.ingest.prose import is_quotable, looks_like_an_id, sanitize_run_id, text_digest
from pipelines.operations.run_titles import AgentNames, find_run_titles
from pipelines.producers.adapter import without_quoted_input
from pipelines.producers.bundles import decode_bundle
from pipelines.producers.fact_tables import FACT_TABLES
from pipelines.producers.facts import Close, Fact
from pipelines.producers.recognition import is_not_switchboard_line
from pipelines.producers.switchboard.tables import SWITCHBOARD_TABLES
from pipelines.producers.switchboard.trimming import trim_line
from pipelines.producers.text_columns import (
    CALL_RULES,
    CLOSE_RULES,
    SPAN_RULES,
    SWITCHBOARD_RULES,
    Rules,
    without_prose,
)
from pipelines.warehouse.connection import Connection, table_names
from pipelines.warehouse.frames import batches

_RULES: dict[str, Rules] = {
    **dict.fromkeys(SWITCHBOARD_TABLES, SWITCHBOARD_RULES),
    "raw_run_facts": CLOSE_RULES,
    "raw_calls": CALL_RULES,
    "raw_spans": SPAN_RULES,
    "raw_pushed_values": {"subject": sanitize_run_id},
}
# Format 3 had tables of its own for the tracker's exports.
_QUARANTINES = ("raw_quarantine", "raw_tracker_quarantine")
_LEDGERS = ("raw_file_reads", "raw_tracker_files")
_QUOTED_VALUE = re.compile(r': (["\[{].*)', re.DOTALL)
_PARSER_MESSAGES = ('"JSON is malformed', '"Input data was truncated')
# Names of columns, keys or labels, where any name contains a space.
_NAMES = re.compile(
    r"(?<=file has )(?=[^.]*\w \w)(?!no names).*?(?=\. Name yours|$)"
    r"|(?<=has the keys )(?=[^.]*\w \w).*?(?=\. Closeout loads|$)"
    r"|(?<=^label\.)\S+ (?!is ).*?(?= is )|(?<=among the labels, )`.*`"
)


class TextRemover:
    """Removes private text from rows, and remembers each text so that copies can be removed."""

    def __init__(self) -> None:
        self.replacements: dict[str, str] = {}
        self.quoted: set[str] = set()  # Removed texts that a warning or an alert may quote.

    def examine(self, warehouse: Connection, folder: DataFolder) -> AgentNames:
        """Note every text that the warehouse will lose. Returns its runs' corrected agent names."""
        agents, titles = find_run_titles(warehouse, folder)
        self.replacements |= titles
        self.quoted |= {title for title in titles if " " in title}
        for table in table_names(warehouse):
            if change := self.change_for(table, agents):
                for rows in batches(warehouse, f"from {table}"):
                    change(rows)
        return agents

    def change_for(self, table: str, agents: AgentNames) -> Change | None:
        """Return the function that cleans the table's rows, or None if the table needs none."""
        if table in _RULES:
            return partial(self._clean_facts, table, agents)
        if table in _QUARANTINES:
            return self._clean_quarantine
        return self._clean_refusals if table in _LEDGERS else None

    def _clean_facts(self, table: str, agents: AgentNames, rows: pl.DataFrame) -> pl.DataFrame:
        if table == "raw_run_facts" and agents:
            stored = pl.col("default_agent")
            renamed = pl.col("run_id").replace_strict(
                agents, default=stored, return_dtype=pl.String
            )
            rows = rows.with_columns(default_agent=renamed)
        rules = {path: partial(self._apply_rule, rule) for path, rule in _RULES[table].items()}
        return without_prose(rows, rules)

    def _apply_rule(self, rule: Callable[[str], str], text: str) -> str:
        if (kept := rule(text)) != text:
            self.replacements[text] = kept
            self.quoted.add(text)
        return kept

    def _clean_reason(self, reason: str | None) -> str | None:
        if reason is None:
            return None
        kept = _NAMES.sub("(left out)", reason)
        if " is wrong (" in kept:
            kept = without_quoted_input(kept)
        if (value := _QUOTED_VALUE.search(kept)) and not _may_be_quoted(value[1]):
            kept = kept[: value.start()]
            self.quoted.update([value[1].strip('"')] if " " in value[1] else [])
        if kept != reason:
            self.replacements[reason] = kept
        return kept

    def _clean_refusals(self, reads: pl.DataFrame) -> pl.DataFrame:
        if "refusal" not in reads.columns:
            return reads
        return reads.with_columns(
            pl.Series("refusal", map(self._clean_reason, reads["refusal"]), pl.String)
        )

    def _clean_quarantine(self, entries: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(list(map(self._clean_entry, entries.to_dicts())), entries.schema)

    def _clean_entry(self, entry: Json) -> Json:
        kept: Json = {key: self._clean_reason(entry.get(key)) for key in ("cause", "reason")}
        if kept["cause"] and not kept["reason"].startswith(kept["cause"]):
            kept["reason"] = self.replacements[entry["reason"]] = kept["cause"]
        line, is_whole = entry["content"], entry.get("is_whole_line")
        content = (
            trim_line(line) if line and is_whole and not is_not_switchboard_line(line) else None
        )
        kept |= dict.fromkeys(("is_whole_line", "is_trimmed"), content is not None)
        if line and content != line:
            text = line if isinstance(line, str) else line.decode(errors="replace")
            self.replacements[text] = (content or b"").decode() or text_digest(text)
        kept["content"] = content
        is_row = entry["file"].lower().removesuffix(".gz").endswith(".csv")
        for key in ("run_id", "row_id", "row_key"):
            if (name := entry.get(key)) is None:
                continue
            if (is_row or key != "run_id") and not looks_like_an_id(name):
                kept[key] = None
                self.replacements.setdefault(name, text_digest(name))
            elif key == "run_id":
                kept[key] = self._apply_rule(sanitize_run_id, name)
        return {key: kept.get(key, value) for key, value in entry.items()}


def _may_be_quoted(value: str) -> bool:
    return value.startswith(_PARSER_MESSAGES) or (
        is_json(value.encode()) and is_quotable(parse_json(value.encode()))
    )


def line_without_prose(line: bytes, agents: AgentNames) -> bytes:
    """Remove private text from a pulled or received line. A clean line keeps its bytes."""
    with suppress(BadEventError):
        cleaned = trim_line(line) or line
        if bundle := decode_bundle(line):
            for fact in bundle.facts:
                if isinstance(fact, Close):
                    fact.default_agent = agents.get(fact.run_id or "", fact.default_agent)
                _remove_prose(fact)
            cleaned = msgspec.json.encode(bundle)
        elif is_not_switchboard_line(line):
            return line
        return line if parse_json(cleaned) == parse_json(line) else cleaned
    return line


def _remove_prose(fact: Fact) -> None:
    """Apply the rules of the fact's table, so that the line still matches its stored row."""
    for path, rule in _RULES.get(FACT_TABLES[type(fact)].table.name, {}).items():
        name, _, field = path.partition(".")
        setattr(fact, name, _clean_value(getattr(fact, name), field, rule))


def _clean_value(value: Any, field: str, rule: Callable[[str], str]) -> Any:
    """Apply the rule to a text, or to ``field`` of a named tuple or of a tuple of them."""
    if not value or not field:
        return value and rule(value)
    if type(value) is tuple:
        return tuple(_clean_value(item, field, rule) for item in value)
    return value._replace(**{field: _clean_value(getattr(value, field), "", rule)})
