"""Turns every failure into a status and a one-line body, in the shape of the API that was asked."""

import logging

from starlette.exceptions import HTTPException
from starlette.responses import Response

from dragoman.database.exceptions import DatabaseError, NotFoundError, StorageFullError
from dragoman.errors import DragomanError, InputError, UnavailableError
from dragoman.server.http.replies import json_response

DEEPL_PREFIXES = ("/v2/", "/v3/")

# nginx's status for a client that left. It is counted and logged, and nobody receives it.
CLIENT_LEFT = 499

logger = logging.getLogger(__name__)


class RefusalError(Exception):
    """A request that is turned away, for a reason that only HTTP has a word for."""

    def __init__(self, status: int, message: str, *, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class ClientLeftError(RefusalError):
    def __init__(self) -> None:
        super().__init__(CLIENT_LEFT, "the client closed the connection")


class MissingKeyError(RefusalError):
    """A request without a key. LibreTranslate answers it with 400, and DeepL with 403."""

    def __init__(self) -> None:
        super().__init__(400, "this server needs a key, as api_key or in the Authorization header")


class QuotaError(RefusalError):
    """A request that would pass its key's quota. DeepL has a status of its own for it."""

    def __init__(self, characters: int, used: int, quota: int) -> None:
        super().__init__(
            429,
            f"the request has {characters:,} characters, and this key has used {used:,} of its "
            f"quota of {quota:,} a month; the count starts again on the first, in UTC",
        )


_DEEPL_STATUSES: dict[type[Exception], int] = {MissingKeyError: 403, QuotaError: 456}


def error_response(path: str, error: Exception) -> Response:
    if isinstance(error, DatabaseError):
        error = RefusalError(503, str(error), retry_after=5)
    elif isinstance(error, UnavailableError):
        error = RefusalError(503, str(error), retry_after=error.retry_after)
    elif isinstance(error, StorageFullError):
        error = RefusalError(429, str(error), retry_after=60)
    status, message = _explain(error)
    if path.startswith(DEEPL_PREFIXES):
        status = _DEEPL_STATUSES.get(type(error), status)
        response = json_response({"message": message}, status)
    else:
        response = json_response({"error": message}, status)
    if isinstance(error, RefusalError) and error.retry_after is not None:
        response.headers["retry-after"] = str(error.retry_after)
    if isinstance(error, HTTPException) and error.headers:
        response.headers.update(error.headers)
    return response


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        case RefusalError():
            return error.status, str(error)
        case NotFoundError():
            return 404, str(error)
        case InputError():
            return 400, str(error)
        case HTTPException(status_code=404):
            return 404, "there is nothing at this path; /docs lists the routes"
        case HTTPException(status_code=405, headers={"Allow": allowed}):
            return 405, f"this route takes {allowed}"
        case HTTPException():
            return error.status_code, error.detail
    logger.error("request failed", exc_info=error)
    if isinstance(error, DragomanError):
        return 500, str(error)
    return 500, "internal error; the server's log has the details"
