"""Writes a reply as JSON."""

from pydantic_core import to_json
from starlette.responses import Response


def json_response(content: object, status: int = 200) -> Response:
    """Serialises dictionaries, dataclasses and models without FastAPI's second validation."""
    return Response(to_json(content), status, media_type="application/json")
