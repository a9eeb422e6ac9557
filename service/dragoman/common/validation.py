"""Checks values against their type annotations, so that each bound is written once."""

import re
from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model

from dragoman.errors import InputError

_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True, protected_namespaces=())


def check_fields(instance: object) -> None:
    """Raises `InputError` unless each field of a dataclass fits its annotation."""
    kind: type = type(instance)
    try:
        _model_of(kind).model_validate(vars(instance))
    except ValidationError as error:
        raise InputError(describe_error(error)) from None


def check_value(name: str, value: object, annotation: Any) -> None:
    """Raises `InputError` unless the argument called `name` fits the annotation."""
    try:
        TypeAdapter(annotation).validate_python(value, strict=True)
    except ValidationError as error:
        raise InputError(describe_error(error, name)) from None


def describe_error(error: ValidationError, name: str | None = None) -> str:
    """One line on the first fault, which names the field and never quotes its value."""
    first = error.errors(include_url=False, include_input=False)[0]
    name = name or (str(first["loc"][0]) if first["loc"] else "")
    if first["type"] == "missing":
        return f"{name} is required"
    reason = first["msg"].removeprefix("Value error, ")
    reason = re.sub(r"^(Input|String|List) should", "must", reason)
    return f"{name} {reason}".strip()


def describe_faults(error: ValidationError) -> str:
    """One line on all the faults, each with its path: for a file that an operator wrote."""
    faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()]
    return "; ".join(f"{place}: {message}" if place else message for place, message in faults)


@cache
def _model_of(kind: type) -> type[BaseModel]:
    fields: dict[str, Any] = get_type_hints(kind, include_extras=True)
    required = {name: (annotation, ...) for name, annotation in fields.items()}
    return create_model(kind.__name__, __config__=_STRICT, **required)  # type: ignore[call-overload,no-any-return]
