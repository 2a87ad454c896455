raw_duplicates:
  description: One row for each further file and line where a loaded event was seen.
  published: false
  columns:
    event_id: {type: bigint, description: This copy's place in the order of arrival.}
    file: {type: varchar, description: The file that holds the copy.}
    line: {type: bigint, description: The copy's line number.}
    original_event_id: {type: bigint, description: The id of the event's first copy.}

raw_quarantine:
  description: Every bad event, and every bad row of the tracker's exports, with the reason.
  published: false
  columns:
    event_id: {type: bigint, description: The event's place in the order of arrival.}
    load_id: {type: integer, description: The load that first read the event.}
    file: {type: varchar, description: The file that the event was first read from.}
    line: {type: bigint, description: "The line number, or the position in a one-line JSON document."}
    run_id: {type: varchar, description: "The run id, where the line shows one."}
    cause: {type: varchar, holds: text, description: The field and what is wrong with it.}
    reason: {type: varchar, holds: text, description: "The cause, with the bad value when that is safe to show."}
    content: {type: blob, holds: text, description: "The line without its free text. Stored only for Switchboard's events."}
    is_whole_line: {type: boolean, description: False when `content` is null or truncated.}
    digest: {type: varchar, description: A hash that is the same for identical bad lines.}
    decoder: {type: varchar, description: The decoder revision that last rejected the line. A different revision retries it.}
    quarantined_at: {type: timestamp, description: When a load first rejected the line.}
    resolved_at: {type: timestamp, description: When the entry was resolved or dismissed. Null while it is open.}
    is_trimmed: {type: boolean, description: "`content` is JSON without its free text, and so can be published."}
    is_dismissed: {type: boolean, description: A user dismissed the entry. Identical lines that arrive later are dismissed too.}
    tracker_table: {type: varchar, description: "For a row of a tracker export, its table. Such a row has no event id or load id."}
    row_id: {type: varchar, holds: user, description: "The tracker row's id, if it has one."}
    row_key: {type: varchar, description: "A task's key, by which a link may name it."}
    removed_at: {type: timestamp, description: When a load first saw that the line was no longer in the file.}

raw_file_reads:
  description: >
    The ledger: one row each time that a file is read. A file whose signature has not changed is
    not read again. A tracker export has only its latest read, with no load id.
  published: false
  columns:
    load_id: {type: integer, description: The load that read the file.}
    loaded_at: {type: timestamp, description: The time of the load.}
    file: {type: varchar, description: "The path, relative to the data folder when inside it."}
    size_bytes: {type: bigint, description: The file's size.}
    signature: {type: varchar, description: Size and change times; null when reading failed.}
    first_event_id: {type: bigint, description: The id of the first event in this read.}
    events_read: {type: bigint, description: "The sum of `accepted`, `duplicate`, `ignored` and `quarantined`."}
    accepted: {type: bigint, description: New events.}
    duplicate: {type: bigint, description: Events that were already loaded.}
    ignored: {type: bigint, description: Valid lines that hold nothing Closeout uses.}
    quarantined: {type: bigint, description: Bad events.}
    format: {type: varchar, description: The format detected from the file's content.}
    reading: {type: varchar, description: "A fingerprint of its input's `columns`, `outcomes` and `time_zone`; for an export, the reader's version."}
    checksum: {type: bigint, description: "The CRC-32 of its bytes, which identifies a copy under another name."}
    tracker_table: {type: varchar, description: "For a tracker export, its table."}
    refusal: {type: varchar, description: "Why the tracker export was rejected, if it was."}

raw_file_values:
  description: The history of the values that `--set` or an input's `set` assigned to each file.
  published: false
  added_in: 3
  columns:
    revision: {type: integer, description: "Of the rows that apply to an event, the highest revision wins."}
    file: {type: varchar, description: The file's path in `raw_file_reads`.}
    from_event_id: {type: bigint, description: The first event that these values apply to.}
    given: {type: "map(varchar, varchar)", description: The fields and labels.}
    typed_names: {type: "varchar[]", description: "The names in `given` that came from `--set`. The others came from an input's `set`."}

raw_unloaded_files:
  description: Files that `closeout unload` excluded from all figures. Their rows stay in the raw tables.
  published: false
  columns:
    file: {type: varchar, description: The file's path in `raw_file_reads`.}
    unloaded_at: {type: timestamp, description: When the file was unloaded.}
    from_event_id: {type: bigint, description: The first unloaded event. The file's earlier events still count.}
    content_load_id: {type: integer, description: The load that read the content which was unloaded.}
    copy_of: {type: varchar, description: "If a refresh unloaded this file as a copy, the unloaded file that it copies."}
    until_event_id: {type: bigint, description: "For a file of received or pulled facts: this event and later ones came after the unload, and count."}
    fingerprints: {type: "varchar[]", description: "Fingerprints of the unloaded facts, which stay excluded if they are sent again."}

passed_over_files:
  description: The files and folders that the last refresh skipped.
  added_in: 4
  columns:
    file: {type: varchar, description: "The path, relative to the data folder when inside it."}
    size_bytes: {type: bigint, description: The file's size.}
    signature: {type: varchar, description: Its size and change times.}
    reason: {type: varchar, description: Why the file or folder was skipped.}
