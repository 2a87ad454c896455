"""How a request to GitHub can go wrong. No message here holds a key or a token."""


class DeliveryError(Exception):
    """Undelivered for now, and not worth another attempt in this call."""


class PassingError(DeliveryError):
    """A rate limit or a fault on GitHub's side: another attempt may work."""


class RepositoryError(DeliveryError):
    """Undelivered until a person mends it. The installation's other repositories are fine."""


class RefusedError(DeliveryError):
    """GitHub will not take this request, however often it is sent."""


class SupersededError(RefusedError):
    """Creating this check would hide a newer one."""
