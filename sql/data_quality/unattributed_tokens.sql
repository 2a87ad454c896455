{% from "usage.sql" import tokens %}
select model, sum({{ tokens() }}) as tokens
from {{ ref('unattributed_usage') }}
group by model
