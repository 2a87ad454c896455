"""Connection, lock, models, audits and snapshots."""
