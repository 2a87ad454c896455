{% from "usage.sql" import input_size %}
-- The dollars that single calls account for. A run's total can hold calls that were not loaded.
select
    {% for name, tokens in {"sized_usd": "context_tokens", "timed_usd": "timed_tokens"}.items() %}
    sum((cost_usd * least({{ tokens }} / greatest({{ input_size() }}, 1), 1))::decimal(27, 9)) as {{ name }}{{ "," if not loop.last }}
    {% endfor %}
from {{ ref('scoped_runs') }}
inner join {{ ref('run_calls') }} using (run_id)
