"""Reads a request's parameters as LibreTranslate does: from JSON, or else form and query string."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, BeforeValidator, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from dragoman.common.validation import describe_error
from dragoman.errors import InputError
from dragoman.server.settings import ServerSettings

Body = TypeVar("Body", bound=BaseModel)

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_FIELDS_BESIDE_TEXTS = 64
_LARGE_FORM_BYTES = 16_384  # undoing more percent signs than this would hold up the event loop


def _check_texts(value: object) -> object:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError("must be a string or a list of strings")
    return value


# Checked by hand for one clear message, where pydantic would give one for each side of the union.
Texts = Annotated[str | list[str], BeforeValidator(_check_texts)]


class NoParameters(BaseModel):
    """For a route that takes nothing but a key."""


@dataclass(frozen=True)
class Parameters:
    values: dict[str, Any]  # in a form, a repeated field is a list
    typed: bool  # JSON has types of its own, whereas a form has only strings

    def parse(self, model: type[Body]) -> Body:
        """Validates the values. Unknown ones are ignored, and null or a blank option is absent."""
        given = {name: value for name, value in self.values.items() if value is not None}
        if not self.typed:  # a browser sends a form's unused fields too
            for name, field in model.model_fields.items():
                if given.get(name) == "" and not field.is_required():
                    del given[name]
        try:
            return model.model_validate(given, strict=self.typed)
        except ValidationError as error:
            raise InputError(describe_error(error)) from None


async def read_parameters(request: Request, settings: ServerSettings) -> Parameters:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    body = await request.body()
    # `curl -d '{...}'` labels JSON as a form, and no form starts with a brace.
    if body and (media_type.endswith("json") or body.startswith(b"{")):
        return Parameters(_read_json(body), typed=True)
    max_fields = settings.max_items + _FIELDS_BESIDE_TEXTS
    if media_type == "multipart/form-data":
        form = await _read_multipart(request, max_fields, settings.max_body_bytes)
    elif len(body) > _LARGE_FORM_BYTES:
        form = await run_in_threadpool(_read_urlencoded, body, max_fields)
    else:
        form = _read_urlencoded(body, max_fields)
    return Parameters(read_query(request, max_fields) | form, typed=False)


def read_query(request: Request, max_fields: int = _FIELDS_BESIDE_TEXTS) -> dict[str, Any]:
    return _read_urlencoded(request.scope["query_string"], max_fields)


def _read_json(body: bytes) -> dict[str, Any]:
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
    if not isinstance(values, dict):
        raise InputError("the body must be a JSON object")
    return values


def _read_urlencoded(data: bytes, max_fields: int) -> dict[str, Any]:
    if data.count(b"&") >= max_fields:
        items = max_fields - _FIELDS_BESIDE_TEXTS
        raise InputError(f"the form has too many fields; the limit is {items:,} texts")
    try:
        return group_fields(parse_qsl(data.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        raise InputError("the parameters are not valid UTF-8") from None


async def _read_multipart(request: Request, max_fields: int, max_bytes: int) -> dict[str, Any]:
    limits = {"max_files": max_fields, "max_fields": max_fields, "max_part_size": max_bytes}
    try:
        async with request.form(**limits) as form:
            fields = [
                (name, part if isinstance(part, str) else (await part.read()).decode("utf-8-sig"))
                for name, part in form.multi_items()
            ]
        for _, value in fields:
            value.encode()  # a declared charset such as UTF-7 can spell a lone surrogate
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
