with addresses as (
    select id, name, lower(email) as email, '@' || lower(agent_domain) as at_domain
    from {{ ref('raw_users') }}
    cross join {{ ref('flow_settings') }}
),

classes as (
    select
        id,
        name,
        case
            when starts_with(email, 'agent+') and ends_with(email, at_domain)
            then nullif(email[7:-length(at_domain) - 1], '')
        end as own_class
    from addresses
)

select
    id as assignee_id,
    coalesce(name, id) as name,
    own_class is not null as is_agent,
    case
        when own_class is null then 'human'
        when own_class in ('human', 'unassigned') then 'agent+' || own_class
        else own_class
    end as agent_class
from classes
