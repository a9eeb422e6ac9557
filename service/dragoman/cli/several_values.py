"""Options that take several values after one flag, as a shell's `*.po` gives them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from typer.core import TyperCommand

# Given an option's values so far, whether the next argument is one more.
Continues = Callable[[Sequence[str], str], bool]


def taking_several(options: Mapping[str, Continues]) -> type[TyperCommand]:
    """A kind of command that reads `--flag a b` as `--flag a --flag b`."""

    class Command(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            return super().parse_args(ctx, _repeat_flags(args, options))

    return Command


def _repeat_flags(arguments: Sequence[str], options: Mapping[str, Continues]) -> list[str]:
    result: list[str] = []
    flag, values = "", list[str]()
    for argument in arguments:
        if argument.startswith("-"):
            flag, equals, value = argument.partition("=")
            values = [value] if equals else []
        elif flag in options and (not values or options[flag](values, argument)):
            result += [flag] * bool(values)
            values.append(argument)
        else:
            flag = ""
        result.append(argument)
    return result
