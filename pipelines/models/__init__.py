"""The one compiler: SQL and YAML to a query, its lineage and its checks."""
