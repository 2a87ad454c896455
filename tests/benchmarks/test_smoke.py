from importlib import import_module

import pytest

from tests.benchmarks.measure import GIB, Cost, line


@pytest.fixture
def bench():
    """Imported only by the process that runs these tests, since it takes a second."""
    return import_module("tests.benchmarks.bench")


def test_the_benchmark_runs_at_a_tiny_size(bench, capsys):
    bench.main(["--smoke", "--only", "reading"])

    lines = capsys.readouterr().out.splitlines()
    assert len([text for text in lines if "against" in text]) == 2


@pytest.mark.parametrize(("ours", "status"), [(Cost(3), 0), (Cost(4), 1), (Cost(1, 3 * GIB), 1)])
def test_a_missed_target_fails_the_benchmark(bench, monkeypatch, ours, status):
    monkeypatch.setitem(bench.BENCHMARKS, "reading", lambda _: line("Work", ours, Cost(1), 3, 2))
    assert bench.main(["--only", "reading"]) == status
