"""The upgrade that removes the titles which earlier releases stored as agents' names."""

from pipelines.operations.private_text import remove_private_text
from pipelines.operations.run_titles import find_run_titles
from pipelines.operations.warehouse_format import create_format_table
from pipelines.producers.bundles import as_lines, make_bundles
from pipelines.producers.facts import Close
from pipelines.warehouse.connection import connect
from tests.support.cases import SECRET, content_of
from tests.support.events import T0
from tests.support.memory import Memory

TITLE = f"the {SECRET} plan for next year"
LONG_NAME = "review each pull request"


def run(number, name, **fields):
    times = {"created_at": "2026-10-09T10:00:00Z", "updated_at": "2026-10-09T10:01:00Z"}
    ended = {"workflow_id": 1, "status": "completed", "conclusion": "success"}
    return {"id": number, "name": name, **ended, **times, **fields}


def bundle(number, name):
    close = Close("github", f"github:{number}", True, outcome="success", seen_at=T0)
    close.default_agent = name
    return as_lines(list(make_bundles([close])))


def test_titles_go_and_names_and_runs_stay(tmp_path):
    memory = Memory(tmp_path)
    folder = memory.settings.folder
    memory.connection = connect(folder.warehouse)
    create_format_table(memory.connection, 4)
    # Without `display_title` these load as earlier releases loaded every run.
    kept = memory.write("kept.jsonl", content_of([run(1, SECRET), run(2, "a name of many words")]))
    common = [run(number, LONG_NAME) for number in range(10, 15)]
    gone = [run(3, TITLE), run(4, "AI review"), run(5, "fix.yml"), run(6, "a name of many words")]
    deleted = memory.write("deleted.jsonl", content_of(gone + common))
    received = memory.write("received/2026-10/2026-10-09-00000.jsonl", bundle(7, TITLE))
    memory.write("github/2026-10/pulled.jsonl", bundle(8, "the name that the source knew"))
    memory.load()
    deleted.unlink()
    titled = run(1, SECRET, display_title=SECRET, path=".github/workflows/agent.yml")
    kept.write_bytes(content_of([titled, run(2, "a name of many words")]))

    renamed = [find_run_titles(memory.connection, folder)[1]]
    memory.connection.close()
    remove_private_text(folder)
    memory.connection = connect(folder.warehouse)
    renamed.append(find_run_titles(memory.connection, folder)[1])

    assert renamed == [{"secret": "agent", TITLE.lower(): "unknown", "fix.yml": "fix"}, {}]
    assert {int(row["run_id"][7:]): row["agent"] for row in memory.build().rows("runs")} == {
        1: "agent",
        2: "a name of many words",
        3: None,
        4: "ai review",
        5: "fix",
        6: "a name of many words",
        7: None,
        8: "the name that the source knew",
        **dict.fromkeys(range(10, 15), LONG_NAME),
    }
    assert SECRET.lower() not in (memory.everything_stored() + received.read_text()).lower()
