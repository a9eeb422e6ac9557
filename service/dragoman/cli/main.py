"""The `dragoman` command: its subcommands, and the one place where errors become exit codes."""

import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from dragoman.cli import distil, keys, parse, training, translate
from dragoman.cli.console import show_logs
from dragoman.cli.doctor import doctor
from dragoman.cli.estimate import estimate
from dragoman.cli.evaluate import evaluate
from dragoman.cli.list_languages import languages
from dragoman.cli.models import models
from dragoman.cli.pull import pull
from dragoman.cli.review import review
from dragoman.cli.serve import serve
from dragoman.errors import DragomanError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(serve)
translate.register(app)
for command in (review, pull, models, languages, evaluate, estimate, doctor):
    app.command()(command)
app.add_typer(keys.app, name="keys")
training.register(app)
distil.register(app)
parse.register(app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"dragoman {version('dragoman')}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    _version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Dragoman, a self-hosted machine-translation service."""
    if context.invoked_subcommand != "serve":  # the server has a log format of its own
        context.with_resource(show_logs())


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit code. Only a bug ends in a traceback."""
    try:
        code = app(list(arguments) or ["--help"], prog_name="dragoman", standalone_mode=False)
    except typer.TyperException as error:
        return _fail(error.format_message(), error.exit_code)
    except DragomanError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return code if isinstance(code, int) else 0


def main() -> NoReturn:
    sys.exit(run(sys.argv[1:]))


def _fail(message: str, code: int = 1) -> int:
    print("error:", *message.split(), file=sys.stderr)
    return code
