"""Query parameters: described for OpenAPI, and read strictly, so that a typo cannot pass."""

from collections.abc import Mapping
from typing import Any

from fastapi import Request

from pipelines.core.errors import BadParameterError
from pipelines.report.run_list import NARROWINGS, SORTS
from pipelines.report.scope import Selection
from pipelines.web.openapi import answering

SELECTION = {
    "from": "The first UTC day, as YYYY-MM-DD. By default six days before `to`.",
    "to": "The last UTC day, as YYYY-MM-DD. By default that of the last refresh.",
    "agent": "`*` or `all` selects every run, and `unknown` those without an agent.",
    "repository": "Such as `acme/api`.",
    "requester": "Such as `slack:U1`, or its name in `[names]`.",
    "surface": "Such as `slack` or `cli`.",
}
RUN_LIST = SELECTION | {
    name: narrowing.title + (f": {', '.join(narrowing.words)}." if narrowing.words else ".")
    for name, narrowing in NARROWINGS.items()
}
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
        if len(request.query_params.getlist(name)) > 1:
            raise BadParameterError(name, "is given more than once")
    return {name: value.strip() for name, value in request.query_params.items() if value.strip()}


def selection_of(parameters: Mapping[str, str]) -> Selection:
    return Selection(*(parameters.get(name) for name in SELECTION))
