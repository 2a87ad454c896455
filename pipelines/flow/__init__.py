"""Task flow: what agents can start, what waits on people, and how work moves."""
