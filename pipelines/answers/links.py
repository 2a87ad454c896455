"""Links that carry the range and the filters along."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlencode

from pipelines.core.goals import DIMENSIONS
from pipelines.core.zones import UTC_ZONE
from pipelines.report.figures import Span

AND_ALSO = "\0"  # Between the values of a parameter that repeats, which are carried as one text.


def split_values(joined: str | None) -> list[str]:
    return joined.split(AND_ALSO) if joined else []


@dataclass(frozen=True)
class Links:
    root: str = ""
    carried: Mapping[str, str] = field(default_factory=dict)
    is_offline: bool = False  # A saved file has no server to link to.
    zone: str = UTC_ZONE  # The reader's time zone.
    # For a page's path, the parameters that only that page takes, such as its breakdown.
    by_page: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def to(self, path: str, **changes: object) -> str | None:
        """A change to None drops that parameter."""
        if self.is_offline:
            return None
        given = {**self.carried, **self.by_page.get(path, {}), **changes}
        merged = {key: v for key, v in given.items() if v is not None}
        pairs = [(key, one) for key, v in merged.items() for one in str(v).split(AND_ALSO)]
        return f"{self.root}{path}?{urlencode(pairs)}".removesuffix("?")

    def runs(self, **changes: object) -> str | None:
        return self.to("/runs", **changes)

    def run(self, run_id: str, under: str = "/runs") -> str | None:
        return self.to(f"{under}/{quote(run_id, safe='')}")

    def carrying(self, more: Mapping[str, str]) -> "Links":
        return replace(self, carried={**self.carried, **more})

    def narrowed(self, name: str, value: str) -> "Links":
        """To one value of a field or a label, in place of any others of that name."""
        if name in DIMENSIONS:
            return self.carrying({name: value})
        own = (f"{name}:", f"{name}=")
        kept = [
            one
            for one in split_values(self.carried.get("label"))
            if not one.lower().startswith(own)
        ]
        return self.carrying({"label": AND_ALSO.join([*kept, f"{name}:{value}"])})

    def spent_on(self, name: str, value: str) -> "Links":
        """Like ``narrowed``, but a model's cost is also in runs whose main model is another."""
        return (
            self.carrying({"usedModel": value}) if name == "model" else self.narrowed(name, value)
        )

    def pinned_to(self, span: Span) -> "Links":
        """With the range spelled out, so that a list still matches its figure after a refresh."""
        return self.carrying({"from": span["from"], "to": span["to"]})


NO_LINKS = Links(is_offline=True)
