"""The web server: the dashboard, its API and the receiver."""
