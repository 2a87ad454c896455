with statuses_in_use as (
    select project_id, lower(name) as status_key from {{ ref('raw_statuses') }}
    union
    select project_id, lower(status) as status_key from {{ ref('raw_tasks') }}
    union
    select project_id, lower(from_status) as status_key from {{ ref('raw_flow_events') }}
    union
    select project_id, lower(to_status) as status_key from {{ ref('raw_flow_events') }}
),

normalised_names as (
    -- "Won't Do", "WONT_DO" and "won’t-do" are one name.
    select project_id, status_key, regexp_replace(status_key, '[^\pL\pN]', '', 'g') as letters
    from statuses_in_use
    where status_key is not null
),

inferred as (
    select
        project_id,
        status_key,
        regexp_full_match(letters, '(in|under|needs|awaiting|readyfor|waitingfor)?(code|peer)?(review|qa)') as is_review,
        case
            when is_review then 'in_progress'
            when letters in (
                'todo', 'backlog', 'open', 'reopened', 'new', 'ready', 'planned', 'unstarted', 'notstarted', 'upnext',
                'selectedfordevelopment', 'readyfordevelopment', 'readyfordev'
            ) then 'todo'
            when letters in (
                'inprogress', 'doing', 'started', 'active', 'working', 'wip', 'workinprogress', 'indevelopment', 'indev'
            ) then 'in_progress'
            when letters in (
                'blocked', 'onhold', 'hold', 'paused', 'waiting', 'pending', 'deferred', 'stuck',
                'triage', 'intriage', 'needstriage', 'untriaged'
            ) then 'blocked'
            when letters in (
                'done', 'complete', 'completed', 'closed', 'resolved', 'fixed', 'finished', 'merged', 'shipped', 'released'
            ) then 'done'
            when letters in (
                'cancelled', 'canceled', 'wontdo', 'wontfix', 'willnotdo', 'willnotfix', 'notplanned', 'duplicate',
                'declined', 'rejected', 'abandoned', 'obsolete', 'invalid', 'cannotreproduce'
            ) then 'cancelled'
        end as category
    from normalised_names
),

exported as (
    select project_id, lower(name) as status_key, max(category) as category
    from {{ ref('raw_export_statuses') }}
    group by all
),

-- A declared category wins over that from a tool's export, which wins over the name.
statuses as (
    select
        inferred.project_id,
        inferred.status_key,
        coalesce(declared.category, exported.category, inferred.category, 'in_progress') as category,
        coalesce(declared.category, inferred.category) is not null as is_known,
        inferred.is_review and coalesce(exported.category, '') not in ('done', 'cancelled') as is_review,
        exported.status_key is not null as is_exported,
        declared.name is not null as is_declared,
        coalesce(declared.category = 'done', false) as is_declared_done,
        declared.is_completed,
        coalesce(declared.is_approval_ready, false) as is_marked_for_approval,
        declared.sort_order,
        declared.line
    from inferred
    left join {{ ref('raw_statuses') }} as declared
        on inferred.project_id = declared.project_id and inferred.status_key = lower(declared.name)
    left join exported on inferred.project_id = exported.project_id and inferred.status_key = exported.status_key
),

workflows as (
    select
        project_id,
        bool_or(is_exported) as is_from_tool,
        bool_or(is_completed) as has_completed_status,
        bool_or(is_declared_done) as has_done_category,
        bool_or(is_marked_for_approval) as has_approval_status,
        -- Cancelled, On Hold and Backlog often sort last, and none of them is done.
        last(status_key order by sort_order nulls first, line)
            filter (is_declared and category in ('in_progress', 'done')) as last_status_key
    from statuses
    group by project_id
)

select
    statuses.project_id,
    status_key,
    category,
    case
        -- With a tool's export, `statuses` lists exceptions and not the whole workflow.
        when is_from_tool then coalesce(is_completed, category = 'done')
        when has_completed_status then coalesce(is_completed, false)
        when has_done_category then is_declared_done
        when last_status_key is not null then status_key = last_status_key
        else category = 'done'
    end as is_done,
    if(has_approval_status, is_marked_for_approval, is_review) as is_approval_ready,
    is_known,
    is_from_tool
from statuses
inner join workflows on statuses.project_id = workflows.project_id
