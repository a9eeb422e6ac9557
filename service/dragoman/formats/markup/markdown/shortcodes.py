"""The shortcodes of Hugo, Jekyll and their like: which enclose code, and which have a caption."""

import re
from collections.abc import Iterator

from dragoman.text.kinds.named import kind_named
from dragoman.text.kinds.row import Label

# `{{< figure … >}}` or `{% include figure … %}`, perhaps over several lines.
SHORTCODE = re.compile(
    r"""\{(?P<style>\{[<%]|%)-?\s*+(?P<name>[\w.-]++)
    (?:"[^"\r\n]{0,2000}+"|[^"{}]){0,2000}?[>%]\}\}?(?=[ \t]*+(?:[\r\n]|\Z))""",
    re.VERBOSE,
)
_CAPTION = re.compile(r'\s(?:alt|caption|title|summary|description)="(?P<text>[^"\\\r\n]++)"')
_LONGEST_BODY = 20_000  # characters


def end_of_code(shortcode: re.Match[str]) -> int | None:
    """Where the closing shortcode ends, if this one opens a block of code."""
    name, start = re.escape(shortcode["name"]), shortcode.end()
    if not kind_named(Label.SHORTCODE, shortcode["name"]):
        return None
    closing = re.compile(rf"\{{\{{[<%]\s*/\s*{name}\s*[>%]\}}\}}|\{{%-?\s*end{name}\s*-?%\}}")
    found = closing.search(shortcode.string, start, start + _LONGEST_BODY)
    return found.end() if found else None


def captions(shortcode: re.Match[str]) -> Iterator[tuple[int, int]]:
    """Where its arguments that people read lie, within their quotes."""
    for argument in _CAPTION.finditer(shortcode.string, *shortcode.span()):
        yield argument.span("text")
