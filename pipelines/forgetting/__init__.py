"""Forgetting a person, for `closeout forget` and for retention.

``people`` records who is forgotten. ``rows`` and ``lines`` remove them from data as it arrives,
guided by what each table declares that its columns hold. ``erasing`` removes them from every store.
"""
