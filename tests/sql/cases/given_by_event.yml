given:
  raw_file_values:
    - {revision: 1, file: a, given: {taem: x}}
    - {revision: 2, file: a, given: {team: x}}
    - {revision: 1, file: copy, given: {agent: y}}
    - {revision: 1, file: unloaded, given: {agent: z}}
  raw_unloaded_files: [{file: unloaded}]
  first_sightings: [{event_id: 1, file: a}, {event_id: 2, file: unloaded}]
  raw_duplicates: [{file: copy, original_event_id: 1}]
expect:
  - {event_id: 1, name: team, value: x, revision: 2}
  - {event_id: 1, name: agent, value: y, revision: 1}
