description: Each file that was ever loaded, with the counts of its latest reading.
grain: [file]
columns:
  file: {type: varchar, description: "The path, relative to the data folder when inside it."}
  loaded_at: {type: timestamp, description: The clock of that load.}
  size_bytes: {type: bigint, description: The file's size then.}
  events_read: {type: bigint, description: The sum of the next four.}
  accepted: {type: bigint, description: New events.}
  duplicate: {type: bigint, description: Events that were already loaded.}
  ignored: {type: bigint, description: Lines that hold nothing that is needed.}
  quarantined: {type: bigint, description: Bad events.}
  times_read: {type: bigint, description: How often the file has been read.}
  unloaded_at: {type: timestamp, description: When `closeout unload` took it out of the numbers.}
  format: {type: varchar, description: What its content showed it to be.}
  copy_of: {type: varchar, description: "The unloaded file whose content it brought, if it was unloaded for that."}
  signature: {type: varchar, description: Its size and change times then; null when reading failed.}
  stored: {type: bigint, description: The events of that reading that the raw tables hold.}
audits:
  adds_up:
    description: Each event read is stored, or else a duplicate, ignored or quarantined.
    query: |
      select * from file_ledger
      where accepted <> stored or events_read <> stored + duplicate + ignored + quarantined
