-- What each person's and agent's uncached input cost, less what it would have cost as cache reads.
with by_model as materialized (
    select
        agent,
        requester,
        used.model as model,
        sum((coalesce(input_usd, 0) + coalesce(cache_write_usd, 0))::decimal(27, 9) * weight)::double as missed_usd,
        sum((coalesce(used.input_tokens, 0) + coalesce(used.cache_write_tokens, 0))::double * weight) as missed_tokens,
        sum(cache_read_usd::decimal(27, 9) * weight) as read_usd,
        sum(if(cache_read_usd is null, 0, used.cache_read_tokens)::double * weight) as read_tokens
    from {{ ref('run_usage') }} as used
    inner join {{ ref('scoped_runs') }} as scoped on used.run_id = scoped.run_id
    where used.cache_read_tokens is not null or used.cache_write_tokens is not null
    group by agent, requester, used.model
),

read_prices as (
    select model, sum(read_usd)::double / sum(read_tokens) as read_price
    from by_model
    where read_tokens > 0
    group by model
)

-- Where nobody read from a model's cache, a read costs the usual tenth.
select agent, requester, sum(greatest(missed_usd - coalesce(missed_tokens * read_price, missed_usd / 10), 0)) as extra_usd
from by_model
left join read_prices on by_model.model = read_prices.model
group by agent, requester
