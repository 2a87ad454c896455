"""The answers' schemas in /openapi.json. They describe an answer, and never validate one."""

from typing import Any

from fastapi import FastAPI
from msgspec.json import schema_components
from msgspec.structs import fields

from pipelines.board.calls import CALLS, Call
from pipelines.report.shapes.comparison import Comparison
from pipelines.report.shapes.report import Report
from pipelines.report.shapes.story import Story

_REFERENCE = "#/components/schemas/{name}"
_BODIES = [call.body for call in CALLS if call.body and call.method != "GET"]


class DescribedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        _, schemas = schema_components(
            [Report, Comparison, Story, *_BODIES], ref_template=_REFERENCE
        )
        description.setdefault("components", {}).setdefault("schemas", {}).update(schemas)
        return description


def answering(shape: type) -> dict[int | str, dict[str, Any]]:
    """The ``responses`` of a route that answers with one of the shapes above."""
    schema = {"$ref": _REFERENCE.format(name=shape.__name__)}
    return {200: {"content": {"application/json": {"schema": schema}}}}


def described_call(call: Call) -> dict[str, Any]:
    """The options of a route of the board."""
    text = {"schema": {"type": "string"}}
    parameters = [{"name": n, "in": "path", "required": True, **text} for n in call.path_names]
    extra: dict[str, Any] = {"parameters": parameters}
    if call.body and call.method == "GET":
        parameters += [{"name": f.encode_name, "in": "query", **text} for f in fields(call.body)]
    elif call.body:
        extra["requestBody"] = answering(call.body)[200]
    return {
        "name": call.what,
        "summary": call.what.capitalize(),
        "description": f"For the role {call.role} or above. The answer is under `data`.",
        "responses": {"4XX": {"description": "A refusal: `error`, `code` and `details`."}},
        "openapi_extra": extra,
    }
