"""Query parameters: described for OpenAPI, and read strictly, so that a typo cannot pass."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request

from pipelines.answers.links import AND_ALSO, several
from pipelines.core.errors import BadParameterError
from pipelines.core.goals import DIMENSIONS
from pipelines.report.run_list import NARROWINGS, SORTS
from pipelines.report.scope import Selection
from pipelines.web.openapi import answering

SELECTION = {
    "from": "The first day, as YYYY-MM-DD, or `all` for all time. By default six before `to`.",
    "to": "The last day, as YYYY-MM-DD. By default that of the last refresh.",
    "agent": "`*` or `all` selects every run, and `unknown` those without an agent.",
    "repository": "Such as `acme/api`.",
    "requester": "Such as `slack:U1`, or its name in `[names]`.",
    "surface": "Such as `slack` or `cli`.",
    "label": "Such as `team:payments`. It can repeat; of one name's values, a run needs any.",
    "tz": "Where days begin, such as `Europe/Berlin`. By default as set, else UTC.",
    "site": "One site, on a server with `--engine clickhouse`. It is short for `label=site:NAME`.",
}
BY = {"by": f"A label, or one of {', '.join(DIMENSIONS)}."}
INTERVAL = {"interval": "`day`, or `hour` for a range of 14 days at most."}
GOALS = {
    "objective": "Only the runs that the objective of this name matches.",
    "budget": "Only the runs that the budget of this name matches.",
}
RUN_LIST = (
    SELECTION
    | GOALS
    | {"except": "A field's or label's value to leave out, such as `team:web`. It can repeat."}
    | {
        name: narrowing.title + (f": {', '.join(narrowing.words)}." if narrowing.words else ".")
        for name, narrowing in NARROWINGS.items()
    }
)
RUN_LIST |= {"sort": f"One of {', '.join(SORTS)}; descending after a `-`. By default `-finished`."}
PAGE = {"page": "From 1."}


def documented(parameters: Mapping[str, str], answer: type | None = None) -> dict[str, Any]:
    """Options for a route that takes these parameters."""
    listed = [
        {"name": name, "in": "query", "description": text, "schema": {"type": "string"}}
        for name, text in parameters.items()
    ]
    return {
        "openapi_extra": {"parameters": listed},
        "responses": {
            **(answering(answer) if answer else {}),
            400: {"description": "A bad parameter, which the answer names."},
        },
    }


def read_parameters(request: Request, accepted: Mapping[str, str]) -> dict[str, str]:
    """An empty value, as a form sends for an empty field, is absent."""
    for name in request.query_params:
        if name not in accepted:
            raise BadParameterError(name[:40], f"is no parameter here; use {', '.join(accepted)}")
        if name not in ("label", "except") and len(request.query_params.getlist(name)) > 1:
            raise BadParameterError(name, "is given more than once")
    return as_typed(request, accepted)


def as_typed(request: Request, accepted: Mapping[str, str]) -> dict[str, str]:
    typed = {name: [*map(str.strip, request.query_params.getlist(name))] for name in accepted}
    joined = {name: AND_ALSO.join(filter(None, values)) for name, values in typed.items()}
    return {name: joined[name] for name in request.query_params if joined.get(name)}


def selection_of(parameters: Mapping[str, str]) -> Selection:
    typed = parameters.get
    return Selection(
        typed("from"),
        typed("to"),
        typed("agent"),
        typed("repository"),
        typed("requester"),
        typed("surface"),
        tuple(several(typed("label"))),
        typed("tz"),
        typed("by"),
        typed("interval"),
        typed("site"),
    )
