given:
  raw_unloaded_files: [{file: wrong, from_event_id: 0}, {file: also_wrong, from_event_id: 0}]
  loaded_events: [{event_id: 1, file: wrong}, {event_id: 2, file: wrong}, {event_id: 3, file: right}, {event_id: 4, file: wrong}]
  raw_duplicates:
    - {event_id: 5, file: also_wrong, original_event_id: 1}
    - {event_id: 6, file: also_wrong, original_event_id: 2}
    - {event_id: 7, file: right, original_event_id: 2}
expect:
  - {event_id: 1, is_withdrawn: true}
  - {event_id: 2, surviving_event_id: 7, is_withdrawn: false}
  - {event_id: 4, is_withdrawn: true}
