{# A refresh builds every standard window at once, by a join with `report_scope`. A report of any
   other range has one scope, whose columns are parameters: DuckDB filters faster than it joins. #}

{# The scope's value for a column of `report_scope`. #}
{% macro of_scope(column, type="varchar") -%}
{{ param(column) ~ "::" ~ type if is_one_scope else "report_scope." ~ column }}
{%- endmacro %}

{# The scope's name. A single scope uses `true`, which is faster to group by than text. #}
{% macro scope_name() -%}
{{ "true" if is_one_scope else "report_scope.scope" }}
{%- endmacro %}

{# The clauses after `from <table>` that keep only the rows in the scope. #}
{% macro in_scope(table, agent) -%}
{{ "where" if is_one_scope else "inner join " ~ ref("report_scope") ~ " on" }}
    {{ table }}.finished_at >= {{ of_scope("from_at", "timestamp") }}
    and {{ table }}.finished_at < {{ of_scope("until_at", "timestamp") }}
{{ "    and" if is_one_scope else "where" }} (
        {{ of_scope("agent") }} = '*'
        or {{ of_scope("agent") }} = coalesce({{ table }}.{{ agent }}, 'unknown')
    )
{% for column in ("repository", "requester", "surface") %}
    and (
        {{ of_scope(column) }} is null
        or {{ of_scope(column) }} = coalesce({{ table }}.{{ column }}, 'not recorded')
    )
{% endfor %}
{%- endmacro %}

{# A `from` item: the rows of `run_usage`, each with its run's `scope` and `weight`. ClickHouse
   stores usage with the run's filter columns, because a join over all sites would not fit in memory. #}
{% macro scoped_usage() -%}
{% if engine == "clickhouse" and is_one_scope %}
(
    select {{ scope_name() }} as scope, * from usage_with_its_run
    {{ in_scope("usage_with_its_run", agent="agent") }}
) as run_usage
{% else %}
{{ ref("run_usage") }} inner join {{ ref("scoped_runs") }} using (run_id)
{% endif %}
{%- endmacro %}

{# The hour of a run's finish, counted from the range's start so that it follows the range's time zone. #}
{% macro hour_number() -%}
(epoch_ms(finished_at) - epoch_ms({{ param('from_at') }}::timestamp)) // 3600000
{%- endmacro %}

{# Appends `site` to a select list in ClickHouse, which alone holds more than one site. #}
{% macro and_site(table) -%}
{{ ", " ~ table ~ ".site" if engine == "clickhouse" }}
{%- endmacro %}

{# The default agent if the settings name none: `review` when all data is Switchboard's and that
   agent has runs, otherwise `*` for all agents. #}
{% macro usual_agent() -%}
(
    select if(
        count(*) filter (producer <> 'switchboard') = 0
        and count(*) filter (agent = 'review') > 0
        and (select count(*) from {{ ref("unattributed_usage") }}) = 0,
        'review',
        '*'
    )
    from {{ ref("runs") }}
)
{%- endmacro %}
