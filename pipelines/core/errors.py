"""Errors that the user can fix."""


class CloseoutError(Exception):
    """A problem whose message says what to do. Commands print it as one line."""


class NotFoundError(CloseoutError):
    """The requested id does not exist."""


class BadParameterError(CloseoutError):
    """An option or a query parameter has a value that cannot be used."""

    def __init__(self, parameter: str, problem: str) -> None:
        super().__init__(f"`{parameter}` {problem}.")
        self.parameter = parameter
