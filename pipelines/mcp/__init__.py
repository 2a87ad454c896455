"""The board and the reports as tools, for agents."""
