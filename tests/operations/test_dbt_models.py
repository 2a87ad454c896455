"""Models as someone who knows dbt would bring them."""

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.models.user_models import built, read_user_models

MODELS = {
    "staging/stg_runs.sql": """
        {{ config(materialized='view', tags=['daily']) }}
        {# One row for each run. #}
        select run_id, agent, outcome, 1 as one from {{ source('closeout', 'runs') }}
    """,
    "agents.sql": "select distinct agent from {{ ref('stg_runs') }} where agent = 'review'",
    "schema.yml": """
        version: 2
        models:
          - name: stg_runs
            config: {materialized: view}
            data_tests:
              - dbt_utils.unique_combination_of_columns: {combination_of_columns: [run_id, agent]}
            columns:
              - name: run_id
                data_tests:
                  - unique
                  - relationships: {to: ref('runs'), field: run_id}
                  - relationships:
                      arguments: {to: ref('reviews'), field: run_id}
                      config: {severity: warn}
              - name: agent
                tests:
                  - relationships: {to: ref('agents'), field: agent, severity: warn}
              - name: outcome
                data_tests:
                  - not_null: {config: {where: outcome = 'success'}}
              - name: one
                data_tests:
                  - accepted_values: {values: [1], quote: false}
    """,
}


def build_all(folder, files):
    for name, text in files.items():
        folder.write(f"../sql/{name}", text.encode())
    places, found = folder.settings.folder, {}
    models = {m.table.name: m for m in read_user_models(places, ["runs", "reviews"], [], {})}
    for name in sorted(models, reverse=True):
        with built(places, models[name]) as (_, results):
            found[name] = {check.name: finding.passed for check, finding in results}
    return models, found


def test_a_dbt_model_and_its_properties_file_work_as_they_are(example_copy):
    models, passed = build_all(example_copy, MODELS)

    assert passed == {
        "stg_runs": {
            "unique": True,
            "relationships_run_id": True,
            "relationships_run_id_2": False,
            "not_null_outcome": True,
            "accepted_values_one": True,
            "unique_combination_of_columns_stg_runs": True,
        },
        "agents": {"stg_runs_relationships_agent": False},
    }
    assert models["stg_runs"].table.depends_on == ("reviews", "runs")


def test_a_broken_relationship_keeps_the_model_from_being_published(example_copy):
    tests = "columns: {id: {data_tests: [{relationships: {to: ref('runs'), field: run_id}}]}}"
    _, passed = build_all(example_copy, {"mine.sql": "select 'none' as id", "mine.yml": tests})
    assert passed == {"mine": {"relationships_id": False}}
    assert not example_copy.settings.folder.model_snapshot("mine").exists()


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("dbt_utils.recency", "write it as an audit"),
        ("{relationships: {to: runs}}", "needs `field`"),
    ],
)
def test_a_test_that_cannot_run_is_named_with_its_file(example_copy, test, words):
    schema = f"models: [{{name: mine, columns: [{{name: id, data_tests: [{test}]}}]}}]"
    with pytest.raises(CloseoutError, match=f"sql/_models.yml: .*{words}"):
        build_all(example_copy, {"mine.sql": "select 1 as id", "_models.yml": schema})
