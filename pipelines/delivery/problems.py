"""How a request to GitHub can go wrong. No message here holds a key or a token."""


class DeliveryError(Exception):
    """Undelivered for now, and not worth another attempt in this call."""

    def __init__(
        self, message: str, *, stops_installation: bool = False, may_have_landed: bool = False
    ) -> None:
        super().__init__(message)
        self.stops_installation = stops_installation  # Its other repositories would fare no better.
        self.may_have_landed = may_have_landed  # GitHub may yet do what was asked.


class PassingError(DeliveryError):
    """A rate limit or a fault on GitHub's side: another attempt may work."""


class RepositoryError(DeliveryError):
    """Undelivered until a person mends it. The installation's other repositories are fine."""


class RefusedError(DeliveryError):
    """GitHub did not take this request."""


class InvalidError(RefusedError):
    """A 422: it never will, however often it is sent."""


class NoAccessError(RefusedError):
    """A 404, which GitHub also answers for a passing loss of access."""


class SupersededError(RefusedError):
    """Creating this check would hide a newer one."""
