"""The ways a request to GitHub can fail. No message contains a key or a token."""


class DeliveryError(Exception):
    """The verdict stays undelivered, and this call does not retry."""

    def __init__(
        self, message: str, *, stops_installation: bool = False, may_have_landed: bool = False
    ) -> None:
        super().__init__(message)
        self.stops_installation = stops_installation  # Other repositories would fail too.
        self.may_have_landed = may_have_landed  # GitHub may have carried out the request.


class RetryableError(DeliveryError):
    """A rate limit or a fault on GitHub's side: another attempt may work."""


class RepositoryError(DeliveryError):
    """A fault that a person must fix in one repository. Other repositories still work."""


class RefusedError(DeliveryError):
    """The request was rejected, and an immediate retry would not help."""


class InvalidError(RefusedError):
    """A 422: GitHub will never accept the request."""


class NoAccessError(RefusedError):
    """A 404, which GitHub also answers for a temporary loss of access."""


class SupersededError(RefusedError):
    """Creating this check would hide a newer one."""
