description: >
  The closes and sightings that count: those that are still loaded, and that no later reading of
  their file has replaced. Like the tables that follow it, up to `run_charges`, it holds only the
  runs that this refresh works out again.
added_in: 5
published: false
rows_from: [raw_run_facts]
grain: [arrival]
columns:
  event_id: {type: bigint, description: The row of `raw_run_facts`.}
  arrival: {type: bigint, description: Its place in the order of arrival.}
