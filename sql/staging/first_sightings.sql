select event_id, load_id, file from {{ ref('raw_closes') }}
union all
select event_id, load_id, file from {{ ref('raw_run_points') }}
union all
select event_id, load_id, file from {{ ref('raw_review_points') }}
union all
select event_id, load_id, file from {{ ref('raw_live_lists') }}
union all
select event_id, load_id, file from {{ ref('raw_failed_writes') }}
union all
select event_id, load_id, file from {{ ref('raw_run_facts') }}
union all
select event_id, load_id, file from {{ ref('raw_calls') }}
union all
select event_id, load_id, file from {{ ref('raw_spans') }}
union all
select event_id, load_id, file from {{ ref('raw_pull_requests') }}
union all
select event_id, load_id, file from {{ ref('raw_pushed_values') }}
union all
select event_id, load_id, file from {{ ref('raw_listings') }}
