"""The dashboard and its API, on the published snapshots."""
