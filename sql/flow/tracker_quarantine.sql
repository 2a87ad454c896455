select tracker_table, file, line, row_id, reason, content, resolved_at
from {{ ref('raw_tracker_quarantine') }}
