"""Holds a real answer against its declared type."""

import json

import msgspec


def assert_conforms(answer, shape):
    """Converting refuses a missing key or a wrong type, and drops a key that is not declared."""
    sent = json.loads(json.dumps(answer))
    assert msgspec.convert(sent, shape, strict=True) == answer
