"""Rewrite the generated part of the reference pages. `make docs` runs this module."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import typer
from msgspec import inspect
from typer.cli import get_docs_for_click

from pipelines.cli.main import _app_for
from pipelines.core.folder import DataFolder
from pipelines.core.settings import Settings
from pipelines.operations.parts import every_part
from pipelines.warehouse.tables import Table

REFERENCE = Path(__file__).parent / "reference"
MARKER = "<!-- `make docs` writes everything below this line. -->\n"

_MOST_QUERIED = (
    *("runs", "run_usage", "run_labels", "reviews", "pull_requests"),
    *("run_states", "quarantine", "file_ledger", "verdicts", "tasks"),
)
_TOML_TYPES = {
    inspect.StrType: "text",
    inspect.LiteralType: "text",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.DateType: "date",
    inspect.ListType: "array",
    inspect.VarTupleType: "array",
    inspect.DictType: "table",
}
# The page explains --dir and --help once, and a group's commands have headings of their own.
_REPEATED_HELP = re.compile(
    r"^\* `--(dir|help)\b.*\n|^\*\*Commands\*\*:\n\n(\* .*\n)+|^\*\*\w+\*\*:\n\n", re.MULTILINE
)
_TYPE_NAME = re.compile(r" <(str|int|float|path|list\[\w+\])>")


def command_sections() -> Iterator[str]:
    for name in typer.main.get_group(_app_for([])).commands:
        # The program loads a group's commands only when the arguments name that group.
        command = typer.main.get_group(_app_for([name])).commands[name]
        markdown = get_docs_for_click(
            obj=command, ctx=typer.Context(command), indent=2, call_prefix="closeout"
        )
        markdown = _TYPE_NAME.sub("", re.sub(r"\{([A-Z_.]+)\}", r"\1", markdown))
        yield re.sub(r"\n{3,}", "\n\n", _REPEATED_HELP.sub("", markdown)).rstrip() + "\n"


def setting_rows() -> Iterator[str]:
    yield "| Key | Type | Default |\n|---|---|---|"
    for field in inspect.type_info(Settings).fields:
        if field.name not in ("folder", "person_ids", "only_requester"):  # Not keys of the file.
            yield from _setting_rows(field.encode_name, field.type, field)


def _setting_rows(key: str, kind: Any, field: inspect.Field) -> Iterator[str]:
    kind = _first_choice(kind)
    if isinstance(kind, inspect.StructType):
        for inner in kind.fields:
            yield from _setting_rows(f"{key}.{inner.encode_name}", inner.type, inner)
    elif isinstance(item := getattr(kind, "item_type", None), inspect.StructType):
        yield from _setting_rows(f"{key}[]", item, field)
    elif isinstance(value := _first_choice(getattr(kind, "value_type", None)), inspect.StructType):
        yield from _setting_rows(f"{key}.<name>", value, field)
    else:
        yield f"| `{key}` | {_TOML_TYPES[type(kind)]} | {_default(field)} |"


def _first_choice(kind: Any) -> Any:
    """`X` for the type `X | None` or `X | list[X]`."""
    return kind.types[0] if isinstance(kind, inspect.UnionType) else kind


def _default(field: inspect.Field) -> str:
    if field.required:
        return "required"
    is_empty = field.default in (None, "", (), msgspec.NODEFAULT)
    return "" if is_empty else f"`{json.dumps(field.default)}`"


def table_sections() -> Iterator[str]:
    parts = every_part(Settings(DataFolder(Path())))
    tables = {table.name: table for part in parts for table in part.tables}
    yield "## The ten to start with\n"
    yield " · ".join(f"[{name}](#{name})" for name in _MOST_QUERIED) + "\n"
    for name in _MOST_QUERIED:
        yield from _table_section(tables[name])
    for part in parts:
        yield f"## The rest of the {part.name} snapshot\n\n{part.description}\n"
        for table in part.tables:
            if table.is_published and table.name not in _MOST_QUERIED:
                yield from _table_section(table)


def _table_section(table: Table) -> Iterator[str]:
    grain = f" One row for each `{'`, `'.join(table.grain)}`." if table.grain else ""
    yield f"### {table.name}\n\n{table.description}{grain}\n"
    yield "| Column | Type | Meaning |\n|---|---|---|"
    yield from (f"| `{c.name}` | {c.type} | {c.description} |" for c in table.columns)
    yield ""


GENERATORS = {
    "commands.md": command_sections,
    "settings.md": setting_rows,
    "tables.md": table_sections,
}


def render_page(name: str) -> str:
    """The page's own text down to the marker, followed by newly generated text."""
    introduction, _ = (REFERENCE / name).read_text(encoding="utf-8").split(MARKER)
    return "\n".join([introduction + MARKER, *GENERATORS[name]()]).rstrip() + "\n"


if __name__ == "__main__":
    for page in GENERATORS:
        (REFERENCE / page).write_text(render_page(page), encoding="utf-8")
