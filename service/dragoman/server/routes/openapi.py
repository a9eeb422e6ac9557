"""Describes routes that read their own parameters, which FastAPI cannot see from a signature."""

from typing import Any

from pydantic import BaseModel, Field

_MEANINGS = {
    400: "The request is malformed, over a limit, or lacks a key that is needed.",
    403: "The key is wrong.",
    408: "The body arrived too slowly.",
    413: "The body is over the size limit.",
    429: "The queue is full or the rate limit is reached.",
    500: "Decoding failed.",
    503: "The server is starting, shutting down or unwell.",
    504: "The deadline passed.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
_MEDIA_TYPES = ("application/json", "application/x-www-form-urlencoded", "multipart/form-data")

# The empty requirement says that a key is optional.
KEY_SECURITY: list[dict[str, list[str]]] = [{}, {"key": []}]
KEY_SCHEMES = {
    "key": {"type": "http", "scheme": "bearer", "description": "Only if the server has keys."}
}


class Error(BaseModel):
    error: str = Field(description="What is wrong, and what would be right.")


def describe_errors(
    *statuses: int, body: type[BaseModel] = Error
) -> dict[int | str, dict[str, Any]]:
    """Builds a route's `responses`: with no statuses, all that a translation can end in."""
    return {
        status: {"model": body, "description": _MEANINGS[status]}
        | ({"headers": _RETRY_AFTER} if status == 429 else {})
        for status in statuses or _MEANINGS
    }


def describe_body(model: type[BaseModel]) -> dict[str, Any]:
    """Builds the `openapi_extra` of a route that passes `model` to `Gateway.accept`."""
    content = {media_type: {"schema": model.model_json_schema()} for media_type in _MEDIA_TYPES}
    return {"requestBody": {"required": True, "content": content}, "security": KEY_SECURITY}
