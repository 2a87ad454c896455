raw_duplicates:
  description: Every other place where an event that was already loaded has been seen.
  published: false
  columns:
    event_id: {type: bigint, description: This copy's place in the order of arrival.}
    file: {type: varchar, description: The file that holds the copy.}
    line: {type: bigint, description: Its line.}
    original_event_id: {type: bigint, description: The event that it repeats.}

raw_quarantine:
  description: Every bad event, and every bad row of the tracker's exports, with the reason.
  published: false
  columns:
    event_id: {type: bigint, description: The event's place in the order of arrival.}
    load_id: {type: integer, description: The load that brought it.}
    file: {type: varchar, description: The file that first held it.}
    line: {type: bigint, description: "Its line, or its position in a JSON document of one line."}
    run_id: {type: varchar, description: "The run id, where the line shows one."}
    cause: {type: varchar, holds: text, description: The field and what is wrong with it.}
    reason: {type: varchar, holds: text, description: The cause and the value.}
    content: {type: blob, holds: text, description: "The line itself, for Switchboard's events and the tracker's rows alone."}
    is_whole_line: {type: boolean, description: False when `content` is null or only a start.}
    digest: {type: varchar, description: Equal for equal bad lines.}
    decoder: {type: varchar, description: The decoder that last refused it. Another one tries again.}
    quarantined_at: {type: timestamp, description: The clock of the load that first met it.}
    resolved_at: {type: timestamp, description: "The clock of the load that found it mended, or when it was dismissed."}
    is_trimmed: {type: boolean, description: "`content` is JSON without its free text, and so can be published."}
    is_dismissed: {type: boolean, description: It was resolved by hand. So is an equal line that comes later.}
    tracker_table: {type: varchar, description: "The table, for a row of the tracker's. Such a row is no event, and is in no load."}
    row_id: {type: varchar, holds: user, description: "That row's id, where it has one."}
    row_key: {type: varchar, description: "A task's key, by which a link may name it."}
    removed_at: {type: timestamp, description: The clock of the load that read the file and no longer found the line.}

raw_file_reads:
  description: >
    The ledger: one row each time that a file is read. A file whose signature has not changed is
    not read again. An export of the tracker's has only its last reading, which is in no load.
  published: false
  columns:
    load_id: {type: integer, description: The load.}
    loaded_at: {type: timestamp, description: That load's clock.}
    file: {type: varchar, description: "The path, relative to the data folder when inside it."}
    size_bytes: {type: bigint, description: The file's size.}
    signature: {type: varchar, description: Size and change times; null when reading failed.}
    first_event_id: {type: bigint, description: Where its events start in the order of arrival.}
    events_read: {type: bigint, description: The sum of the next four.}
    accepted: {type: bigint, description: New events.}
    duplicate: {type: bigint, description: Events that were already loaded.}
    ignored: {type: bigint, description: Lines that hold nothing that is needed.}
    quarantined: {type: bigint, description: Bad events.}
    format: {type: varchar, description: What its content showed it to be.}
    reading: {type: varchar, description: "A fingerprint of its input's `columns`, `outcomes` and `time_zone`; for an export, the reader's version."}
    checksum: {type: bigint, description: "The CRC-32 of its bytes, by which a copy is known under another name."}
    tracker_table: {type: varchar, description: "The table, for an export of the tracker's."}
    refusal: {type: varchar, description: "Why that export was refused, if it was."}

raw_file_values:
  description: What `--set` or an input's `set` said of a file, each time that it changed.
  published: false
  added_in: 3
  columns:
    revision: {type: integer, description: The greatest that reaches an event counts.}
    file: {type: varchar, description: The file as the ledger knows it.}
    from_event_id: {type: bigint, description: What the file held before this event keeps its earlier values.}
    given: {type: "map(varchar, varchar)", description: The fields and labels.}
    typed_names: {type: "varchar[]", description: "The names in `given` that came from `--set`. The others came from an input's `set`."}

raw_unloaded_files:
  description: Files taken out of the numbers by `closeout unload`. Their rows stay in the raw tables.
  published: false
  columns:
    file: {type: varchar, description: The file as the ledger knows it.}
    unloaded_at: {type: timestamp, description: When it was unloaded.}
    from_event_id: {type: bigint, description: What the file held before this event still counts.}
    content_load_id: {type: integer, description: The load that read the content which was unloaded.}
    copy_of: {type: varchar, description: "The unloaded file whose content it brought, if a refresh unloaded it for that."}
    until_event_id: {type: bigint, description: "For a file of received or pulled facts: this event and later ones came after the unload, and count."}
    fingerprints: {type: "varchar[]", description: "For such a file: its unloaded facts, which stay out when they are sent again."}

passed_over_files:
  description: The files and folders that the last refresh skipped.
  added_in: 4
  columns:
    file: {type: varchar, description: "The path, relative to the data folder when inside it."}
    size_bytes: {type: bigint, description: The file's size.}
    signature: {type: varchar, description: Its size and change times.}
    reason: {type: varchar, description: Why it was not read.}
