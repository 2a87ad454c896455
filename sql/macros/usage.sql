{% set token_columns = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"] %}
{% set rate_key_columns = ["provider", "speed", "service_tier", "inference_geo"] %}

{# The sum of the four token counts of a row, or of the struct "name.". A null counts as 0. #}
{% macro tokens(of="") -%}
({% for column in token_columns %}coalesce({{ of }}{{ column }}, 0){{ " + " if not loop.last }}{% endfor %})
{%- endmacro %}

{# A call's input tokens, cached or not. #}
{% macro input_size(of="") -%}
(coalesce({{ of }}input_tokens, 0) + coalesce({{ of }}cache_read_tokens, 0) + coalesce({{ of }}cache_write_tokens, 0))
{%- endmacro %}

{# The two sides of the cache hit rate: input read from the cache, and all input. A row that records
   no cache count is in neither. Doubles hold these integers exactly, and add faster than 128 bits. #}
{% macro cache_sums(of="") -%}
sum({{ of }}cache_read_tokens::double * weight) as hit_tokens,
sum(if(
    {{ of }}cache_read_tokens is null and {{ of }}cache_write_tokens is null, 0, {{ input_size(of) }}
)::double * weight) as cacheable_tokens
{%- endmacro %}

{# The weighted cost. It uses decimals, so that the sum does not depend on the order of the rows. #}
{% macro weighted_dollars(of="") -%}
sum({{ of }}cost_usd::decimal(27, 9) * weight)
{%- endmacro %}

{% macro weighted_spend() -%}
{{ weighted_dollars() }} as cost_usd,
sum(unpriced_tokens::hugeint * weight) as unpriced_tokens
{%- endmacro %}

{# The figures that a list of these runs shows above itself. #}
{% macro list_totals() -%}
sum(weight)::bigint as runs, sum(if(cost_usd is null, weight, 0))::bigint as runs_without_cost, {{ weighted_spend() }}
{%- endmacro %}

{# How much of a run has a price. #}
{% macro priced() -%}
case when cost_usd is null then 'none' when unpriced_tokens > 0 then 'part' else 'whole' end
{%- endmacro %}

{# A run's duration without queue time. Only Switchboard's durations include queue time. #}
{% macro worked_ms(of="") -%}
({{ of }}wall_ms - if({{ of }}producer = 'switchboard', least(coalesce({{ of }}queued_ms, 0), {{ of }}wall_ms), 0))
{%- endmacro %}

{# The weighted runs, and the squared weights from which the effective sample size follows. #}
{% macro sampled_counts() -%}
sum(weight)::bigint as runs, sum(weight::bigint * weight) as squared_weights
{%- endmacro %}

{% macro review_sums() -%}
sum(weight)::bigint as reviews,
sum(if(verdict = 'approved', weight, 0))::bigint as approved,
sum(if(verdict = 'changes_requested', weight, 0))::bigint as changes_requested,
sum(findings * weight) as findings,
sum(blocking_findings * weight) as blocking_findings,
sum(major_findings * weight) as major_findings,
sum(minor_findings * weight) as minor_findings,
sum(nit_findings * weight) as nit_findings,
max(weight) as max_weight,
sum(if(verdict = 'commented', weight, 0))::bigint as commented
{%- endmacro %}

{# A run's bucket in the histogram of durations. The last bucket holds all longer runs. #}
{% macro last_minute() %}30{% endmacro %}
{% macro duration_minute(of="") %}least({{ of }}wall_ms // 60000, {{ last_minute() }}){% endmacro %}

{# A call with more input tokens than this has a long context. #}
{% macro long_context() %}200000{% endmacro %}
