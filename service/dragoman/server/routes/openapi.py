"""Describes routes that read their own parameters, which FastAPI cannot see from a signature."""

from typing import Any

from pydantic import BaseModel, Field

_MEANINGS = {
    400: "The request is malformed, over a limit, or lacks a key that is needed.",
    403: "The key is wrong or read-only; or without keys, the site or host name is unknown.",
    404: "Nothing of this id or name is stored for this key or its team.",
    408: "The body arrived too slowly.",
    413: "The body is over the size limit.",
    429: "The queue is full, or a rate limit or a quota is reached.",
    500: "Decoding failed.",
    503: "The server is starting, shutting down or unwell, or the database is away.",
    504: "The deadline passed.",
}
_RARE_MEANINGS = {
    401: "The key is missing or wrong.",
    409: "The document is not translated, or the edit is stale.",
    456: "The key's quota is reached.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_BINARY = {"type": "string", "format": "binary"}

# The empty requirement says that a key is optional.
KEY_SECURITY: list[dict[str, list[str]]] = [{}, {"key": []}]
KEY_SCHEMES = {
    "key": {"type": "http", "scheme": "bearer", "description": "Only if the server has keys."}
}
NEEDS_KEY = {"security": KEY_SECURITY}
A_FILE: dict[int | str, dict[str, Any]] = {
    200: {"description": "The file.", "content": {"*/*": {"schema": _BINARY}}}
}


class Error(BaseModel):
    error: str = Field(description="What is wrong, and what would be right.")
    code: str = Field(description="The kind of error, for programs. It never changes.")


def describe_errors(
    *statuses: int, also: tuple[int, ...] = (), body: type[BaseModel] = Error
) -> dict[int | str, dict[str, Any]]:
    """Builds a route's `responses`: with no statuses, all that a translation can end in."""
    return {
        status: {"model": body, "description": (_MEANINGS | _RARE_MEANINGS)[status]}
        | ({"headers": _RETRY_AFTER} if status == 429 else {})
        for status in (*(statuses or _MEANINGS), *also)
    }


def describe_body(model: type[BaseModel], *, forms: bool = True) -> dict[str, Any]:
    """Builds the `openapi_extra` of a route that passes `model` to `Gateway.accept`."""
    schema = _without_references(model.model_json_schema())
    content = {"application/json": {"schema": schema}}
    content |= {form: {"schema": _as_form(schema)} for form in _FORMS if forms}
    return {"requestBody": {"required": True, "content": content}, **NEEDS_KEY}


def describe_upload(model: type[BaseModel], also: str | None = None) -> dict[str, Any]:
    """Builds the `openapi_extra` of a route that passes `model` to `accept_file`."""
    form = _as_form(model.model_json_schema())
    form["properties"] = {
        "file": _BINARY,
        **({also: _BINARY} if also else {}),
        **form["properties"],
    }
    form["required"] = ["file", *form["required"]]
    content = {"multipart/form-data": {"schema": form}}
    return {"requestBody": {"required": True, "content": content}, **NEEDS_KEY}


def describe_query(model: type[BaseModel]) -> dict[str, Any]:
    """Builds the `openapi_extra` of a route without a body."""
    schema = model.model_json_schema()
    parameters = [
        {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": of}
        for name, of in schema["properties"].items()
    ]
    return {"parameters": parameters, **NEEDS_KEY}


def _as_form(schema: dict[str, Any]) -> dict[str, Any]:
    """Describes every field as text. Swagger UI fills one that has no example with "string"."""
    example = schema.get("examples", [{}])[0]
    fields = {}
    for name, field in schema["properties"].items():
        value = example.get(name, field.get("default"))
        value = value[0] if isinstance(value, list) and value else value
        shown = str(value).lower() if isinstance(value, bool) else str(value or "")
        kept = {key: field[key] for key in ("description", "enum") if key in field}
        fields[name] = {"type": "string", **kept, "example": shown}
    return {"type": "object", "properties": fields, "required": schema.get("required", [])}


def _without_references(schema: dict[str, Any]) -> dict[str, Any]:
    """Writes nested models out, since their references would not lead anywhere in the document."""
    definitions = schema.pop("$defs", {})

    def expand(node: Any) -> Any:
        if isinstance(node, list):
            return [expand(each) for each in node]
        if not isinstance(node, dict):
            return node
        node = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        return {key: expand(value) for key, value in node.items()}

    return dict(expand(schema))
