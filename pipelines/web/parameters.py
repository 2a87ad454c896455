"""Query parameters, read strictly, so that a typo cannot pass."""

from collections.abc import Collection, Mapping
from typing import Any

from fastapi import Request

from pipelines.answers.links import VALUE_SEPARATOR, split_values
from pipelines.answers.parameters import FILTER_PARAMETERS, PARAMETERS
from pipelines.core.errors import BadParameterError
from pipelines.report.run_filters import whole_number
from pipelines.report.scope import Selection

# Each of these maps a parameter's name to its description.
REPORT = {name: description for name, (_, _, description) in PARAMETERS.items()}
SELECTION = {name: REPORT[name] for name in FILTER_PARAMETERS}
BY = {"by": REPORT["by"]}
INTERVAL = {"interval": REPORT["interval"]}
PAGE = {"page": "The page number."}


class Parameters(dict[str, str]):
    """A request's query parameters. The values of a repeated parameter are joined."""

    def only(self, names: Collection[str]) -> "Parameters":
        return Parameters({name: value for name, value in self.items() if name in names})

    def without(self, *names: str) -> "Parameters":
        return self.only(self.keys() - names)

    def count(self, name: str, default: int = 1) -> int:
        return whole_number(name, self.get(name, str(default)), least=1)

    def choice(self, name: str, choices: Collection[str], default: str) -> str:
        if (value := self.get(name, default)) not in choices:
            raise BadParameterError(name, f"is {value[:40]!r}, not one of {', '.join(choices)}")
        return value

    def selection(self, **defaults: str) -> Selection:
        typed = defaults | self
        fields: dict[str, Any] = {field: typed.get(n) for n, (field, _, _) in PARAMETERS.items()}
        fields["labels"] = tuple(split_values(self.get("label")))
        return Selection(**fields)


def read_parameters(request: Request, accepted: Mapping[str, str]) -> Parameters:
    """Read the query, and refuse unknown or wrongly repeated parameters."""
    for name in request.query_params:
        if name not in accepted:
            raise BadParameterError(name[:40], f"is no parameter here; use {', '.join(accepted)}")
        if name not in ("label", "except") and len(request.query_params.getlist(name)) > 1:
            raise BadParameterError(name, "is given more than once")
    return raw_parameters(request, accepted)


def raw_parameters(request: Request, accepted: Mapping[str, str]) -> Parameters:
    """Read the accepted parameters unchecked. Empty values, as forms send, are dropped."""
    typed = {name: [*map(str.strip, request.query_params.getlist(name))] for name in accepted}
    joined = {name: VALUE_SEPARATOR.join(filter(None, values)) for name, values in typed.items()}
    return Parameters({name: joined[name] for name in request.query_params if joined.get(name)})
