"""What every table of ``closeout.toml`` is."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the file. An unknown key is an error, so a typo cannot pass for a default."""
