{{ config(materialized="incremental", unique_key="run_id") }}
-- depends_on: {{ ref("closes") }}
select
    run_id,
    weight,
    finished_at,
    finished_on,
    repository,
    pull_request_number as pull_request,
    head_revision,
    if(verdict = 'approve', 'approved', 'changes_requested') as verdict,
    requester,
    surface,
    wall_ms as duration_ms,
    len(severities) as findings,
    {% for severity in ("blocking", "major", "minor", "nit") %}
    len([word for word in severities if word = '{{ severity }}']) as {{ severity }}_findings,
    {% endfor %}
    agent as reviewer,
    cost_usd is not null as has_cost
from {{ ref("runs") }}
where verdict is not null
{% if is_incremental() %}
    and run_id in (select id from {{ ref("closes") }} where batch = '{{ env_var("NEW_FILES") }}')
{% endif %}
