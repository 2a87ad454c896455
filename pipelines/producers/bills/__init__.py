"""Adapters for the providers' bills, which never become runs. The push client has none."""
