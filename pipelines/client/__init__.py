"""`closeout push`, which also installs by itself as the push client.

A push with nothing new imports only the standard library. The adapters are imported later.
"""
