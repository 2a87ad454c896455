given:
  raw_file_reads:
    - {load_id: 1, file: grown, events_read: 1, first_event_id: 1}
    - {load_id: 2, file: grown, events_read: 3, first_event_id: 7}
    - {load_id: 1, file: same, events_read: 5, first_event_id: 2}
  loaded_events:
    - {event_id: 1, load_id: 1, file: grown}
    - {event_id: 8, load_id: 2, file: grown}
    - {event_id: 9, load_id: 2, file: grown}
expect:
  - {file: grown, events_read: 3, times_read: 2, stored: 2}
  - {file: same, events_read: 5, times_read: 1, stored: 0}
