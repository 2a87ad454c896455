"""The base class of every table in ``closeout.toml``."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A settings table. An unknown key is an error, so a typo is never silently ignored."""
