{% from "people.sql" import is_period_of with context %}
with own_labels as (
    select closes.run_id, unnest(labels) as label, closes.is_final, arrival
    from {{ ref('linked_closes') }} as closes
    inner join {{ ref('run_observations') }} using (event_id)
),

format_labels as (
    select run_id, unnest(default_labels) as label
    from {{ ref('resolved_runs') }}
),

finished_runs as not materialized (
    select run_id, finished_at, coalesce(agent, 'unknown') as agent, model, repository, requester, surface, producer
    from {{ ref('runs') }}
    where {{ is_run_to_build }}
),

person_labels as (
    select run_id, unnest(map_entries(people.labels)) as label
    from finished_runs
    inner join {{ ref('people') }} on {{ is_period_of("requester", "finished_at") }}
),

rule_labels as (
    select run_id, rules.name, rules.value, rules.place
    from finished_runs
    inner join {{ ref('label_rules') }} as rules on true
    {% for column in ["agent", "model", "repository", "requester", "surface", "producer"] %}
        and (
            rules.{{ column }} is null
            or coalesce(finished_runs.{{ column }} like rules.{{ column }} escape '\', rules.{{ column }} = 'not recorded')
        )
    {% endfor %}
),

-- The run's latest own label wins, then a `--set` value, the format's default, the person's label
-- and the first matching rule.
candidates as (
    select run_id, label.name as name, label.value as value, 2 + is_final::integer as rank, arrival as recency
    from own_labels

    union all

    select run_id, name, value, 1, 0
    from {{ ref('run_defaults') }}

    union all

    select run_id, name, value, 1, revision
    from {{ ref('run_states') }}
    inner join {{ ref('defaults_by_event') }} using (event_id)
    anti join {{ ref('resolved_runs') }} using (run_id)
    where {{ is_run_to_build }}

    union all

    select run_id, label.name, label.value, 0, 0
    from format_labels

    union all

    select run_id, label.key, label.value, -1, 0
    from person_labels

    union all

    select run_id, name, value, -2, -place
    from rule_labels
)

select
    run_id,
    name,
    arg_max(value, (rank, recency, value)) as value,
    case max(rank) when -2 then 'rule' when -1 then 'person' else 'run' end as source
from candidates
semi join (select run_id from {{ ref('run_states') }} where event_id is not null and {{ is_run_to_build }}) as counted_runs
    using (run_id)
where rank <> 1 or name not in ('agent', 'repository', 'requester', 'model', 'task', 'pullRequest')
group by run_id, name
