{% from "events.sql" import is_far_ahead, still_loaded with context %}

select file, line, run_id, greatest(finished_at, written_at) as dated_at
from {{ ref('run_events') }}
where not is_duplicate and ({{ is_far_ahead('finished_at') }} or {{ is_far_ahead('written_at') }})
{% for table in ('raw_failed_writes', 'raw_live_lists') %}

union all

select file, line, null, observed_at
from {{ still_loaded(table) }}
where {{ is_far_ahead('observed_at') }}
{% endfor %}
