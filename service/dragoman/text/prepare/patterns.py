"""Finds the syntaxes of the table of kinds in running text."""

import re
from collections.abc import Iterator

import regex

from dragoman.common.turns import checkpoint
from dragoman.text.core.marked import Kind, Span
from dragoman.text.core.placeholders import ICU_CHOICE, braces
from dragoman.text.kinds.fragments import BBCODE_WITHOUT_WORDS, TAG_OVER_LINES, TEX_BLOCK
from dragoman.text.kinds.row import Trait
from dragoman.text.kinds.table import SYNTAXES

_KINDS = {row.name: row.treatment for row in SYNTAXES}
_ORDERED, _VERBATIM, _OPEN_ENDED = (
    {row.name for row in SYNTAXES if trait in row.traits}
    for trait in (Trait.ORDERED, Trait.VERBATIM, Trait.OPEN_ENDED)
)
_CODES = _ORDERED | {"code", "tex", "variable", "placeholder"}
# Steps over a run of words at once, which is far quicker than trying each syntax at each letter.
_WORDS = r"\ ?(?:[^\W\d_][^\W\d_A-Z]{0,30}+,?\ (?=[^\W\d_]))++"
_PATTERN = re.compile(
    "|".join([_WORDS, *(f"(?P<{row.name}>{row.look})" for row in SYNTAXES)]), re.VERBOSE
)
# Most sentences hold nothing that any of the above could match, and this is far quicker to run.
_TRIGGER = re.compile(
    r"[`{<\\|•·…☐-☒□○◯\x1b%$\[&:;/@#^~=_+*\d]"
    r"|\.(?:\w| ?\.)|[a-z][A-Z]|\( ?\)|[ (\"']-|-[->]|- -|\w{64}|^[!?]"
)

# Scripts without capitals write their words onto a Latin name: "打开a.txt文件", "user_name을".
# Only a hashtag, a mention, or a part of an address that follows its slash may be in such a script.
_CASELESS_RUN = regex.compile(
    r"""(?P<kept>[\#@]\p{Lo}\w*+
        | (?<=[A-Za-z\d:])(?:[/\\=](?:(?!\p{Hiragana})[\p{Lo}\p{Lm}\p{M}])++)++)
    | \p{Lo}(?:[\p{Lo}\p{Lm}\p{M}]|[=·•](?=\p{Lo}))*+""",
    regex.VERBOSE,
)

# What is one span even if it runs over several lines.
_BLOCK = re.compile(
    rf"""(?<!`)```[^`]++``` | \{{%(?:[^%{{]|%(?!\}})|\{{(?!%))*+%\}} | {TAG_OVER_LINES}
    | {BBCODE_WITHOUT_WORDS} | {TEX_BLOCK} | (?=\{{\{{|{ICU_CHOICE.pattern}){braces(5)}""",
    re.VERBOSE,
)


def find_blocks(text: str) -> list[Span]:
    if not any(start in text for start in ("{", "```", "[/", "$$", "\\[", '="', "='")):
        return []
    return [Span(*block.span(), Kind.HIDDEN) for block in _BLOCK.finditer(text)]


def find_syntaxes(text: str, *, hashtags: bool = True) -> Iterator[Span]:
    if not _TRIGGER.search(text):
        return
    for name, start, end in find_by_name(text):
        if hashtags or name != "hashtag":
            yield Span(start, end, _KINDS[name], ordered=name in _ORDERED)


def find_placeholders(text: str) -> Iterator[str]:
    """Find what a program fills in, such as `%s` and `{name}`."""
    for name, start, end in find_by_name(text) if _TRIGGER.search(text) else ():
        is_escape = text.startswith(("%%", "&"), start)
        if name in ("variable", "positional", "placeholder") and not is_escape:
            yield text[start:end]


def find_codes(text: str) -> Iterator[Span]:
    """Find all that a program reads, but no address or name, which a person may change."""
    for name, start, end in find_by_name(text) if _TRIGGER.search(text) else ():
        if name in _CODES:
            yield Span(start, end, _KINDS[name], ordered=name in _ORDERED)


def find_verbatim(text: str) -> Iterator[tuple[int, int]]:
    """The ranges within which `*`, `_` and brackets are certainly not markup."""
    for name, start, end in find_by_name(text):
        if name in ("url", "citation", "path"):
            yield start, start + len(text[start:end].split("[")[0].rstrip("*_~"))
        elif name in _VERBATIM:
            yield start, end


def find_verbatim_bbcode(text: str) -> Iterator[tuple[int, int]]:
    """The elements, such as `[code]` and `[img]`, that hold no words."""
    for element in re.finditer(BBCODE_WITHOUT_WORDS, text, re.VERBOSE) if "[/" in text else ():
        yield element.span()


def find_by_name(text: str) -> Iterator[tuple[str, int, int]]:
    """Find each syntax, as its row's name, its start and its end."""
    if not text.isascii():
        text = _CASELESS_RUN.sub(lambda run: run["kept"] or " " * len(run[0]), text)
    for match in _PATTERN.finditer(text):
        checkpoint()
        if not match.lastgroup:
            continue
        name, end = match.lastgroup, match.end()
        if name in _OPEN_ENDED:
            end = match.start() + _length_without_punctuation(match[0])
        yield name, match.start(), end


def _length_without_punctuation(address: str) -> int:
    """The length of an address without a final stop or unmatched bracket of its sentence."""
    unmatched = {")": address.count(")") - address.count("(")}
    unmatched["]"] = address.count("]") - address.count("[")
    length = len(address)
    while length > 1:
        last = address[length - 1]
        if unmatched.get(last, 0) > 0:
            unmatched[last] -= 1
        elif last not in ".,;:!?'’":
            break
        length -= 1
    return length
