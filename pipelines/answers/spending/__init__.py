"""The pages of the answers about spend, and the one list of those answers."""
