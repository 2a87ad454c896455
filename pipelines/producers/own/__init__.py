"""Adapters for Closeout's own run format, as JSON, CSV or Parquet."""
