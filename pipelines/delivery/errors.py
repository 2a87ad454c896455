"""How a request to GitHub can go wrong. No message here holds a key or a token."""


class DeliveryError(Exception):
    """The verdict stays undelivered, and this call does not retry."""

    def __init__(
        self, message: str, *, stops_installation: bool = False, may_have_landed: bool = False
    ) -> None:
        super().__init__(message)
        self.stops_installation = stops_installation  # Its other repositories would fail too.
        self.may_have_landed = may_have_landed  # GitHub may have carried out the request.


class RetryableError(DeliveryError):
    """A rate limit or a fault on GitHub's side: another attempt may work."""


class RepositoryError(DeliveryError):
    """Undelivered until a person fixes it. The installation's other repositories are fine."""


class RefusedError(DeliveryError):
    """GitHub did not take this request."""


class InvalidError(RefusedError):
    """A 422: GitHub will never accept the request."""


class NoAccessError(RefusedError):
    """A 404, which GitHub also answers for a temporary loss of access."""


class SupersededError(RefusedError):
    """Creating this check would hide a newer one."""
