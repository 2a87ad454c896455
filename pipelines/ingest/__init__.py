"""Files to raw tables and quarantine."""
