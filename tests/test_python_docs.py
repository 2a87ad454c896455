import re

from pipelines.core.times import iso, utc_now
from tests.support.folder import EXAMPLE, Folder


def test_the_example_of_the_python_interface_runs(tmp_path, monkeypatch, capsys):
    page = (EXAMPLE.parents[1] / "docs" / "reference" / "python.md").read_text()
    run = {"id": "a", "outcome": "success", "finishedAt": iso(utc_now()), "dollars": 0.5}
    Folder(tmp_path / "data").write("../../runs.jsonl", [run])
    monkeypatch.chdir(tmp_path)

    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})

    assert capsys.readouterr().out == "1 0.5\n"
