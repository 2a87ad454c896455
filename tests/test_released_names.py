"""What a program could import from a release, it still can."""

from importlib import import_module

import pytest

from pipelines.core.moved import MOVED

RELEASED = {
    "pipelines.definitions": "build_definitions defs",
    "pipelines.delivery.checks": "open_checks",
    "pipelines.errors": "CloseoutError NotFoundError",
    "pipelines.folder": "DataFolder",
    "pipelines.parts": "active_parts every_part",
    "pipelines.refresh": "refresh",
    "pipelines.report.build": "build_report read_report",
    "pipelines.report.explain": "explain_run",
    "pipelines.report.figures": "Json",
    "pipelines.report.scope": "BadParameterError Scope Selection",
    "pipelines.report.wording": (
        "CLASS_TITLES FAILED_WRITES_NOTE NO_DATA TILE_TITLES VERDICT_TITLES"
        " dollars duration label moment number percent sampling_notice"
    ),
    "pipelines.settings": "Price Settings load_settings",
    "pipelines.warehouse.snapshots": "open_snapshot",
    "pipelines.web.app": "create_app",
}


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_name_is_where_it_was(module):
    assert set(RELEASED[module].split()) <= set(vars(import_module(module)))


@pytest.mark.parametrize("old", MOVED)
def test_a_module_that_moved_is_the_same_under_both_names(old):
    assert import_module(old) is import_module(MOVED[old])
