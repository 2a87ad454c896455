{% from "events.sql" import still_loaded with context %}
{% from "payers.sql" import bill_model %}

{# The rank of each row among the copies with the same `key`. A whole day beats a partial one, and then
   the later copy wins. If a file ends with the day, it cannot lower the dollars of a file that goes further. #}
{% macro rank_of_copy(key) -%}
row_number() over (
    partition by {{ key }}
    order by is_partial, may_be_cut and usd < coalesce(longer_usd, usd), copied_at desc, has_models desc, tie_break desc
)
{%- endmacro %}

{% macro longer_usd(key) -%}
max(usd) filter (not is_partial) over (
    partition by {{ key }} order by (last_day_at, row_count) desc range unbounded preceding exclude group
) as longer_usd
{%- endmacro %}

with loaded as (
    -- `edits` grows when a file's content changes, so an edit that is undone makes a new copy.
    select *, count(distinct copy_digest) over (partition by file order by load_id) as edits
    from {{ still_loaded("raw_bills") }} as bills
),

-- Copying, restoring or checking out a file renews its time, so the same content keeps its earliest time.
named as (
    select distinct
        provider, organization, scope, is_whole_account, may_be_cut, last_day_at, row_count, charges,
        lower(given.value) as name,
        starts_at::date as billed_on,
        bool_or(is_partial) over same_content as is_partial,
        min(copied_at) over same_content as copied_at,
        (last_day_at, arg_min(loaded.file, (copied_at, loaded.file)) over same_content, edits, copy_digest, may_be_cut) as tie_break
    from loaded
    left join {{ ref('defaults_by_event') }} as given on loaded.event_id = given.event_id and given.name = 'account'
    window same_content as (partition by copy_digest, edits, lower(given.value))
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
        provider, account, billed_on, copied_at, is_partial, may_be_cut, last_day_at, row_count, tie_break,
        list(scope) as scopes,
        sum(copies.usd) as usd,
        bool_and(has_models) as has_models
    from copies
    where is_whole_account
    group by all
),

-- The best copy of the whole account decides which scopes the day has. Other groupings overlap these.
best_wholes as (
    select provider, account, billed_on, scopes, is_partial as is_whole_partial, tie_break as whole_copy
    from (select *, {{ longer_usd("provider, account, billed_on") }} from whole_copies) as compared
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
    select *, {{ longer_usd("provider, account, billed_on, scope") }}
    from days
    where if(is_whole_account, has_whole and tie_break = whole_copy, not has_whole or list_contains(scopes, scope))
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
