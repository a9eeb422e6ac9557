"""Turns every failure into a status, a code and a line, in the shape of the API that was asked."""

import logging

from starlette.exceptions import HTTPException
from starlette.responses import Response

from dragoman.database.exceptions import (
    DatabaseError,
    NotFoundError,
    StaleEditError,
    StorageFullError,
)
from dragoman.errors import DragomanError, InputError, UnavailableError
from dragoman.server.http.replies import json_response

DEEPL_PREFIXES = ("/v2/", "/v3/")
DEEPLX_PATH = "/deeplx"

# nginx's status for a client that left. It is counted and logged, and nobody receives it.
CLIENT_LEFT = 499

# The code of a refusal that names none.
_USUAL_CODES = {
    404: "not_found",
    405: "method_not_allowed",
    408: "request_timeout",
    409: "not_ready",
    413: "too_large",
    429: "busy",
    431: "too_large",
    500: "internal_error",
    503: "unavailable",
    504: "deadline_passed",
}

logger = logging.getLogger(__name__)


class RefusalError(Exception):
    """A request that is turned away, for a reason that only HTTP has a word for."""

    def __init__(
        self, status: int, message: str, *, code: str = "", retry_after: int | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code or _USUAL_CODES.get(status, InputError.code)
        self.retry_after = retry_after


class ClientLeftError(RefusalError):
    def __init__(self) -> None:
        super().__init__(CLIENT_LEFT, "the client closed the connection")


class MissingKeyError(RefusalError):
    """A request without a key. LibreTranslate answers it with 400, and DeepL with 403."""

    def __init__(self) -> None:
        message = "this server needs a key, as api_key, ?token= or an Authorization header"
        super().__init__(400, message, code="key_required")


class QuotaError(RefusalError):
    """A request that would pass its key's quota. DeepL has a status of its own for it."""

    def __init__(self, characters: int, used: int, quota: int) -> None:
        super().__init__(
            429,
            f"the request has {characters:,} characters, and this key has used {used:,} of its "
            f"quota of {quota:,} a month; the count starts again on the first, in UTC",
            code="quota_exceeded",
        )


_DEEPL_STATUSES: dict[type[Exception], int] = {MissingKeyError: 403, QuotaError: 456}


def error_response(path: str, error: Exception) -> Response:
    refusal = _as_refusal(error)
    status, field = refusal.status, "error"
    code: str | int = refusal.code
    if path.startswith(DEEPL_PREFIXES):
        status, field = _DEEPL_STATUSES.get(type(error), status), "message"
    elif path == DEEPLX_PATH:
        code = status = 401 if code in ("key_required", "wrong_key") else status
        field = "message"
    details = error.details if isinstance(error, DragomanError) else {}
    response = json_response({field: str(refusal), "code": code, **details}, status)
    if refusal.retry_after is not None:
        response.headers["retry-after"] = str(refusal.retry_after)
    if isinstance(error, HTTPException) and error.headers:
        response.headers.update(error.headers)
    return response


def _as_refusal(error: Exception) -> RefusalError:
    match error:
        case RefusalError():
            return error
        case DatabaseError():
            return RefusalError(503, str(error), code=error.code, retry_after=5)
        case UnavailableError():
            return RefusalError(503, str(error), code=error.code, retry_after=error.retry_after)
        case StorageFullError():
            return RefusalError(429, str(error), code=error.code, retry_after=60)
        case NotFoundError():
            return RefusalError(404, str(error), code=error.code)
        case StaleEditError():
            return RefusalError(409, str(error), code=error.code)
        case InputError():
            return RefusalError(400, str(error), code=error.code)
        case HTTPException(status_code=404):
            return RefusalError(404, "there is nothing at this path; /docs lists the routes")
        case HTTPException(status_code=405, headers={"Allow": allowed}):
            return RefusalError(405, f"this route takes {allowed}")
        case HTTPException():
            return RefusalError(error.status_code, error.detail)
    logger.error("request failed", exc_info=error)
    if isinstance(error, DragomanError):
        return RefusalError(500, str(error), code=error.code)
    return RefusalError(500, "internal error; the server's log has the details")
