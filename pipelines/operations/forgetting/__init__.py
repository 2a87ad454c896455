"""Forgetting a person, or everyone who asked for an old run."""
