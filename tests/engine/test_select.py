"""Editing a model: `refresh --select`, and `ref()` in a query."""

from tests.support.command import closeout

MODELS = {
    "base": "select count(*) as runs from {{ ref('runs') }}",
    "doubled": "select 2 * runs as runs from {{ ref('base') }}",
    "other": "select 1 as one",
}


def test_a_model_and_what_depends_on_it_are_built_and_nothing_is_loaded(example_copy):
    for name, sql in MODELS.items():
        example_copy.write(f"../sql/{name}.sql", sql.encode())
    example_copy.write("new.jsonl", [{"id": 1, "outcome": "ok", "finishedAt": 1791540000}])
    where = "--dir", example_copy.root

    assert closeout("refresh", "--select", "base", *where).out == "Published base, doubled.\n"
    assert closeout("query", "from {{ ref('doubled') }}", "--json", *where).json == [{"runs": 22}]
    closeout("query", "from {{ ref('other') }}", *where).assert_refused("other")
    closeout("query", "from {{ ref( }}", *where).assert_refused("cannot be compiled")
    assert closeout("query", "select {'a': '{{ x }}'}.a", "--json", *where).code == 0

    example_copy.write("../sql/base.sql", b"select nothing from runs")
    closeout("refresh", "--select", "base", *where).assert_refused("base.sql", "nothing")
    assert closeout("query", "from doubled", "--json", *where).json == [{"runs": 22}]
    closeout("refresh", "--select", "bsae", *where).assert_refused(
        "Your models are base, doubled, other"
    )
    closeout("refresh", example_copy.inbox, "--select", "base", *where).assert_refused(
        "loads nothing"
    )
