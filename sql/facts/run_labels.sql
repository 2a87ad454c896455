with own_labels as (
    select run_id, unnest(labels) as label, is_final, arrival
    from {{ ref('run_observations') }}
),

format_labels as (
    select run_id, unnest(default_labels) as label
    from {{ ref('resolved_runs') }}
),

-- The run's latest own label wins, then a `--set` value, then the format's default.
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
)

select run_id, name, arg_max(value, (rank, recency, value)) as value
from candidates
semi join (select run_id from {{ ref('run_states') }} where event_id is not null and {{ is_run_to_build }}) as counted_runs
    using (run_id)
where rank <> 1 or name not in ('agent', 'repository', 'requester', 'model', 'task', 'pullRequest')
group by run_id, name
