given:
  raw_file_values:
    - {revision: 1, file: a, from_event_id: 0, given: {taem: x}}
    - {revision: 2, file: a, from_event_id: 0, given: {team: x}}
    - {revision: 3, file: a, from_event_id: 4, given: {team: next}}
    - {revision: 1, file: copy, from_event_id: 3, given: {agent: y}}
    - {revision: 1, file: unloaded, from_event_id: 0, given: {agent: z}}
  raw_unloaded_files: [{file: unloaded, from_event_id: 0}]
  loaded_events: [{event_id: 1, file: a}, {event_id: 2, file: unloaded}, {event_id: 4, file: a}]
  raw_duplicates: [{event_id: 3, file: copy, original_event_id: 1}]
expect:
  - {event_id: 1, file: a, name: team, value: x, revision: 2}
  - {event_id: 1, file: copy, name: agent, value: y, revision: 1}
  - {event_id: 4, file: a, name: team, value: next, revision: 3}
