"""Forgetting a person, for `closeout forget` and for retention.

``people`` records who is forgotten. ``rows`` and ``lines`` remove them from data as it arrives,
using each table's declared personal columns. ``erasing`` removes them from every store.
"""
