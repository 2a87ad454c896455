"""Looking after a data folder: settings to start from, status, backups."""
