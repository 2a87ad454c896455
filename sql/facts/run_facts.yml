description: >
  The run facts that are still loaded, and that no later read of their file has replaced. This table and
  those after it, up to `run_charges`, hold only the runs that this refresh rebuilds.
added_in: 5
published: false
rows_from: [raw_run_facts]
grain: [arrival]
columns:
  event_id: {type: bigint, description: The row of `raw_run_facts`.}
  arrival: {type: bigint, description: The position in load order.}
