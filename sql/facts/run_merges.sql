{% from "merges.sql" import run_owners, transcript_turns with context %}
with links as (
    select run_id, into_run_id, 'part' as kind from {{ ref('merges_by_call') }}
    union all
    select run_id, into_run_id, 'part' from {{ ref('merges_by_size') }}
    union all
    select run_id, logged_run_id, 'trace' from {{ ref('logged_turns') }}
    union all
    -- A run that repeats a whole conversation is replaced by that conversation's turns.
    select runs.run_id, turns.run_id, 'whole'
    from {{ ref('conversation_runs') }} as runs
    inner join {{ transcript_turns() }} as turns using (conversation)
    where runs.duplicate_scope = 'conversation'
    union all
    -- A workflow's attempt is replaced by the agents' outputs from that attempt.
    select distinct attempts.run_id, outputs.run_id, 'whole'
    from {{ ref('run_observations') }} as attempts
    inner join {{ ref('run_observations') }} as outputs on attempts.run_id = outputs.ci_attempt
    where attempts.run_id <> outputs.run_id and attempts.producer = 'github'
        and (attempts.owner is null or attempts.owner = outputs.owner)
),

-- Of two senders' runs, the one that a personal token sent first counts, and gains only the other's calls.
owned_links as (
    select
        source.owner is distinct from target.owner as has_other_owner,
        has_other_owner and coalesce(source.owned_since < target.owned_since, target.owner is null) as is_reversed,
        if(is_reversed, links.into_run_id, links.run_id) as from_run_id,
        if(is_reversed, links.run_id, links.into_run_id) as to_run_id,
        if(is_reversed or (has_other_owner and links.kind <> 'whole'), 'other_sender', links.kind) as kind
    from links
    left join {{ run_owners() }} as source on links.run_id = source.run_id
    left join {{ run_owners() }} as target on links.into_run_id = target.run_id
),

-- Only a `whole` run is replaced by several runs.
steps as materialized (
    select distinct from_run_id, to_run_id, kind
    from owned_links
    qualify 1 = rank() over (
        partition by from_run_id order by not is_reversed, kind, if(kind = 'whole', null, to_run_id)
    )
),

-- The target of a merge can itself have been merged: trace, logs, cut-off stream, transcript, result.
chains as (
    select
        step_1.from_run_id as run_id,
        coalesce(step_4.to_run_id, step_3.to_run_id, step_2.to_run_id, step_1.to_run_id) as into_run_id,
        list_distinct([step_1.kind, step_2.kind, step_3.kind, step_4.kind]) as kinds
    from steps as step_1
    {% for step in [2, 3, 4] %}
    left join steps as step_{{ step }} on step_{{ step - 1 }}.to_run_id = step_{{ step }}.from_run_id
    {% endfor %}
)

-- A trace is replaced by Claude Code's own files. It is part of a run from logs, which state no ending.
select
    chains.run_id,
    into_run_id,
    bool_or(kinds = ['part'] or (kinds = ['trace'] and targets.is_from_logs is true)) as is_part
from chains
left join {{ ref('conversation_runs') }} as targets on chains.into_run_id = targets.run_id
group by chains.run_id, into_run_id
