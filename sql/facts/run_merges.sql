{% from "merges.sql" import transcript_turns with context %}
with direct_merges as (
    select run_id, into_run_id from {{ ref('merges_by_call') }}
    union all
    select run_id, into_run_id from {{ ref('merges_by_size') }}
),

-- The target of a merge can itself have been merged.
chained_merges as (
    select direct_merges.run_id, coalesce(onward.into_run_id, direct_merges.into_run_id) as into_run_id
    from direct_merges
    left join direct_merges as onward on direct_merges.into_run_id = onward.run_id
)

select run_id, into_run_id, true as is_part
from chained_merges

union all

-- A run that repeats a whole conversation is replaced by that conversation's turns.
select runs.run_id, turns.run_id as into_run_id, false as is_part
from {{ ref('conversation_runs') }} as runs
inner join {{ transcript_turns() }} as turns using (conversation)
where runs.duplicate_scope = 'conversation'

union all

-- A traced prompt is replaced by the same prompt in Claude Code's own files.
select logged_turns.run_id, coalesce(chained_merges.into_run_id, logged_run_id), false
from {{ ref('logged_turns') }}
left join chained_merges on logged_turns.logged_run_id = chained_merges.run_id
