{# A query: rows of spend, each with the `provider` that bills it and the `plan` that covers it.
   The rows need run_id, finished_at, producer, agent, requester and model. #}
{% macro with_payer(rows) -%}
select
    spent.*,
    case
        when spent.producer in ('cursor', 'copilot') then spent.producer
        when spent.agent in ('cursor', 'copilot') then spent.agent
        when hosts.host is not null then hosts.host
        when spent.model like 'claude%' and spent.model not like '%@%' then 'anthropic'
        when spent.model like 'gpt-oss%' then 'other'
        when spent.model like 'gpt-%' then 'openai'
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
    if(provider in ('bedrock', 'vertex', 'azure', 'openrouter'), null, seats.plan) as plan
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
