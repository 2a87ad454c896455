"""The live store behind the queues: agents claim from it, and people answer there."""
