"""Writes a reply: as JSON, or as a file to save."""

from collections.abc import AsyncIterable
from urllib.parse import quote

from pydantic_core import to_json
from starlette.responses import Response, StreamingResponse

_JSON = (b"content-type", b"application/json")


def json_response(content: object, status: int = 200) -> Response:
    """Serialises dictionaries, dataclasses and models without FastAPI's second validation."""
    return _JsonResponse(to_json(content), status)


class _JsonResponse(Response):
    """Has its two headers ready, which its base class would work out at length."""

    def __init__(self, body: bytes, status: int) -> None:
        self.body, self.status_code, self.background = body, status, None
        self.raw_headers = [(b"content-length", b"%d" % len(body)), _JSON]


def attachment(
    content: AsyncIterable[bytes], name: str, media_type: str, size: int | None = None
) -> Response:
    """Streams a user's file, which a browser must save and never show as one of our pages."""
    plain = "".join(each if each.isascii() and each not in '"\\%' else "_" for each in name)
    headers = {
        "content-disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}",
        "content-security-policy": "sandbox; default-src 'none'",
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
    }
    if size is not None:
        headers["content-length"] = str(size)
    return StreamingResponse(content, headers=headers, media_type=media_type)
