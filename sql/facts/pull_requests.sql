{% from "events.sql" import still_loaded with context %}
-- Only the first token to send a pull request can update it, besides the server's own files and sources.
with versions as (
    select * from {{ still_loaded("raw_pull_requests") }} as every_version
    qualify sender is null or sender = arg_min_null(sender, arrival) over (partition by repository, number)
)

select
    repository,
    number,
    case
        when merged_at is not null then 'merged'
        when closed_at is not null then 'closed'
        else 'open'
    end as state,
    author,
    base_branch,
    head_revision,
    merge_revision,
    created_at,
    updated_at,
    closed_at,
    merged_at,
    reverts_number,
    reverts_revision,
    -- An export without these fields does not erase them.
{% for column in ["head_branch", "head_repository", "default_branch"] %}
    arg_max({{ column }}, (updated_at, {{ column }})) filter ({{ column }} is not null)
        over (partition by repository, number) as {{ column }}{{ "," if not loop.last }}
{% endfor %}
from versions
-- Times are whole seconds. Within one second, the most advanced and most complete version wins.
qualify 1 = row_number() over (
    partition by repository, number
    order by
        updated_at desc,
        merged_at nulls last,
        closed_at nulls last,
        (merge_revision, head_revision, author, base_branch, created_at, reverts_number, reverts_revision)
)
