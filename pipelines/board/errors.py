"""The board's error type, and a constructor for each HTTP status."""

from pipelines.core.errors import BadParameterError, CloseoutError, NotFoundError
from pipelines.core.json import Json


class BoardError(CloseoutError):
    """A rejected call, with an HTTP ``status`` and a ``code`` for programs. Nothing changed."""

    def __init__(self, status: int, code: str, message: str, /, **details: object) -> None:
        super().__init__(message)
        self.status, self.code, self.details = status, code, details

    def as_json(self) -> Json:
        return {"error": str(self), "code": self.code, "details": self.details}


def bad_input(field: str, problem: str) -> BoardError:
    return BoardError(400, "BAD_INPUT", f"`{field}` {problem}.", field=field)


def unauthenticated(message: str) -> BoardError:
    return BoardError(401, "UNAUTHENTICATED", message)


def forbidden(message: str) -> BoardError:
    return BoardError(403, "FORBIDDEN", message)


def not_found(message: str) -> BoardError:
    return BoardError(404, "NOT_FOUND", message)


def conflict(code: str, message: str, **details: object) -> BoardError:
    return BoardError(409, code, message, **details)


def unavailable(message: str) -> BoardError:
    return BoardError(503, "UNAVAILABLE", message)


def as_board_error(error: CloseoutError) -> BoardError:
    """Convert any Closeout error to a BoardError with a suitable HTTP status."""
    if isinstance(error, BadParameterError):
        return BoardError(400, "BAD_INPUT", str(error), field=error.parameter)
    if isinstance(error, NotFoundError):
        return not_found(str(error))
    return error if isinstance(error, BoardError) else unavailable(str(error))
