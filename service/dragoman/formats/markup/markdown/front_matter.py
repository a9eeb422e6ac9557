"""Finds a page's front matter, in YAML or TOML, and the values in it that people read."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from dragoman.common.turns import checkpoint
from dragoman.formats.reading_budget import spend
from dragoman.formats.text_document import TextUnit, write_plainly
from dragoman.text.core.content import Break, Markup, Raw
from dragoman.text.results import TextWarning

_READ_KEYS = ("title", "subtitle", "description", "summary", "sidebar_label")
# Text that merely lies between two rules does not begin with a key.
_YAML = re.compile(
    r"""---[ \t]*+\r?\n(?=(?:[ \t]*+(?:\#.*+|\r)?\n)*+(?:[\w"'$@][^:\n]*+:(?:\s|\Z)|---))
    (?P<body>(?:.*+\n)*?)(?:---|\.\.\.)[ \t]*+(?=\r?\n|\Z)""",
    re.VERBOSE,
)
_TOML = re.compile(r"\+\+\+[ \t]*+\r?\n(?P<body>(?:.*+\n)*?)\+\+\+[ \t]*+(?=\r?\n|\Z)")
_TOML_ENTRY = re.compile(
    rf"""(?m)^\[|^(?:{"|".join(_READ_KEYS)})[ \t]*+=[ \t]*+"""
    r"""(?P<value>"(?!"")(?:[^"\\\n]|\\.)*+"|'(?!'')[^'\n]*+')"""
)


class Value(NamedTuple):
    start: int
    end: int
    unit: TextUnit


def read_front_matter(text: str, warnings: list[TextWarning]) -> tuple[int, list[Value]]:
    """Where the front matter ends, and its values. Only a block at the very start counts."""
    lines = re.sub(r"\r(?!\n)", "\n", text) if text.startswith(("---", "+++")) else ""
    if found := _YAML.match(lines):
        return found.end(), [*_yaml_values(text, found, warnings)]
    if found := _TOML.match(lines):
        return found.end(), [*_toml_values(found)]
    return 0, []


def _yaml_values(text: str, block: re.Match[str], warnings: list[TextWarning]) -> list[Value]:
    import yaml

    offset, values = block.start("body"), []
    depth = nodes = 0  # `nodes` counts the keys and values of the top mapping
    key = None
    try:
        for event in yaml.parse(block["body"], yaml.SafeLoader):
            checkpoint()
            spend(5)
            if depth == 1 and isinstance(event, yaml.NodeEvent):
                nodes += 1
                if nodes % 2:
                    key = getattr(event, "value", None)
                elif key in _READ_KEYS and isinstance(event, yaml.ScalarEvent):
                    assert event.start_mark and event.end_mark
                    start, end = offset + event.start_mark.index, offset + event.end_mark.index
                    if not event.anchor and not event.tag:
                        values.append(_yaml_value(text, start, end, event.value, event.style))
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
    except yaml.YAMLError:
        message = "the front matter is not valid YAML, and was kept as it is"
        warnings.append(TextWarning("not_translated", message))
        return []
    return values


def _yaml_value(text: str, start: int, end: int, value: str, style: str | None) -> Value:
    raw = text[start:end]
    if style in ("|", ">"):  # nothing in the lines of a block needs escaping
        lines = raw[len(raw.splitlines()[0]) :]
        line_end = Break.LINE if style == "|" else Break.WRAP
        return Value(
            end - len(lines), end, TextUnit([lines], original=[Markup(lines)], line_end=line_end)
        )
    return Value(
        start,
        end,
        TextUnit([value], original=[Markup(raw)], writer=partial(_write_yaml, style=style)),
    )


def _write_yaml(pieces: Sequence[str | Raw], warnings: list[TextWarning], style: str | None) -> str:
    """Keeps the source's kind of quotes where it can. A bare value may need some now: `a: b`."""
    import yaml

    text = write_plainly(pieces, warnings)
    if style != '"' and text.isprintable():
        if style == "'":
            return "'" + text.replace("'", "''") + "'"
        if yaml.safe_dump([text], allow_unicode=True, width=2 * len(text) + 80) == f"- {text}\n":
            return text
    return _write_quoted(pieces, warnings)


def _toml_values(block: re.Match[str]) -> Iterator[Value]:
    for entry in _TOML_ENTRY.finditer(block.string, *block.span("body")):
        if not entry["value"]:  # a table begins, whose keys are not the page's
            return
        try:
            value = tomllib.loads(f"value = {entry['value']}")["value"]
        except tomllib.TOMLDecodeError:
            continue
        yield Value(
            *entry.span("value"),
            TextUnit([value], original=[Markup(entry["value"])], writer=_write_quoted),
        )


def _write_quoted(pieces: Sequence[str | Raw], warnings: list[TextWarning]) -> str:
    """A JSON string is a valid string of YAML and of TOML."""
    return json.dumps(write_plainly(pieces, warnings), ensure_ascii=False)
