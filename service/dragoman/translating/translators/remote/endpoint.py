"""Reads a REF of the form `openai:http://host:port/v1?option=value#NAME`."""

import os
from typing import Annotated
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dragoman.common.validation import describe_faults
from dragoman.errors import InputError

PREFIX = "openai:"
_EXAMPLE = f"{PREFIX}http://host:port/v1#NAME"
# Not OpenAI's own variable, whose key would be sent to whatever host is named.
_KEY_VARIABLE = "DRAGOMAN_OPENAI_API_KEY"


class EndpointOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    prompt: str = "general"  # a preset, or a file
    languages: str = ""  # instead of the prompt's, joined by "+"
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 4  # calls in flight
    timeout: Annotated[float, Field(gt=0)] = 60  # seconds for one call
    max_tokens: Annotated[int, Field(ge=1)] | None = None  # by default, from the sentence's length
    key_variable: str = _KEY_VARIABLE


class Endpoint(BaseModel):
    model_config = ConfigDict(frozen=True)

    url: str  # up to and including /v1
    name: str
    options: EndpointOptions
    key: str = Field(repr=False)


def is_remote(ref: str) -> bool:
    return ref.startswith(PREFIX)


def parse_endpoint(ref: str) -> Endpoint:
    """Parse a remote model's REF. Errors never quote it, in case it holds a key."""
    try:
        parts = urlsplit(ref.removeprefix(PREFIX))
        has_host = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        has_host = False
    if not has_host:
        raise InputError(f"a remote model needs an http or https URL, as in {_EXAMPLE}")
    if not parts.fragment:
        raise InputError(f"a remote model needs its name at that server, as in {_EXAMPLE}")
    if "@" in parts.netloc:
        raise InputError(f"a remote model's URL cannot hold a password; set {_KEY_VARIABLE}")
    try:
        options = EndpointOptions.model_validate(dict(parse_qsl(parts.query, True)))
    except ValidationError as error:
        known = ", ".join(EndpointOptions.model_fields)
        faults = describe_faults(error)
        raise InputError(f"the options of {parts.fragment} are {known}; {faults}") from None
    key = os.environ.get(options.key_variable, "").strip()
    if not key and options.key_variable != _KEY_VARIABLE:
        raise InputError(f"the variable that key_variable names for {parts.fragment} is not set")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{options.key_variable} holds characters that a key cannot have")
    url = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    return Endpoint(url=url, name=parts.fragment, options=options, key=key)
