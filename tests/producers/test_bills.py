"""Which copy of a bill counts. Each story is an account of its own, so one build serves all."""

import pytest

from pipelines.client.versions import client_sources
from pipelines.core.settings import load_settings
from pipelines.ingest.discovery import discover
from pipelines.producers.reading import read_work
from pipelines.producers.recognition import adapter_of, split_into_work
from tests.support.bills import (
    anthropic_day,
    console_csv,
    cursor_csv,
    openai_day,
    page,
    saved_on,
)
from tests.support.command import closeout
from tests.support.memory import Memory


def anthropic(*days):
    return page(*(anthropic_day(*day) for day in days))


def openai(*days, **fields):
    return page(*(openai_day(*day, **fields) for day in days))


UNTIL_NOON = page(anthropic_day(1, 2) | {"ending_at": "2026-10-01T12:00:00Z"})
# The files, each with the day on which it was saved; then the dollars of each whole day.
STORIES = {
    "restated down": ({anthropic((1, 5), (2, 1)): 4, anthropic((1, 4)): 5}, {1: 4, 2: 1}),
    "the last day restated down": (
        {anthropic((1, 1), (2, 5)): 4, anthropic((1, 1), (2, 4)): 5},
        {1: 1, 2: 4},
    ),
    "the last row restated down": (
        {console_csv((1, "A", 1), (2, "A", 5)): 4, console_csv((1, "A", 1), (2, "A", 4)): 5},
        {1: 1, 2: 4},
    ),
    "cut off between two rows": (
        {
            console_csv((1, "A", 1), (2, "A", 2), (2, "A", 3)): 4,
            console_csv((1, "A", 1), (2, "A", 2)): 5,
        },
        {1: 1, 2: 5},
    ),
    "saved together": ({anthropic((1, 5)): 4, anthropic((1, 4), (2, 1)): 4}, {1: 4, 2: 1}),
    "saved together, so the last name wins": ({anthropic((1, 4)): 4, anthropic((1, 5)): 4}, {1: 4}),
    "restated to nothing": ({anthropic((1, 5)): 4, anthropic((1, 0)): 5}, {1: 0}),
    "grown": ({anthropic((1, 2)): 1.5, anthropic((1, 5)): 3}, {1: 5}),
    "only partial": ({anthropic((1, 2), (2, 1)): 2.5}, {1: 2}),
    "later but until noon": ({anthropic((1, 5)): 3, UNTIL_NOON: 4}, {1: 5}),
    "an old export copied later": (
        {anthropic((1, 1), (2, 5), (3, 1)): 5, anthropic((1, 1), (2, 2)): 6},
        {1: 1, 2: 5, 3: 1},
    ),
    "a file dated 1980": ({anthropic((1, 5)): -17_000}, {1: 5}),
    "two groupings": ({anthropic((1, 5, None)): 3, anthropic((1, 5)): 4}, {1: 5}),
    "a day twice in a file": ({anthropic((1, 5), (1, 4)): 3}, {1: 4}),
    "the api and the console": (
        {anthropic((1, 5)): 3, console_csv((1, "A", 4), (1, "B", 2)): 4},
        {1: 6},
    ),
    "the api and one workspace": ({anthropic((1, 5)): 3, console_csv((1, "A", 4)): 4}, {1: 5}),
    "a partial api and a workspace": (
        {anthropic((1, 1)): 1.5, console_csv((1, "A", 4)): 4},
        {1: 4},
    ),
    "two workspaces": ({console_csv((1, "A", 4)): 3, console_csv((1, "B", 2)): 4}, {1: 6}),
    "one workspace restated": (
        {console_csv((1, "A", 4), (1, "B", 2)): 3, console_csv((1, "A", 3)): 4},
        {1: 5},
    ),
    "a renamed workspace": (
        {console_csv((1, "A", 4), (1, "B", 2)): 3, console_csv((1, "A", 4), (1, "C", 2)): 4},
        {1: 6},
    ),
    "two projects, one idle": (
        {openai((1, 1), (2, 0), project_id="a"): 5, openai((1, 2), (2, 3), project_id="b"): 4},
        {1: 3, 2: 3},
    ),
    "a project and the total": ({openai((1, 5)): 3, openai((1, 2), project_id="a"): 4}, {1: 5}),
    "overlapping requests": (
        {cursor_csv((1, 9, 1), (1, 8, 2)): 3, cursor_csv((1, 10, 4), (1, 9, 1.5)): 4},
        {1: 7.5},
    ),
    "saved again by a spreadsheet": (
        {
            cursor_csv((1, 9, 1), (1, 9, 1)): 3,
            cursor_csv((1, 9, 1), (1, 9, 1), seconds=":30"): 4,
            cursor_csv((1, 9, 1), (1, 9, 1), seconds="", tokens='"1,200"'): 5,
        },
        {1: 2},
    ),
    "two people in one minute": (
        {cursor_csv((1, 9, 1)): 3, cursor_csv((1, 9, 2), tokens=7): 4},
        {1: 3},
    ),
    "a cut-off cost": ({cursor_csv((1, 9, 1.25)): 3, cursor_csv((1, 9, 1.25))[:-2]: 4}, {1: 1.25}),
    "a cut-off row": (
        {console_csv((1, "A", 4)): 3, console_csv((1, "A", 1), (1, "A", 3.5))[:-9]: 4},
        {1: 4},
    ),
    "credits": ({console_csv((1, "A", 9), (1, "A", "-$1.50"), (1, "A", "(2)")): 3}, {1: 5.5}),
}
WHOLE_DAYS = """(
    select account, day(billed_on) as day, sum(billed_usd) as usd
    from bills group by all having not bool_or(is_partial)
)"""


def billed(memory):
    accounts = {}
    for row in memory.build().rows(WHOLE_DAYS):
        accounts.setdefault(row["account"], {})[row["day"]] = row["usd"]
    return accounts


@pytest.fixture(scope="module")
def stories(tmp_path_factory):
    memory = Memory(root := tmp_path_factory.mktemp("bills"))
    inputs = []
    for number, (story, (files, _)) in enumerate(STORIES.items()):
        inputs.append(f'[[inputs]]\npath = "inbox/{story}"\nset = {{ account = "{story}" }}\n')
        for at, (content, day) in enumerate(files.items()):
            name = f"{story}/{-at}.{'json' if content.startswith(b'{') else 'csv'}"
            saved_on(memory.write(name, content), day + number / 86_400)
    (root / "closeout.toml").write_text("".join(inputs))
    memory.settings = load_settings(root)
    memory.load()
    assert memory.rows("raw_run_facts") == []
    return billed(memory)


@pytest.mark.parametrize("story", STORIES)
def test_one_copy_of_each_day_and_scope_counts(stories, story):
    assert stories[story] == STORIES[story][1]


def test_a_new_file_time_changes_nothing_but_an_edit_does(tmp_path):
    memory = Memory(tmp_path)

    def save(*files):
        for name, days, day in files:
            saved_on(memory.write(name, anthropic(*days)), day)
        memory.load()

    old, new, partial = [(1, 5)], [(1, 4)], [(6, 1)]
    save(("old.json", old, 3), ("new.json", new, 4), ("partial.json", partial, 6.5))
    save(("old.json", old, 9), ("copy.json", old, 9), ("partial.json", partial, 9))
    for day, dollars in enumerate((2, 3, 2), 7):
        save(("edited.json", [(2, dollars)], day))
    assert billed(memory) == {"default": {1: 4, 2: 2}}


def test_organizations_add_up_and_an_unload_brings_back_the_earlier_copy(folder):
    for name, dollars, organization, day in (("a", 5, "a", 3), ("b", 2, "b", 3), ("c", 4, "a", 4)):
        saved_on(
            folder.write(f"{name}.json", openai((1, dollars), organization_id=organization)), day
        )
    folder.refresh()
    assert [(r["account"], r["billed_usd"]) for r in folder.rows("bills")] == [("a", 4), ("b", 2)]
    assert closeout("unload", folder.inbox / "c.json", "--dir", folder.root).code == 0
    folder.refresh()
    assert [r["billed_usd"] for r in folder.rows("reconciliation")] == [7]


def test_a_run_with_the_keys_of_a_bucket_is_still_a_run():
    run = {"id": "a", "outcome": "success", "start_time": 1, "results": []}
    assert adapter_of(run).name == "Closeout runs"


def test_the_push_client_refuses_a_bill_and_has_no_reader_for_one(folder):
    folder.write("a.json", anthropic((1, 5)))
    folder.write("b.csv", cursor_csv((1, 9, 1)))
    for file in discover(folder.settings.folder).files:
        ((_, problem, _),) = read_work(*split_into_work(file))
        assert "cannot be pushed" in problem.reason
    assert not [name for name in client_sources() if "/bills/" in name]
