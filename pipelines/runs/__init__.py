"""Raw events to one row for each run."""
