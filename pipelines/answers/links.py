"""Links that carry the range and the filters along."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlencode

from pipelines.core.goals import DIMENSIONS
from pipelines.core.zones import UTC_ZONE
from pipelines.report.figures import Span

VALUE_SEPARATOR = "\0"  # Joins the values of a repeated parameter into one string.


def split_values(joined: str | None) -> list[str]:
    return joined.split(VALUE_SEPARATOR) if joined else []


@dataclass(frozen=True)
class Links:
    """Builds URLs that keep the query parameters in ``carried``."""

    root: str = ""
    carried: Mapping[str, str] = field(default_factory=dict)
    is_offline: bool = False  # A saved file has no server to link to.
    zone: str = UTC_ZONE  # The reader's time zone.
    # For a page's path, the parameters that only that page takes, such as its breakdown.
    by_page: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def to(self, path: str, **changes: object) -> str | None:
        """Return the URL of ``path``, or None offline. A change to None drops that parameter."""
        if self.is_offline:
            return None
        parameters = {**self.carried, **self.by_page.get(path, {}), **changes}
        merged = {key: v for key, v in parameters.items() if v is not None}
        if "from" in merged or "to" in merged:  # A link's own days replace the page's month.
            merged.pop("month", None)
        pairs = [
            (key, value) for key, v in merged.items() for value in str(v).split(VALUE_SEPARATOR)
        ]
        return f"{self.root}{path}?{urlencode(pairs)}".removesuffix("?")

    def runs(self, **changes: object) -> str | None:
        return self.to("/runs", **changes)

    def run(self, run_id: str, under: str = "/runs") -> str | None:
        return self.to(f"{under}/{quote(run_id, safe='')}")

    def with_params(self, more: Mapping[str, str]) -> "Links":
        return replace(self, carried={**self.carried, **more})

    def narrowed(self, name: str, value: str) -> "Links":
        """Filter the links to one value of a field or label, replacing its other values."""
        if name in DIMENSIONS:
            return self.with_params({name: value})
        prefixes = (f"{name}:", f"{name}=")
        kept = [
            label
            for label in split_values(self.carried.get("label"))
            if not label.lower().startswith(prefixes)
        ]
        return self.with_params({"label": VALUE_SEPARATOR.join([*kept, f"{name}:{value}"])})

    def spent_on(self, name: str, value: str) -> "Links":
        """Like ``narrowed``, but a model matches every run that used it, not only as main model."""
        return (
            self.with_params({"usedModel": value})
            if name == "model"
            else self.narrowed(name, value)
        )

    def pinned_to(self, span: Span) -> "Links":
        """Fix the links' dates, so that a list still matches its figure after a refresh."""
        return self.with_params({"from": span["from"], "to": span["to"]})


NO_LINKS = Links(is_offline=True)
