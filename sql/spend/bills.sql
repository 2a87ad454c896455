{% from "events.sql" import still_loaded with context %}
{% from "payers.sql" import bill_model %}

{# The rank of each row among those with the same `key`. A whole day beats a partial one, and then the
   later copy wins. A copy that may be cut off does not replace a whole day that has more dollars. #}
{% macro rank_of_copy(key) -%}
row_number() over (
    partition by {{ key }}
    order by is_partial, may_be_cut and usd < fullest_usd, copied_at desc, usd desc, has_models desc, copy desc
)
{%- endmacro %}

with named as (
    select distinct
        loaded.event_id,
        provider,
        organization,
        lower(given.value) as name,
        starts_at::date as billed_on,
        scope,
        is_whole_account,
        is_partial,
        may_be_cut,
        copied_at,
        (copied_at, copy_digest, is_partial, may_be_cut) as copy,
        charges
    from {{ still_loaded("raw_bills") }} as loaded
    left join {{ ref('defaults_by_event') }} as given on loaded.event_id = given.event_id and given.name = 'account'
),

-- A copy that names no account is of the provider's only known organization, if there is only one.
copies as (
    select
        *,
        coalesce(
            organization,
            min(organization) filter (name is not null) over (partition by provider, name),
            name,
            if(min(organization) over of_provider = max(organization) over of_provider, min(organization) over of_provider, null),
            'default'
        ) as account,
        round(coalesce(list_sum([charge.billed_usd for charge in charges]), 0), 6) as usd,
        len([charge for charge in charges if charge.model is null]) = 0 as has_models
    from named
    window of_provider as (partition by provider)
),

whole_copies as (
    select
        provider, account, billed_on, copied_at, is_partial, may_be_cut,
        copy,
        list(scope) as scopes,
        sum(scope_usd) as usd,
        bool_and(has_models) as has_models
    from (select * rename (usd as scope_usd) from copies) as each_scope
    where is_whole_account
    group by provider, account, billed_on, copied_at, is_partial, may_be_cut, copy
),

-- The best copy of the whole account decides which scopes the day has. Other groupings overlap these.
best_wholes as (
    select provider, account, billed_on, scopes, is_partial as is_whole_partial, copy as whole_copy
    from (
        select *, max(usd) filter (not is_partial) over (partition by provider, account, billed_on) as fullest_usd
        from whole_copies
    ) as compared
    qualify {{ rank_of_copy("provider, account, billed_on") }} = 1
),

days as (
    select
        *,
        whole_copy is not null
        and (not is_whole_partial or bool_and(is_partial) over (partition by provider, account, billed_on)) as has_whole
    from copies
    left join best_wholes using (provider, account, billed_on)
),

candidates as (
    select *, max(usd) filter (not is_partial) over (partition by provider, account, billed_on, scope) as fullest_usd
    from days
    where case
        when is_whole_account then has_whole and copy = whole_copy
        else not has_whole or list_contains(scopes, scope)
    end
),

counted as (
    select provider, account, billed_on, is_partial, if(len(charges) = 0, [null], charges) as charges
    from candidates
    qualify {{ rank_of_copy("provider, account, billed_on, scope") }} = 1
),

charged as (
    select provider, account, billed_on, is_partial, unnest(charges) as charge from counted
),

by_name as (
    select
        provider, account, billed_on,
        if(charge is null, 'other charges', charge.model) as name,
        bool_or(is_partial) as is_partial,
        sum(charge.billed_usd::decimal(27, 9)) as billed_usd,
        sum(charge.included_usd::decimal(27, 9)) as included_usd
    from charged
    group by all
)

select
    provider,
    account,
    billed_on,
    {{ bill_model("name") }} as model,
    coalesce(sum(billed_usd), 0)::double as billed_usd,
    coalesce(sum(included_usd), 0)::double as included_usd,
    bool_or(is_partial) as is_partial
from by_name
group by all
