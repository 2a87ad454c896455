"""Compile a model's SQL and YAML into a query, its lineage and its checks."""
