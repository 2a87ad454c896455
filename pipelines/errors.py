"""The error that a person can mend."""


class CloseoutError(Exception):
    """A problem whose message says what to do. Commands print it as one line."""


class NotFoundError(CloseoutError):
    """Something was asked for by an id that nothing has."""
