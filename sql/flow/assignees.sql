with users_with_domain as (
    select id, name, lower(email) as email, '@' || lower(agent_domain) as at_domain
    from {{ ref('raw_users') }}
    cross join {{ ref('flow_settings') }}
),

users_with_class as (
    select
        id,
        name,
        case
            when starts_with(email, 'agent+') and ends_with(email, at_domain)
            then nullif(email[7:-length(at_domain) - 1], '')
        end as email_class
    from users_with_domain
)

select
    id as assignee_id,
    coalesce(name, id) as name,
    email_class is not null as is_agent,
    case
        when email_class is null then 'human'
        when email_class in ('human', 'unassigned') then 'agent+' || email_class
        else email_class
    end as agent_class
from users_with_class
