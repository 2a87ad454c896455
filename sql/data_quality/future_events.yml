description: >
  Events dated over a day after the refresh clock. They are kept, but until their time comes they count
  neither as the newest run nor as the latest count of failed writes.
added_in: 4
columns:
  file: {type: varchar, description: The event's file.}
  line: {type: bigint, description: "The line number, or the position within a one-line JSON document."}
  run_id: {type: varchar, description: "The event's run, if any."}
  dated_at: {type: timestamp, description: The event's time.}
audits:
  none_from_the_future:
    description: Events dated over a day ahead, as by a mistyped year or a wrong clock.
    severity: warn
    query: |
      select concat_ws(' ', file || ':' || line, run_id, 'is dated', dated_at::date) as event
      from future_events
      order by file, line
