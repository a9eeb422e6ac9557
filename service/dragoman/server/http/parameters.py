"""Reads a request's parameters as LibreTranslate does: from JSON, or else form and query string."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.types import Message, Scope

from dragoman.common.validation import describe_error
from dragoman.errors import InputError
from dragoman.server.settings import ServerSettings

Body = TypeVar("Body", bound=BaseModel)

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_FIELDS_BESIDE_TEXTS = 64
_LARGE_FORM_BYTES = 16_384  # undoing more percent signs than this would hold up the event loop


def _check_texts(value: object) -> object:
    if not (type(value) is str or (type(value) is list and set(map(type, value)) <= {str})):
        raise ValueError("must be a string or a list of strings")
    return value


# Checked by hand for one clear message, where pydantic would give one for each side of the union.
Texts = Annotated[str | list[str], BeforeValidator(_check_texts)]


class NoParameters(BaseModel):
    """For a route that takes nothing but a key."""


@dataclass(slots=True)
class Parameters:
    values: dict[str, Any]  # in a form, a repeated field is a list
    typed: bool  # JSON has types of its own, whereas a form has only strings

    def parse(self, model: type[Body]) -> Body:
        """Validates the values. Unknown ones are ignored, and null or a blank option is absent."""
        given = self.values
        if not self.typed or None in given.values():
            given = {name: value for name, value in given.items() if value is not None}
        if not self.typed:  # a browser sends a form's unused fields too
            for name, field in model.model_fields.items():
                if given.get(name) == "" and not field.is_required():
                    del given[name]
        try:
            parsed: Body = model.__pydantic_validator__.validate_python(given, strict=self.typed)
        except ValidationError as error:
            raise InputError(describe_error(error)) from None
        return parsed


async def read_parameters(request: Request, settings: ServerSettings) -> Parameters:
    body: bytes = request.scope["body"]
    content_type = request.scope["header_values"].get(b"content-type", b"")
    media_type = content_type.partition(b";")[0].strip().lower()
    # `curl -d '{...}'` labels JSON as a form, and no form starts with a brace.
    if body and (media_type.endswith(b"json") or body.startswith(b"{")):
        return Parameters(_read_json(body), typed=True)
    max_fields = settings.max_items + _FIELDS_BESIDE_TEXTS
    if media_type == b"multipart/form-data":
        form = await _read_multipart(request.scope, max_fields, settings.max_body_bytes)
    elif len(body) > _LARGE_FORM_BYTES:
        form = await run_in_threadpool(_read_urlencoded, body, max_fields)
    else:
        form = _read_urlencoded(body, max_fields)
    return Parameters(read_query(request, max_fields) | form, typed=False)


def read_query(request: Request, max_fields: int = _FIELDS_BESIDE_TEXTS) -> dict[str, Any]:
    return _read_urlencoded(request.scope["query_string"], max_fields)


def _read_json(body: bytes) -> dict[str, Any]:
    try:
        values = from_json(body, cache_strings="keys")
    except ValueError:
        values = _read_unusual_json(body)
    if not isinstance(values, dict):
        raise InputError("the body must be a JSON object")
    return values


def _read_unusual_json(body: bytes) -> object:
    """Read JSON with a byte-order mark or in UTF-16, or say what is wrong with it."""
    try:
        text = body.decode(json.detect_encoding(body))
        values = json.loads(text)
        if _SURROGATE_ESCAPE.search(text):
            json.dumps(values, ensure_ascii=False).encode()  # fails unless they all came in pairs
    except UnicodeDecodeError as error:
        raise InputError(f"the body is not valid UTF-8 at byte {error.start}") from None
    except UnicodeEncodeError:
        raise InputError("the body holds a lone surrogate; send whole characters") from None
    except json.JSONDecodeError as error:
        raise InputError(f"the body is not valid JSON: {error}") from None
    except RecursionError:
        raise InputError("the body's JSON is nested too deeply") from None
    except ValueError:
        raise InputError("the body's JSON holds a number with too many digits") from None
    return values


def _read_urlencoded(data: bytes, max_fields: int) -> dict[str, Any]:
    if data.count(b"&") >= max_fields:
        items = max_fields - _FIELDS_BESIDE_TEXTS
        raise InputError(f"the form has too many fields; the limit is {items:,} texts")
    try:
        return group_fields(parse_qsl(data.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        raise InputError("the parameters are not valid UTF-8") from None


async def _read_multipart(scope: Scope, max_fields: int, max_bytes: int) -> dict[str, Any]:
    async def replay() -> Message:
        return {"type": "http.request", "body": scope["body"]}

    limits = {"max_files": max_fields, "max_fields": max_fields, "max_part_size": max_bytes}
    try:
        async with Request(scope, replay).form(**limits) as form:
            fields = [
                (name, part if isinstance(part, str) else (await part.read()).decode("utf-8-sig"))
                for name, part in form.multi_items()
            ]
        for _, value in fields:
            value.encode()  # a declared charset such as UTF-7 can spell a lone surrogate
    except MultiPartException as error:
        raise InputError(error.message) from None
    except UnicodeError:
        raise InputError("a part of the form is not valid UTF-8") from None
    except ValueError:
        raise InputError("the body is not a valid multipart form") from None
    return group_fields(fields)


def group_fields(fields: Iterable[tuple[str, str]]) -> dict[str, Any]:
    groups: dict[str, list[str]] = {}
    for name, value in fields:
        groups.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in groups.items()}
