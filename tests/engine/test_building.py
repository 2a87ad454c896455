from threading import Event

import pytest

from pipelines.warehouse import building
from pipelines.warehouse.connection import connect
from pipelines.warehouse.tables import Part, Table
from tests.support.tuning import default_duckdb


@pytest.fixture(autouse=True)
def _real_threads():
    with default_duckdb():
        yield


def table(name, *inputs, build=lambda *_: None):
    return Table(name, "", "", frozenset(), (), (), False, depends_on=inputs, build=build)


def built(*tables):
    with connect() as connection:
        results = building.build_part(connection, Part("part", "", tables), None)
        return [result.table.name for result in results]


def test_tables_that_wait_for_a_slow_one_hold_up_no_other(monkeypatch):
    monkeypatch.setattr(building, "BUILD_THREADS", 2)
    is_last_built = Event()

    def wait_for_the_last(*_):
        assert is_last_built.wait(60)

    tables = (
        table("slow", build=wait_for_the_last),
        table("quick"),
        table("after_slow", "slow"),
        table("last", "quick", build=lambda *_: is_last_built.set()),
    )

    assert built(*tables) == ["slow", "quick", "after_slow", "last"]


def test_nothing_is_built_on_a_table_that_failed():
    started = []
    tables = (
        table("broken", build=lambda *_: 1 / 0),
        table("later", "broken", build=lambda *_: started.append("later")),
    )

    with pytest.raises(ZeroDivisionError):
        built(*tables)
    assert started == []
