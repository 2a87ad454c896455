"""Messages to the alert webhook."""
