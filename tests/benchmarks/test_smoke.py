from tests.benchmarks.bench import main


def test_the_benchmark_runs_at_a_tiny_size(capsys):
    main(["--smoke", "--only", "reading"])

    lines = capsys.readouterr().out.splitlines()
    assert len([line for line in lines if "against" in line]) == 2
