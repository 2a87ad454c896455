import io
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from pipelines.client.versions import WHEEL_PATH, client_version, facts_digest, version_problem
from pipelines.client.wheel import REQUIREMENTS
from tests.client.laptop import run_names, write, write_transcript
from tests.support.server import client_on

# Runs the client as a system without Unix's modules would, and prints what it imported.
RUN = """
import atexit, sys
sys.path[:0] = [sys.argv.pop(1)]
sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios"]))
atexit.register(lambda: print(*sys.modules))
from pipelines.__main__ import main
main()
"""


def installed_with(requirements):
    """Each package that the requirements install, by name."""
    found = {}
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            package = distribution(requirement.name)
            found |= {package.name: package, **installed_with(package.requires or ())}
    return found


def test_the_client_is_small_and_needs_only_what_the_server_has():
    packages = installed_with(REQUIREMENTS).values()
    assert len(packages) + 1 <= 10
    files = (file.locate() for package in packages for file in package.files)
    assert sum(file.stat().st_size for file in files if file.exists()) < 35e6
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert set(REQUIREMENTS) <= set(project["dependencies"])


def test_the_servers_wheel_pushes_with_only_its_own_requirements(home, folder, server):
    wheel = client_on(folder, token="a-readers-token").get(WHEEL_PATH).content
    zipfile.ZipFile(io.BytesIO(wheel)).extractall(site := home / "site")
    for package in installed_with(REQUIREMENTS).values():
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(package.locate_file(top))

    def run(*arguments):
        command = [sys.executable, "-I", "-S", "-c", RUN, site, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    write_transcript(home, "a")
    write(home / ".claude/projects/.state/other.json", '{"outcome": "of another program"}')
    assert run("push", server.url).stderr == ""
    assert client_version().encode() in server.requests[0][2]
    assert run_names(server.take_closes()) == ["a"]

    unchanged = run("push", server.url).stdout
    assert "Nothing has changed" in unchanged
    assert {"msgspec", "dataclasses", "pipelines.producers"}.isdisjoint(unchanged.split())

    write(home / "runs/runs.csv", "id,outcome,finishedAt\nb,ok,2026-10-09T10:00:00Z\n")
    errors = run("push", server.url, "runs", write(home / "runs.parquet", "PAR1")).stderr
    assert "Parquet needs Closeout's full install" in errors
    assert run_names(server.take_closes()) == ["b"]


@pytest.mark.parametrize(
    ("version", "digest", "age"),
    [
        (client_version(), facts_digest(), None),
        ("0.1.0+other", "20-with-fewer-fields", None),
        ("0.1.0+other", "9999-with-more-fields", "new"),
        ("0.1.0+other", f"{facts_digest()}-with-other-types", "new"),
        ("99.0.0", facts_digest(), "new"),
        ("0.0.9", facts_digest(), "old"),
        ("", "", "old"),
    ],
)
def test_a_client_is_told_whether_it_is_too_old_or_too_new(version, digest, age):
    problem = version_problem(version, digest)
    assert f"too {age}" in problem if age else problem is None
