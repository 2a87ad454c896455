"""The answers' schemas in /openapi.json. They describe an answer, and never validate one."""

from typing import Any

from fastapi import FastAPI
from msgspec.json import schema_components

from pipelines.report.shapes.comparison import Comparison
from pipelines.report.shapes.report import Report
from pipelines.report.shapes.story import Story

_REFERENCE = "#/components/schemas/{name}"


class DescribedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        _, schemas = schema_components([Report, Comparison, Story], ref_template=_REFERENCE)
        description.setdefault("components", {}).setdefault("schemas", {}).update(schemas)
        return description


def answering(shape: type) -> dict[int | str, dict[str, Any]]:
    """The ``responses`` of a route that answers with one of the shapes above."""
    schema = {"$ref": _REFERENCE.format(name=shape.__name__)}
    return {200: {"content": {"application/json": {"schema": schema}}}}
