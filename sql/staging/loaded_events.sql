{% for table in [
    "raw_closes", "raw_run_points", "raw_review_points", "raw_live_lists", "raw_failed_writes",
    "raw_run_facts", "raw_calls", "raw_spans", "raw_pull_requests", "raw_pushed_values", "raw_listings",
    "raw_dropped_logs", "raw_bills",
] %}
select event_id, load_id, file from {{ ref(table) }}
{{ "union all" if not loop.last }}
{% endfor %}
