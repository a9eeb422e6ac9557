"""Checks the options of commands that a test cannot run, each with the program's own parser."""

import argparse
import os
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from unittest.mock import patch

import pytest
import typer.main
import yaml

from dragoman.cli.main import app, run
from tests.manual.pages import ROOT


def check_dragoman(arguments):
    command, rest = typer.main.get_command(app), list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[rest.pop(0)]
    command.make_context(command.name, rest)
    if arguments[0] in ("train", "table3") and "--init" not in arguments:  # that would be pulled
        assert run([*arguments, "--dry-run"]) == 0, "the recipe or a setting is wrong"


def check_python(arguments):
    """Start a module or a script of this project, and stop it once it has parsed its options."""

    class ParsedError(Exception):
        pass

    def parse_and_stop(parser):
        _, unknown = parser.parse_known_args()
        assert not unknown, f"unknown arguments: {unknown}"
        raise ParsedError

    if arguments[0] != "-m":
        assert arguments[0] == "-c" or (ROOT / arguments[0]).is_file()
        return
    _, module, *rest = arguments
    path = ROOT / module.replace(".", "/")
    source = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
    assert "parse_args()" in source.read_text(), f"{module} would run in full"
    with (
        patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop),
        patch.object(sys, "argv", [module, *rest]),
        pytest.raises(ParsedError),
    ):
        runpy.run_path(str(source), run_name="__main__")


def check_make(arguments):
    """Check that the target exists, and then the command that it would end with."""
    dry_run = ["make", "--dry-run", "--no-print-directory", "-C", ROOT, *arguments]
    own = os.environ | {"MAKEFLAGS": "", "ARGS": ""}  # not those of `make test`
    last = subprocess.check_output(dry_run, text=True, env=own).splitlines()[-1]
    program, *rest = (word for word in shlex.split(last) if not word.startswith("DRAGOMAN_"))
    if check := CHECKS.get(Path(program).name.rstrip("3")):
        check(rest)


def check_docker(arguments):
    """Check that Compose's files and profiles exist."""
    services = {}
    for file in _values("-f", arguments) or ["docker-compose.yml"]:
        services |= yaml.load((ROOT / file).read_text(), yaml.BaseLoader)["services"]
    profiles = {name for service in services.values() for name in service.get("profiles", [])}
    assert set(_values("--profile", arguments)) <= profiles


def check_pip(arguments):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for argument in arguments:
        if argument.startswith(".["):
            assert set(argument[2:-1].split(",")) <= set(extras["optional-dependencies"])


def check_locust(arguments):
    listing = [sys.executable, "-m", "locust", *arguments, "--list"]
    subprocess.run(listing, cwd=ROOT, check=True)


def check_torchrun(arguments):
    check_dragoman(arguments[arguments.index("dragoman") + 1 :])


def _values(option, arguments):
    return [arguments[index + 1] for index, word in enumerate(arguments) if word == option]


CHECKS = {
    "dragoman": check_dragoman,
    "python": check_python,
    "make": check_make,
    "docker": check_docker,
    "pip": check_pip,
    "locust": check_locust,
    "torchrun": check_torchrun,
}
