{% from "events.sql" import still_loaded with context %}
with pages as (
    select repository, total, run_ids, file from {{ still_loaded("raw_listings") }} as listings
),

-- A page can be in any file, and a run can also have come by a webhook or the source.
loaded_runs as (
    select repository, count(distinct run_id) as runs
    from (
        select repository, unnest(run_ids) as run_id from pages
        union all
        select repository, split_part(run_id, '#', 1) as run_id
        from {{ still_loaded("raw_run_facts") }} as facts
        where producer = 'github'
    ) as every_run
    group by repository
)

select
    pages.repository,
    arg_max(pages.file, (pages.total, pages.file)) as file,
    max(pages.total) as listed_runs,
    max(pages.total) - loaded_runs.runs as missing_runs,
    format(
        '{} of the {} runs that GitHub lists{} are missing. Fetch every page, with `gh api --paginate`.',
        missing_runs, listed_runs, coalesce(' for ' || pages.repository, '')
    ) as reason
from pages
inner join loaded_runs on pages.repository is not distinct from loaded_runs.repository
group by pages.repository, loaded_runs.runs
having max(pages.total) > loaded_runs.runs
