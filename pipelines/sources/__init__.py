"""Services to event files in the inbox."""
