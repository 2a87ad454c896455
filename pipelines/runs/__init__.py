"""Turn raw events into one row for each run."""
