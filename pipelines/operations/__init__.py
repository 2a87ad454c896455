"""Maintain a data folder: its settings template, status, backups and migrations."""
