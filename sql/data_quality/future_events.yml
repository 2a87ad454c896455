description: >
  Events dated over a day after the refresh's clock. They are kept, but until the clock reaches
  them they are neither the newest run nor the latest count of failed writes.
added_in: 4
columns:
  file: {type: varchar, description: The file that held it.}
  line: {type: bigint, description: "Its line, or its position in a JSON document of one line."}
  run_id: {type: varchar, description: "The run, if it is of one."}
  dated_at: {type: timestamp, description: The time that it names.}
audits:
  none_from_the_future:
    description: Events dated over a day ahead, as by a mistyped year or a wrong clock.
    severity: warn
    query: |
      select concat_ws(' ', file || ':' || line, run_id, 'is dated', dated_at::date) as event
      from future_events
      order by file, line
