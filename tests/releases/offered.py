"""Lists what the installed Dragoman offers to programs, one fact a line.

`record.py` runs this on a release, and the tests run it on today's code. So it may import only
what every release has.
"""

import dataclasses
import inspect
import typing
from collections.abc import Iterator

import httpx
import typer
from prometheus_client.parser import text_string_to_metric_families

import dragoman
from dragoman.cli.main import app
from dragoman.server.settings import ServerSettings

_ASKED = {"q": "one two", "source": "en", "target": "de"}
_EVERYTHING = {"source": "auto", "alternatives": 2, "details": True}
_ENGLISH = "One and two are the numbers that we would like to have."

# Between them, these draw every optional field that one model can give, and both kinds of error.
_REQUESTS = (
    ("POST", "/translate", _ASKED),
    ("POST", "/translate", {"text": "one two", "source": "en", "target": "de"}),
    ("POST", "/translate", _ASKED | _EVERYTHING | {"q": _ENGLISH}),
    ("POST", "/translate", _ASKED | _EVERYTHING | {"q": [_ENGLISH]}),
    ("POST", "/translate", {}),
    ("POST", "/detect", {"q": _ENGLISH}),
    ("POST", "/v2/translate", {"text": ["one two"], "source_lang": "EN", "target_lang": "DE"}),
    ("POST", "/v2/translate", {}),
    ("GET", "/v2/languages?type=target", None),
    *(("GET", path, None) for path in ("/info", "/frontend/settings")),
    *((method, path, None) for method in ("GET", "HEAD") for path in ("/health", "/ready")),
    *(
        (method, path, None)
        for method in ("GET", "POST")
        for path in ("/languages", "/v2/languages", "/v2/usage")
    ),
)
_PAGES = ("/", "/docs", "/openapi.json", "/metrics")
# A text may get a warning in one release and none in the next. OpenAPI gives these fields.
_DEPENDS_ON_THE_MODEL = "warnings[]"


def commands() -> Iterator[str]:
    yield from _command("dragoman", typer.main.get_command(app))


def _command(name, command) -> Iterator[str]:
    yield f"command {name}"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"command {name} argument {number}" for number in range(1, len(arguments) + 1))
    for option in (each for each in command.params if each.param_type_name == "option"):
        for flag in (*option.opts, *option.secondary_opts):
            yield f"command {name} {flag} takes {0 if option.is_flag else option.nargs}"
            if option.multiple:
                yield f"command {name} {flag} repeats"
                parsed = command.make_context(name, [flag, "a", "b"], resilient_parsing=True)
                if len(parsed.params[option.name] or ()) == 2:
                    yield f"command {name} {flag} takes 2"
            if typing.get_origin(kind := option.type_descriptor.annotation) is typing.Literal:
                yield from (f"command {name} {flag} may be {v}" for v in typing.get_args(kind))
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", subcommand)


def variables() -> Iterator[str]:
    prefix = ServerSettings.model_config["env_prefix"]
    yield from (f"variable {prefix}{name.upper()}" for name in ServerSettings.model_fields)


def python_names() -> Iterator[str]:
    # A translation holds segments and warnings, whether or not their classes are exported.
    held = typing.get_type_hints(dragoman.Translation)
    for name in ("segments", "warnings"):
        fields = dataclasses.fields(typing.get_args(held[name])[0])
        yield from (f"python Translation.{name}[].{field.name}" for field in fields)
    for name in dragoman.__all__:
        value = getattr(dragoman, name)
        yield f"python {name}"
        if dataclasses.is_dataclass(value):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(value))
        elif inspect.isclass(value) and not issubclass(value, Exception):
            for method, function in inspect.getmembers(value, inspect.isfunction):
                if method.startswith("__") or not method.startswith("_"):
                    yield from _arguments(f"python {name}.{method}", function)


def _arguments(name, function) -> Iterator[str]:
    yield f"{name} is {'async' if inspect.iscoroutinefunction(function) else 'plain'}"
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = typing.get_args(parameter.annotation)  # Unpack[a TypedDict]
            for option in options.__annotations__:
                yield from (f"{name} {option} by name", f"{name} {option} is optional")
        elif place and parameter.kind is not parameter.VAR_POSITIONAL:
            yield f"{name} {parameter.name} by name"
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{name} {parameter.name} in place {place}"
            if parameter.default is not parameter.empty:
                yield f"{name} {parameter.name} is optional"


def routes(client: httpx.Client) -> Iterator[str]:
    """What a server of an English-German model describes in OpenAPI, and what it answers."""
    description = client.get("/openapi.json").json()
    schemas = description["components"]["schemas"]
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            yield route
            for media, body in operation.get("requestBody", {}).get("content", {}).items():
                yield f"{route} takes {media}"
                if media == "application/json":
                    yield from _described(f"{route} takes ", body["schema"], schemas, asked=True)
            reply = operation["responses"].get("200", {}).get("content", {})
            if "application/json" in reply:
                yield from _described(
                    f"{route} gives ", reply["application/json"]["schema"], schemas
                )
    for method, path, body in _REQUESTS:
        reply = client.request(method, path, json=body)
        answered = f"route {method} {path} answers {reply.status_code}"
        yield answered
        if reply.content:
            facts = _answered(f"{answered} ", reply.json())
            yield from (fact for fact in facts if _DEPENDS_ON_THE_MODEL not in fact)
        if "x-request-id" in reply.headers:
            yield f"{answered} with X-Request-ID"
    yield from (f"route GET {path} answers {client.get(path).status_code}" for path in _PAGES)


def _described(name, schema, schemas, asked=False) -> Iterator[str]:
    """The fields of a JSON schema; in a request, also the values that each may have."""
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    for choice in schema.get("anyOf", ()):
        yield from _described(name, choice, schemas, asked)
    if "items" in schema:
        yield from _described(f"{name}[]", schema["items"], schemas, asked)
    for field, inner in schema.get("properties", {}).items():
        yield f"{name}.{field}"
        if asked and field not in schema.get("required", ()):
            yield f"{name}.{field} is optional"
        yield from _described(f"{name}.{field}", inner, schemas, asked)
    if asked:
        yield from (f"{name} may be {value!r}" for value in schema.get("enum", ()))


def _answered(name, value) -> Iterator[str]:
    """The fields of a reply, each with its JSON type."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _answered(f"{name}.{field}", inner)
    elif isinstance(value, list):
        yield f"{name} is a list"
        for inner in value:
            yield from _answered(f"{name}[]", inner)
    elif value is not None:
        kind = {str: "string", bool: "boolean"}.get(type(value), "number")
        yield f"{name} is a {kind}"


def metrics(client: httpx.Client) -> Iterator[str]:
    client.post("/translate", json=_ASKED).raise_for_status()
    for family in text_string_to_metric_families(client.get("/metrics").text):
        for sample in family.samples:
            if not sample.name.endswith("_created"):  # the client library's, and optional there
                yield f"metric {sample.name} is a {family.type}"
                yield from (f"metric {sample.name} has label {label}" for label in sample.labels)
