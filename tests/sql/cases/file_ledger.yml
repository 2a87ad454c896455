given:
  raw_file_reads:
    - {load_id: 1, file: grown, events_read: 1}
    - {load_id: 2, file: grown, events_read: 3}
    - {load_id: 1, file: same, events_read: 5}
expect:
  - {file: grown, events_read: 3, times_read: 2}
  - {file: same, events_read: 5, times_read: 1}
