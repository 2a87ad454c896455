{% from "payers.sql" import payer_columns, with_payer with context %}
{% set spent %}
select {{ payer_columns("runs.run_id", "runs", "run_usage", "runs.weight") }}
from {{ ref('run_usage') }}
inner join {{ ref('runs') }} on run_usage.run_id = runs.run_id

union all

select {{ payer_columns("null", "no_run", "no_run", "1") }}
from {{ ref('unattributed_usage') }} as no_run
{% endset %}
{{ with_payer(spent) }}
