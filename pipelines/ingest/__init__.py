"""Load files into the raw tables, and bad lines into the quarantine."""
