{% from "pricing.sql" import usual_multiples %}
{% from "usage.sql" import token_columns %}
{% set kinds = token_columns | map("replace", "_tokens", "") | list %}
{% set groups = ["team", "person", "repository"] %}
{% set sums = ["runs", "tokenless_runs", "dollars", "unpriced_tokens"] + token_columns + token_columns | map("replace", "_tokens", "_usd") | list %}
{% set has_no_priced_tokens %}
{% for kind in kinds %}if(used.{{ kind }}_usd is null, 0, used.{{ kind }}_tokens){{ " + " if not loop.last }}{% endfor %} = 0
{% endset %}
{# The runs of a pull request are alike, as a session's are. A run that could be a mover stays apart. #}
{% set joins_pull %}
scoped.pull_request_number is not null and coalesce(scoped.cost_usd, 0) < {{ param('min_dollars') }}::double
{% endset %}
-- The tokens and dollars of two periods, by team, person, repository and model. The scope spans both
-- periods, and `chosen` is the team. Only the values whose spend moved most, and the costliest sessions, keep
-- their names; the others are grouped under ''.
with sessions as materialized (
    select
        scoped.finished_at >= {{ param('after_from') }}::timestamp as is_after,
        scoped.chosen as team,
        coalesce(scoped.requester, 'not recorded') as person,
        coalesce(scoped.repository, 'not recorded') as repository,
        coalesce(used.model, 'not recorded') as model,
        coalesce(
            scoped.conversation_id,
            if({{ joins_pull }}, coalesce(scoped.repository, '') || '#' || scoped.pull_request_number::varchar, scoped.run_id)
        ) as session,
        if(scoped.conversation_id is not null, 'session', if({{ joins_pull }}, 'pull', 'run')) as session_kind,
        max(scoped.weight) > 1 as is_sampled,
        -- A run counts once over its models, and only if it has tokens with a price.
        sum(scoped.weight * case
            when {{ has_no_priced_tokens }} then 0
            when scoped.cost_usd > 0 then used.cost_usd / scoped.cost_usd
            else if(coalesce(used.model, '') = coalesce(scoped.model, ''), 1, 0)
        end) as runs,
        sum(if({{ has_no_priced_tokens }} and used.cost_usd > 0, scoped.weight * used.cost_usd / scoped.cost_usd, 0))
            as tokenless_runs,
        {% for kind in kinds %}
        sum(if(used.{{ kind }}_usd is null, 0, used.{{ kind }}_tokens)::double * scoped.weight) as {{ kind }}_tokens,
        sum(coalesce(used.{{ kind }}_usd, 0) * scoped.weight) as {{ kind }}_usd,
        {% endfor %}
        sum(coalesce(used.unpriced_tokens, 0)::double * scoped.weight) as unpriced_tokens,
        sum(coalesce(used.cost_usd, 0) * scoped.weight) as dollars
    from {{ ref('run_usage') }} as used
    inner join {{ ref('scoped_runs') }} as scoped on used.run_id = scoped.run_id
    where scoped.finished_at < {{ param('before_until') }}::timestamp
        or scoped.finished_at >= {{ param('after_from') }}::timestamp
    group by 1, 2, 3, 4, 5, 6, 7
),

{% for group in groups %}
moved_{{ group }} as (
    select {{ group }}
    from sessions
    group by {{ group }}
    having sum(dollars * if(is_after, 1, {{ param('scale') }}::double)) >= {{ param('min_dollars') }}::double
    order by round(abs(sum(dollars * if(is_after, 1, -{{ param('scale') }}::double))), 6) desc, {{ group }}
    limit 12
),

{% endfor %}
costliest as (
    select session from sessions where not is_sampled order by round(dollars, 6) desc, session limit 60
),

named as (
    select
        is_after,
        model,
        {% for group in groups %}
        if({{ group }} in (select {{ group }} from moved_{{ group }}), {{ group }}, '') as {{ group }},
        {% endfor %}
        if(session in (select session from costliest), session, '') as session,
        session_kind,
        {{ sums | join(", ") }},
        {{ token_columns | join(" + ") }} as tokens,
        -- What the tokens would cost on one model, in input tokens.
        {% for kind in kinds %}{{ kind }}_tokens * {{ usual_multiples[kind] }}{{ " + " if not loop.last }}{% endfor %} as units,
        {{ kinds | join("_usd + ") }}_usd as token_usd,
        dollars - token_usd as other_usd
    from sessions
)

select
    is_after, {{ groups | join(", ") }}, model, session, session_kind,
    {% for column in sums + ["tokens", "units", "token_usd", "other_usd"] %}
    sum({{ column }}) as {{ column }},
    {% endfor %}
    -- Sums of products over sessions, from which the size of chance variation follows.
    {% for x in ["runs", "tokens", "units", "token_usd", "tokenless_runs", "other_usd"] %}
    {% if not x.endswith("_usd") %}sum({{ x }} * {{ loop.nextitem }}) as {{ x }}_by_{{ loop.nextitem }},{% endif %}
    sum({{ x }} * {{ x }}) as {{ x }}_by_{{ x }}{{ "," if not loop.last }}
    {% endfor %}
from named
group by is_after, {{ groups | join(", ") }}, model, session, session_kind
