"""Renders pages as HTML."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from pipelines.answers.links import split_values
from pipelines.answers.widgets import Banner, Cell, Choices, Form, Page
from pipelines.core.wording import format_time
from pipelines.core.zones import UTC_ZONE
from pipelines.web.form import Filters

_HERE = Path(__file__).parent
_DAY = re.compile(r"(?<![^\s(])(\d{4}-\d\d-\d\d[.,:;)]?)(?!\S)")
# The Back button can restore form values that do not match the figures below them. No header or
# attribute prevents that in every browser, so this script resets the form.
RESET_SCRIPT = (
    'addEventListener("pageshow",e=>e.persisted&&document.querySelector(".filters").reset())'
)
BOARD_SCRIPT = (_HERE / "static" / "board.js").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Frame:
    """The tabs, banners, form and footer around a page."""

    tabs: Sequence[tuple[str, str | None, bool]] = ()
    banners: Sequence[Banner] = ()
    filters: Filters | None = None
    refreshed_at: str | None = None
    footer_links: Mapping[str, str | None] = field(default_factory=dict)
    selected: str | None = None  # The filters in words, for the heading.
    account: Cell | Form | None = None  # To sign in, or out.
    zone: str = UTC_ZONE
    sub_tabs: Choices | None = None


def render(frame: Frame, *pages: Page) -> str:
    return _templates().get_template("page.html").render(frame=frame, pages=pages)


def render_banner(banner: Banner) -> str:
    return str(vars(_templates().get_template("widgets.html").module)["banner"](banner))


def _with_days(text: str) -> Markup:
    """Escape the text, and mark its dates so that a browser does not break them at a hyphen."""
    safe = escape(text)
    return Markup(_DAY.sub(r'<span class="day">\1</span>', str(safe))) if "-" in safe else safe


def _with_code(text: str) -> Markup:
    """Escape the text, and show the parts in backticks as code."""
    parts = [_with_days(part) for part in text.split("`")]
    return Markup().join(Markup("<code>%s</code>") % p if i % 2 else p for i, p in enumerate(parts))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "with_code": _with_code,
        "with_days": _with_days,
        "format_time": format_time,
        "split_values": split_values,
    }
    sheets = sorted((_HERE / "static").glob("*.css"))
    environment.globals["style"] = Markup("".join(s.read_text(encoding="utf-8") for s in sheets))
    environment.globals["reset_script"] = Markup(RESET_SCRIPT)
    environment.globals["board_script"] = Markup(BOARD_SCRIPT)
    return environment
