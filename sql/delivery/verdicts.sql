with finished_executions as (
    select executions.*, clock_at
    from {{ ref('executions') }}
    cross join {{ ref('delivery_clock') }}
    where status in ('success', 'failure', 'skipped', 'cancelled') and installation_id is not null
)

select
    execution_id,
    installation_id,
    repository,
    completed_at,
    case
        when delivered_at is not null then 'delivered'
        when refused_at is not null then 'refused'
        when completed_at < clock_at - interval 7 day then 'expired'
        else 'waiting'
    end as state,
    greatest(epoch_ms(coalesce(delivered_at, refused_at, clock_at)) - epoch_ms(completed_at), 0) as waited_ms,
    last_error
from finished_executions
