"""Closeout: run events in, a review report that can be trusted out."""
