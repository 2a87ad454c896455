"""Closeout: whatever agents write in, a report that can be trusted out."""
