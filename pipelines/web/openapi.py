"""Adds schemas to /openapi.json. They document responses, and do not validate them."""

import re
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from msgspec.json import schema_components
from msgspec.structs import fields

from pipelines.answers.spending.questions import QUESTIONS
from pipelines.board.calls import CALLS, Call
from pipelines.report.comparing.comparison import Comparison
from pipelines.report.explain import Story
from pipelines.report.shapes.report import Report

_REFERENCE = "#/components/schemas/{name}"
_BODIES = [call.body for call in CALLS if call.body and call.method != "GET"]
_SHAPES = [Report, Comparison, Story, *(question.shape for question in QUESTIONS), *_BODIES]


class DescribedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        _, schemas = schema_components(_SHAPES, ref_template=_REFERENCE)
        description.setdefault("components", {}).setdefault("schemas", {}).update(schemas)
        return description


def route_docs(path: str, query: Mapping[str, str], answer: type | None = None) -> dict[str, Any]:
    """Return the OpenAPI options of a route with these query parameters and response type."""
    parameters: list[dict[str, Any]] = [
        *({"name": name, "in": "path", "required": True} for name in re.findall(r"{(\w+)", path)),
        *({"name": name, "in": "query", "description": text} for name, text in query.items()),
    ]
    responses = {200: _json_of(answer)} if answer else {}
    responses |= {400: {"description": "A bad parameter, which the answer names."}} if query else {}
    listed = [parameter | {"schema": {"type": "string"}} for parameter in parameters]
    return {"openapi_extra": {"parameters": listed}, "responses": responses}


def described_call(call: Call) -> dict[str, Any]:
    """Return the OpenAPI options of a board call's route."""
    in_query = fields(call.body) if call.body and call.method == "GET" else ()
    options = route_docs(call.path, {field.encode_name: "" for field in in_query})
    if call.body and call.method != "GET":
        options["openapi_extra"]["requestBody"] = _json_of(call.body)
    return options | {
        "name": call.what,
        "summary": call.what.capitalize(),
        "description": f"For the role {call.role} or above. The answer is under `data`.",
        "responses": {"4XX": {"description": "A refusal: `error`, `code` and `details`."}},
    }


def _json_of(shape: type) -> dict[str, Any]:
    schema = {"$ref": _REFERENCE.format(name=shape.__name__)}
    return {"content": {"application/json": {"schema": schema}}}
