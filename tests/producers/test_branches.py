"""The repository of a working folder, and people's names in branches."""

import pytest

from pipelines.forgetting.erasing.warehouse import clean_warehouse
from pipelines.forgetting.people import NOBODY, Forgotten
from tests.support.branches import pull, run
from tests.support.folder import Folder
from tests.support.memory import Memory
from tests.support.prompts import Prompt


def test_only_a_file_read_in_place_takes_its_folders_remote_and_set_replaces_it(tmp_path):
    (tmp_path / "api/.git").mkdir(parents=True)
    remote = '[remote "origin"]\nurl = https://kim:hunter2@git.example/Acme/API.git\n'
    (tmp_path / "api/.git/config").write_text(remote)
    memory, place = Memory(tmp_path / "data"), f'"cwd": "{tmp_path}/api/src", "type"'.encode()
    files = {n: Prompt(n).transcript().replace(b'"type"', place) for n in ("copied", "own", "set")}
    memory.write("copied.jsonl", files.pop("copied"))
    for name, content in files.items():
        (path := tmp_path / f"{name}.jsonl").write_bytes(content)
        memory.load(
            path, values={"repository": "acme/web", "branch": "fix"} if name == "set" else {}
        )

    runs = [(row["repository"], row["branch"]) for row in memory.build().rows("runs")]

    assert runs == [(None, None), ("acme/api", None), ("acme/web", "fix")]
    assert "hunter2" not in memory.everything_stored()


@pytest.mark.parametrize(
    ("person", "branch", "expected"),
    [
        ("github:kim", "kim/fix-Kim_2", "forgotten/fix-forgotten_2"),
        ("github:kim", "kimi/skim", "kimi/skim"),
        ("Kim.Lee@acme.example", "users/kim-lee/kim", "users/forgotten/kim"),
    ],
)
def test_a_user_name_is_removed_from_a_branch(person, branch, expected):
    assert NOBODY.including([person]).scrub_branch(branch) == expected
    assert NOBODY.scrub_branch(branch, expired_person=person) == expected


def test_someone_forgotten_before_branches_were_stored_is_removed_too():
    forgotten = NOBODY.including(["github:kim"])

    earlier = Forgotten(key=forgotten.key, lengths=forgotten.lengths)

    assert earlier.scrub_branch("kim/fix") == "forgotten/fix"


def test_forgetting_reaches_every_branch_and_the_run_keeps_its_pull_request(tmp_path):
    folder = Folder(tmp_path)
    folder.write("runs.jsonl", [run("one", "kim/fix", 3, 1)])
    stacked = pull(2, "more", 3, fork="kim/api", base={"ref": "kim/fix"})
    folder.write("pulls.jsonl", [pull(1, "kim/fix", 3, 2), stacked])
    folder.load()

    clean_warehouse(
        folder.settings.folder.warehouse,
        NOBODY.including(["github:kim"]),
        folder.settings,
        always=False,
    )
    folder.refresh()

    assert "kim" not in str([folder.sql(f"from raw_{t}") for t in ("run_facts", "pull_requests")])
    assert [row["fate"] for row in folder.rows("run_work")] == ["merged"]
