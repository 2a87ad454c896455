"""Pages to HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from pipelines.core.json import Json
from pipelines.core.vocabulary import EVERY_AGENT, NOT_RECORDED, SURFACES
from pipelines.core.wording import moment
from pipelines.web.links import Links
from pipelines.web.widgets import Banner, Choices, Page

PRESET_DAYS = (7, 30, 90)
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Filters:
    """The form above a page. It is a plain GET, so its state is the URL."""

    action: str | None
    presets: Choices
    values: Mapping[str, str]
    suggestions: Mapping[str, Sequence[str]]
    hidden: Mapping[str, str]
    clear: str | None


@dataclass(frozen=True)
class Frame:
    """What stands around a page."""

    tabs: Sequence[tuple[str, str | None, bool]] = ()
    banners: Sequence[Banner] = ()
    filters: Filters | None = None
    refreshed_at: str | None = None
    footer_links: Mapping[str, str | None] = field(default_factory=dict)
    selected: str | None = None  # The filters in words, for a page that has no form.


def filters_of(report: Json, links: Links, path: str, hidden: Mapping[str, str]) -> Filters:
    today, span = date.fromisoformat(report["refreshedAt"][:10]), report["range"]
    presets = [
        (
            f"{days} days",
            links.to(path, **{**hidden, "from": today - timedelta(days - 1), "to": today}),
            (span["days"], span["to"]) == (days, str(today)),
        )
        for days in PRESET_DAYS
    ]
    bare = Links(links.root)
    chosen = report["filters"]
    suggestions = {
        key: [entry[key] for entry in report["usage"][f"by{key.title()}"][:200]]
        for key in ("repository", "requester", "surface")
    }
    usual = (*SURFACES, NOT_RECORDED) if report["has"]["workspaces"] else ()
    surfaces = (*usual, *suggestions["surface"], chosen["surface"])
    suggestions["surface"] = list(dict.fromkeys(filter(None, surfaces)))
    return Filters(
        action=bare.to(path),
        presets=Choices("Range", presets),
        values={**{key: value or "" for key, value in report["filters"].items()}, **span},
        suggestions={
            "agent": sorted(
                {EVERY_AGENT, chosen["agent"], *(entry["agent"] for entry in report["available"])}
            ),
            # A filter is left out where no run has what it filters by.
            **{
                key: options
                for key, options in suggestions.items()
                if chosen[key] or report["has"]["workspaces"] or set(options) - {NOT_RECORDED}
            },
        },
        hidden=hidden,
        clear=bare.to(path) if links.carried or hidden else None,
    )


def render(frame: Frame, *pages: Page) -> str:
    return _templates().get_template("page.html").render(frame=frame, pages=pages)


def _with_code(text: str) -> Markup:
    """Text in backticks is a command. Everything is escaped first."""
    parts = [escape(part) for part in text.split("`")]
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
    environment.filters |= {"with_code": _with_code, "moment": moment}
    sheets = sorted((_HERE / "static").glob("*.css"))
    environment.globals["style"] = Markup("".join(s.read_text(encoding="utf-8") for s in sheets))
    return environment
