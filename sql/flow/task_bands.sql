with category_counts as (
    select
        samples.project_id,
        samples.sample_at,
        stretches.category,
        count(*) as tasks,
        count(stretches.in_review_since_at) as in_review,
        sum(epoch_us(samples.sample_at) - epoch_us(stretches.in_review_since_at)) as review_age_us,
        min(stretches.in_review_since_at) as oldest_review_at
    from {{ ref('task_stretches') }} as stretches
    inner join {{ ref('flow_samples') }} as samples
        on stretches.project_id = samples.project_id
        and stretches.started_at <= samples.sample_at
        and samples.sample_at < coalesce(stretches.ended_at, timestamp '9999-12-31')
    group by samples.project_id, samples.sample_at, stretches.category
)

select
    flow_samples.project_id,
    flow_samples.sample_at,
    sum(if(category = 'todo', tasks, 0))::bigint as todo,
    sum(if(category = 'in_progress', tasks, 0))::bigint as in_progress,
    sum(if(category = 'blocked', tasks, 0))::bigint as blocked,
    sum(if(category = 'done', tasks, 0))::bigint as done,
    sum(if(category = 'cancelled', tasks, 0))::bigint as cancelled,
    coalesce(sum(in_review), 0)::bigint as review_depth,
    sum(review_age_us) / sum(in_review) / 3600000000 as average_review_age_hours,
    (epoch_us(flow_samples.sample_at) - epoch_us(min(oldest_review_at))) / 3600000000 as max_review_age_hours
from {{ ref('flow_samples') }}
left join category_counts on flow_samples.project_id = category_counts.project_id and flow_samples.sample_at = category_counts.sample_at
group by flow_samples.project_id, flow_samples.sample_at
