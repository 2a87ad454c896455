"""The closeout command."""
