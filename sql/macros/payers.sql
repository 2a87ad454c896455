{# A query: rows of spend, each with the `provider` that bills it and the `plan` that covers it.
   The rows need run_id, finished_at, producer, agent, requester and model. Summing them first, by
   the select-list `summed_by`, spares matching a model's name for every run. #}
{% macro with_payer(rows, summed_by=none) -%}
select
    spent.* exclude (host, held_plan),
    case
        when spent.producer in ('cursor', 'copilot') then spent.producer
        when spent.agent in ('cursor', 'copilot') then spent.agent
        when host is not null then host
        when spent.model is null and spent.producer = 'claude-code' then 'anthropic'
        when spent.model is null and spent.producer = 'codex' then 'openai'
        when regexp_matches(spent.model, '(?i)^(arn:aws|bedrock/|([a-z-]+\.)?anthropic\.)') then 'bedrock'
        when regexp_matches(spent.model, '(?i)^vertex|claude.*@') then 'vertex'
        when regexp_matches(spent.model, '(?i)^(anthropic[/:])?claude') then 'anthropic'
        when regexp_matches(spent.model, '(?i)^(openai[/:])?(gpt-[^o]|o\d|codex|chatgpt|ft:|text-embedding-(3|ada))') then 'openai'
        when regexp_matches(spent.model, '(?i)^(google/|gemini/|models/)?gemini') then 'google'
        else 'other'
    end as provider,
    -- A cloud or a gateway charges for its calls, whatever plan the person has.
    if(provider in ('bedrock', 'vertex', 'azure', 'openrouter'), null, held_plan) as plan
from (
    select
        {% if summed_by %}
        {{ summed_by }},
        spent.producer, spent.agent, spent.model,
        fsum(spent.cost_usd) as cost_usd,
        sum(spent.unpriced_tokens) as unpriced_tokens,
        {% else %}
        spent.*,
        {% endif %}
        hosts.host,
        seats.plan as held_plan
    from ({{ rows }}) as spent
    left join {{ ref('run_hosts') }} as hosts on spent.run_id = hosts.run_id and spent.model = hosts.model
    left join (
        -- If two of a person's plans cover an agent, the more expensive plan has the runs.
        select person, from_at, until_at, agent, arg_max(plan, (dollars_a_month, plan)) as plan
        from (select *, unnest(agents) as agent from {{ ref('seats') }}) as covered
        group by person, from_at, until_at, agent
    ) as seats
        on spent.requester = seats.person and spent.agent = seats.agent
        and spent.finished_at >= seats.from_at and spent.finished_at < seats.until_at
    {{ "group by all" if summed_by }}
) as spent
{%- endmacro %}

{# The columns that `with_payer` needs, and the weighted spend. `runs` and `used` may be one table. #}
{% macro payer_columns(run_id, runs, used, weight) -%}
    {{ run_id }} as run_id,
    {{ runs }}.finished_at,
    {{ runs }}.producer,
    coalesce({{ runs }}.agent, 'unknown') as agent,
    {{ runs }}.requester,
    {{ used }}.model,
    {{ used }}.cost_usd * {{ weight }} as cost_usd,
    {{ used }}.unpriced_tokens::double * {{ weight }} as unpriced_tokens
{%- endmacro %}

{# A query for `with_payer`: all spend, with and without a run. #}
{% macro all_spend() -%}
select {{ payer_columns("runs.run_id", "runs", "run_usage", "runs.weight") }}
from {{ ref('run_usage') }}
inner join {{ ref('runs') }} on run_usage.run_id = runs.run_id

union all

select {{ payer_columns("null", "no_run", "no_run", "1") }}
from {{ ref('unattributed_usage') }} as no_run
{%- endmacro %}

{# A query: each day that has a whole bill, by provider and model, beside the spend in the table `spent`.
   That table comes from `with_payer`, and has the UTC day as `billed_on`. #}
{% macro beside_bills(spent) -%}
select
    provider,
    billed_on,
    if(has_models, model, null) as model,
    {% for column in ["billed_usd", "counted_usd", "plan_usd", "included_usd"] %}
    round(coalesce(fsum({{ column }}), 0), 9) as {{ column }},
    {% endfor %}
    coalesce(sum(unpriced_tokens), 0) as unpriced_tokens
from (
    select provider, billed_on, model, billed_usd, included_usd, 0 as counted_usd, 0 as plan_usd, 0 as unpriced_tokens
    from {{ ref('bills') }}

    union all

    select provider, billed_on, coalesce({{ bill_model("name") }}, 'not recorded'), 0, 0, counted_usd, plan_usd, unpriced_tokens
    from (
        select
            provider,
            billed_on,
            model as name,
            fsum(cost_usd) filter (plan is null) as counted_usd,
            fsum(cost_usd) filter (plan is not null) as plan_usd,
            sum(unpriced_tokens) filter (plan is null) as unpriced_tokens
        from {{ spent }}
        group by all
    ) as by_model
) as both_sides
inner join (
    select provider, billed_on, bool_and(model is not null) as has_models
    from {{ ref('bills') }}
    group by provider, billed_on
    having not bool_or(is_partial)
) as whole_days using (provider, billed_on)
group by all
{%- endmacro %}

{# One spelling for a model's id, its dated id, Anthropic's display name and Cursor's name. #}
{% macro bill_model(model) -%}
{% set plain -%}
regexp_replace(
    replace(lower({{ model }}), ' ', '-'),
    '^(anthropic|openai)[/:]|\[\w+\]$|-\(?(20\d\d-?\d\d-?\d\d|latest|thinking)\)?',
    '',
    'g'
)
{%- endset %}
case
    when {{ model }} = 'other charges' then {{ model }}
    when {{ plain }} not like 'claude%' then {{ plain }}
    else regexp_replace(
        regexp_replace(replace({{ plain }}, '.', '-'), '^claude-(\d+(?:-\d+)?)-([a-z]+)', 'claude-\2-\1'),
        '-0$',
        ''
    )
end
{%- endmacro %}
