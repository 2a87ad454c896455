"""Models as someone who knows dbt would bring them."""

import pytest

from pipelines.core.errors import CloseoutError
from pipelines.models.user_models import build_user_model, read_user_models
from pipelines.warehouse.connection import scalar
from pipelines.warehouse.published import open_published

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
    places, passed = folder.settings.folder, {}
    models = {m.table.name: m for m in read_user_models(places, ["runs", "reviews"], [], {})}
    for name in sorted(models, reverse=True):
        results = build_user_model(places, models[name])
        passed[name] = {check.name: finding.passed for check, finding in results}
    return models, passed


def test_a_dbt_model_and_its_properties_file_work_as_they_are(example_copy):
    models, passed = build_all(example_copy, MODELS)

    assert passed == {
        "stg_runs": {
            "unique_run_id": True,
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


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select count(*) from {{ ref ('p', 'runs') }} -- all {# no #}\nwhere false", 0),
        ("select {% for n in [7] %}{{ n }}{% if not loop.last %},{% endif %}\n{% endfor %}as n", 7),
        ("with runs as (select 1) select count(*) from {{ ref('runs') }}", 11),
        ("{#- only a comment -#} select 1", 1),
        ("select '{{ ref(''x'') }}' like '{%if %' -- was {{ var('x') }}", False),
    ],
)
def test_jinja_means_what_it_does_in_dbt_and_plain_sql_is_left_alone(example_copy, sql, expected):
    unrelated = {"dbt_project.yml": "name: mine\nmodels: {mine: {}}", "notes.yml": "a: b: c"}
    build_all(example_copy, {"mine.sql": sql, **unrelated})
    with open_published(example_copy.settings.folder) as published:
        assert scalar(published, "from mine") == expected


def test_a_template_that_fails_breaks_only_its_model(example_copy):
    with pytest.raises(CloseoutError, match=r"sql/mine\.sql: its template is wrong: division"):
        build_all(example_copy, {"mine.sql": "{% set n = 0 %}select {{ 1 / n }}"})


def test_tests_are_found_in_any_folder_and_judge_as_dbts_do(example_copy):
    tests = "[unique, not_null, {accepted_values: {values: [a], config: {enabled: false}}}]"
    schema = f"models: [{{name: mine, columns: [{{name: id, tests: {tests}}}]}}]"
    files = {"mine.sql": "from (values (null), (null), ('b')) t(id)", "more/tests.yml": schema}
    assert build_all(example_copy, files)[1] == {"mine": {"unique_id": True, "not_null_id": False}}
