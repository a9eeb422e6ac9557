"""`dragoman serve`. Its options are made from `ServerSettings`, so the two cannot drift apart."""

from inspect import Parameter, Signature
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from dragoman.server.settings import ServerSettings, read_settings


def serve(**options: Any) -> None:
    """Serve translations over HTTP.

    Each option is also an environment variable: --max-items is DRAGOMAN_MAX_ITEMS, and so on.
    An option that takes a list can be repeated, or given with commas between its values.
    """
    settings = read_settings(**{name: each for name, each in options.items() if each is not None})

    from dragoman.server import starting  # the other commands need not load it

    starting.serve(settings)


def _option(name: str, field: FieldInfo) -> Parameter:
    """Makes a setting's option. Its default is None, which leaves the choice to the variable."""
    default = ",".join(field.default) if isinstance(field.default, list) else field.default
    option = typer.Option(
        help=field.description,
        show_default=False if default in (None, "") else str(default).lower(),
    )
    kind: Any = field.annotation
    annotation = Annotated[kind | None, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


_OPTIONS = [_option(name, field) for name, field in ServerSettings.model_fields.items()]
serve.__signature__ = Signature(_OPTIONS)  # type: ignore[attr-defined]
serve.__annotations__ = {option.name: option.annotation for option in _OPTIONS}
