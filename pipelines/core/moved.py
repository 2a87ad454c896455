"""Modules that a release had under another name. Importing the old name gives the same module."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVES = {
    "errors": "core.errors",
    "folder": "core.folder",
    "garbage": "core.garbage",
    "ingest.batches": "producers.switchboard.batches",
    "ingest.changes": "operations.input_changes",
    "ingest.close_rows": "producers.switchboard.close_rows",
    "ingest.decode": "producers.switchboard.decode",
    "ingest.point_rows": "producers.switchboard.point_rows",
    "ingest.run_ids": "producers.switchboard.run_ids",
    "ingest.schemas": "producers.switchboard.schemas",
    "ingest.shapes": "producers.switchboard.shapes",
    "ingest.values": "producers.switchboard.values",
    "parts": "operations.parts",
    "reference": "operations.reference",
    "report.formats": "warehouse.formats",
    "runs.outcome": "producers.switchboard.outcome",
    "runs.points": "producers.switchboard.points",
    "runs.resolution": "producers.switchboard.resolution",
    "runs.rows": "producers.switchboard.rows",
    "runs.rules": "models.rules",
    "runs.vocabulary": "core.vocabulary",
    "settings": "core.settings",
    "sources.trimming": "producers.switchboard.trimming",
    "text": "core.text",
    "times": "core.times",
    "warehouse.catalog": "models.catalog",
    "warehouse.format": "operations.warehouse_format",
    "warehouse.python_tables": "models.python_tables",
    "warehouse.seal": "operations.seal",
    "warehouse.sql_files": "models.sql_files",
    "warehouse.sql_models": "models.sql_models",
    "warehouse.user_models": "models.user_models",
}
MOVED = {f"pipelines.{old}": f"pipelines.{new}" for old, new in _MOVES.items()}


class OldNames(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        # An import gives whatever stands under its name once the module has run.
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
