"""Java's `MessageFormat`, in which an apostrophe quotes, and `choice` picks a text by a number."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dragoman.formats.reading_budget import spend
from dragoman.formats.splicing import spell
from dragoman.text.core.content import Content, Mark, Markup, Role, merged
from dragoman.text.core.placeholders import braces

_ARGUMENT = re.compile(r"\{\s*+(?:\d++\s*+[,}]|\w++\s*+,\s*+(?:plural|select)\b)")
_QUOTING = re.compile(r"''|('[{}][^']*+(?:''[^']*+)*+')")
_CHOICE = re.compile(
    rf"\{{\s*+(?P<argument>\d++)\s*+,\s*+choice\s*+,(?P<branches>(?:[^{{}}]++|{braces(2)})*+)\}}"
)
_BRANCH = re.compile(r"\s*+(-?(?:[\d.]++|∞)\s*+[#<≤])(.*)", re.DOTALL)
_ELISION = re.compile(r"(?<=\w)'(?=[\w{])")
_OPENING_QUOTE = re.compile(r"(?<![^\s(])'")
_OUTSIDE_ARGUMENTS = re.compile(rf"{braces(2)}|([|#<≤])")
_USUAL_COUNT = 27


def is_pattern(text: str) -> bool:
    return bool(_ARGUMENT.search(text))


def has_lone_apostrophe(text: str) -> bool:
    """A pattern with one is broken, unless the program fills in its arguments by other means."""
    return "'" in _QUOTING.sub("", text)


def read_pattern(text: str) -> Content:
    """`''` is an apostrophe, and `'{'` a brace that is kept as it is."""
    nodes: list[str | Mark] = []
    for index, piece in enumerate(_QUOTING.split(text)):
        is_quoted = index % 2 and piece
        nodes.append(
            Mark(Role.OBJECT, (Markup(piece),), label=piece)
            if is_quoted
            else piece or "'" * (index % 2)
        )
    return merged(nodes)


def write_pattern(content: Content) -> str:
    return spell(content, lambda text: text.replace("'", "''"))


def write_safely(content: Content) -> str:
    """With typographic apostrophes, which read the same whether the text is a pattern or not."""
    return _ELISION.sub("’", spell(content))


def has_choice(text: str) -> bool:
    return bool(_CHOICE.search(text))


@dataclass(frozen=True)
class Choice:
    """A message with one choice, as a whole sentence for each branch.

    `file{0,choice,1#|1<s} lost` becomes `{0,choice,1#file lost|1<files lost}`, since no other
    language builds its sentences from the same pieces.
    """

    argument: str
    branches: Mapping[str, Content]  # by their limits, such as "1#" and "1<"

    @classmethod
    def read(cls, text: str) -> "Choice | None":
        found = _CHOICE.search(text)
        if not found or _CHOICE.search(text, found.end()):
            return None
        if has_lone_apostrophe(text) or "'{" in text.replace("''", ""):
            return None
        before, after = text[: found.start()], text[found.end() :]
        branches = [_BRANCH.fullmatch(each) for each in found["branches"].split("|")]
        if not all(branches) or any(e[1] for e in _OUTSIDE_ARGUMENTS.finditer(before + after)):
            return None
        spend(size=len(branches) * len(before + after))
        texts = {each[1]: re.sub("'+", "'", before + each[2] + after) for each in branches if each}
        argument = found["argument"]
        return cls(argument, {k: merged(_showing(t, argument, k)) for k, t in texts.items()})

    def write(self, translations: Mapping[str, Content]) -> str:
        """A branch with an argument is parsed twice, so it is best to need no quoting at all."""
        branches = (limit + _write_branch(translations[limit]) for limit in self.branches)
        return f"{{{self.argument},choice,{'|'.join(branches)}}}"


def _showing(text: str, argument: str, limit: str) -> Iterator[str | Mark]:
    """Show the model a number that the branch is for, in place of the count."""
    least = limit[:-1].strip()
    is_single = limit[-1] != "<" and least in ("0", "1")
    number = "1" if limit == "0<" else least if is_single else str(_USUAL_COUNT)
    for index, piece in enumerate(re.split(rf"(\{{{argument}(?:,[^{{}}]*+)?\}})", text)):
        yield (
            Mark(Role.OBJECT, (Markup(piece),), label=piece, sample=number) if index % 2 else piece
        )


def _write_branch(content: Content) -> str:
    text = _OPENING_QUOTE.sub("‘", spell(content)).replace("'", "’")
    return _OUTSIDE_ARGUMENTS.sub(lambda found: f"'{found[1]}'" if found[1] else found[0], text)
