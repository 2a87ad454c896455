description: Each file that was ever loaded, with the counts from its latest read.
grain: [file]
columns:
  file: {type: varchar, description: "The path, relative to the data folder when inside it."}
  loaded_at: {type: timestamp, description: The refresh clock at the load.}
  size_bytes: {type: bigint, description: The file's size when read.}
  events_read: {type: bigint, description: "The sum of `accepted`, `duplicate`, `ignored` and `quarantined`."}
  accepted: {type: bigint, description: New events.}
  duplicate: {type: bigint, description: Events that were already loaded.}
  ignored: {type: bigint, description: Lines that Closeout does not need.}
  quarantined: {type: bigint, description: Bad events.}
  times_read: {type: bigint, description: How often the file has been read.}
  unloaded_at: {type: timestamp, description: When `closeout unload` excluded the file.}
  format: {type: varchar, description: The format detected from the content.}
  copy_of: {type: varchar, description: "If this file was unloaded as a copy of an unloaded file, that file."}
  signature: {type: varchar, description: The file's size and change times when read; null if reading failed.}
  stored: {type: bigint, description: Events from the latest read that are in the raw tables.}
audits:
  adds_up:
    description: Every event that was read is stored, a duplicate, ignored or quarantined.
    query: |
      select * from file_ledger
      where accepted <> stored or events_read <> stored + duplicate + ignored + quarantined
