"""Notices a field that was probably meant as one of a route's, and has been ignored."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from functools import cache, lru_cache

from pydantic import BaseModel
from starlette.requests import Request

from dragoman.server.http.parameters import Body, Parameters
from dragoman.text.results import TextWarning

# What one wrong letter leaves of `model`, the shortest optional field that is documented.
_LIKENESS = 0.8
_LONGEST_NAME = 64
_MOST_NAMES = 16
# Other services' fields that resemble ours, and that their clients send on purpose.
_FOREIGN = {"apiKey", "tag_handling_version", "translation_memory_threshold"}


def parse_noting_names(request: Request, parameters: Parameters, model: type[Body]) -> Body:
    """Parses the parameters, and keeps their names for `field_warnings_of`."""
    request.scope["fields"] = parameters.values, model
    return parameters.parse(model)


def field_warnings_of(request: Request) -> list[TextWarning]:
    return misspelt_fields(*request.scope["fields"])


def misspelt_fields(given: Collection[str], model: type[BaseModel]) -> list[TextWarning]:
    """Warns of each unknown name that is close to a field which the request lacks."""
    if (known := _known_names(model)).issuperset(given):
        return []
    unknown = [name for name in given if name not in known and len(name) <= _LONGEST_NAME]
    return [
        TextWarning("unknown_field", f"the field {name!r} was ignored; did you mean {meant!r}?")
        for name in unknown[:_MOST_NAMES]
        if (meant := _closest_field(name, model)) and meant not in given
    ]


@cache
def _known_names(model: type[BaseModel]) -> set[str]:
    return {*model.model_fields, *_FOREIGN}


@lru_cache(maxsize=256)
def _closest_field(name: str, model: type[BaseModel]) -> str | None:
    optional = (each for each, field in model.model_fields.items() if not field.is_required())
    fields = {_letters(each): each for each in optional}
    letters = _letters(name)
    swapped = [each for each in fields if sorted(each) == sorted(letters)]
    matches = swapped or get_close_matches(letters, fields, n=1, cutoff=_LIKENESS)
    return fields[matches[0]] if matches else None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
