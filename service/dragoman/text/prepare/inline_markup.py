"""Finds markup that people write inside plain text, so that it can follow its words too.

That is `<b>..</b>` and `<0>..</0>` in interface strings, `**..**` and `[..](url)` in chat,
brackets that the vocabulary lacks, and signs that cling to a word, visibly (®) or not.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from dragoman.text.core.marked import overwrite
from dragoman.text.core.passages import Mark, Role
from dragoman.text.core.requests import Lexicon
from dragoman.text.prepare.patterns import find_verbatim

_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
_CLINGING = "®™℠†‡⁰¹²³⁴-⁹"
_BRACKETS = dict(zip("{【「『《〈〔〖⟨⟦‹«", "}】」』》〉〕〗⟩⟧›»", strict=True))
_BRACKET_CHARACTERS = "".join([*_BRACKETS, *_BRACKETS.values()])

_TRIGGER = re.compile(rf"[<\[*~_{_BRACKET_CHARACTERS}{_INVISIBLE}{_CLINGING}]")
_TOKEN = re.compile(
    rf"""
      (?P<point>   [{_INVISIBLE}]++ | (?<=\w)[{_CLINGING}]++ )
    | (?P<end_tag> </(?P<ends>[\w:.-]{{1,40}})> | \[/(?P<ends_code>[a-z]{{1,10}})\] )
    | (?P<tag>     <(?P<name>[\w:.-]{{1,40}})(?:\ [^<>\n]{{0,500}}+)?(?<!/)>
                 | \[(?P<code>[bius]|url|color|size|quote)(?:=[^\[\]\n]{{1,500}}+)?\](?!\() )
    | (?P<link>    \]\([^\s()\[]{{1,2000}}+\) )
    | (?P<stress>  \*{{1,3}} | ~~ | (?<!\w)_(?!_) | (?<!_)_(?!\w) )
    | (?P<bracket> [\[\]{_BRACKET_CHARACTERS}] )
    | (?P<newline> [\r\n] )
    """,
    re.VERBOSE,
)
_MAX_DEPTH = 16


def lift(text: str, lexicon: Lexicon) -> list[str | Mark]:
    if not _TRIGGER.search(text):
        return [text]
    nodes: list[str | Mark] = []
    position = 0
    for start, end, role in sorted(_find_marks(text, lexicon), key=lambda found: found[0]):
        nodes += [text[position:start], Mark(role, (text[start:end],))]
        position = end
    return [node for node in (*nodes, text[position:]) if node]


def _find_marks(text: str, lexicon: Lexicon) -> Iterator[tuple[int, int, Role]]:
    """Pairs up tokens within each line. What finds no partner stays text."""
    visible = overwrite(text, find_verbatim(text), "x")
    waiting: list[tuple[str, re.Match[str]]] = []
    counts: defaultdict[str, int] = defaultdict(int)
    for token in _TOKEN.finditer(visible):
        opens, closes = _opens(token, lexicon), _closes(token)
        if token["point"]:
            yield *token.span(), Role.AFTER
        elif token["newline"]:
            waiting.clear()
            counts.clear()
        elif closes and counts[closes]:
            name = None
            while name != closes:
                name, opener = waiting.pop()
                counts[name] -= 1
            if token[0] != "]" and _hugs_words(opener, token):
                yield *opener.span(), Role.OPEN
                yield *token.span(), Role.CLOSE
        elif opens and len(waiting) < _MAX_DEPTH:
            waiting.append((opens, token))
            counts[opens] += 1


def _opens(token: re.Match[str], lexicon: Lexicon) -> str | None:
    """The name under which a token waits for its partner."""
    text = token[0]
    if token["tag"]:
        return "/" + (token["name"] or token["code"])
    if token["stress"]:
        return text if _is_boundary(token, token.start() - 1) else None
    if text == "[":
        return "]"
    return _BRACKETS[text] if text in _BRACKETS and not lexicon.spells(text) else None


def _closes(token: re.Match[str]) -> str | None:
    if token["end_tag"]:
        return "/" + (token["ends"] or token["ends_code"])
    if token["stress"]:
        return token[0] if _is_boundary(token, token.end()) else None
    return token[0][0] if token["link"] or token["bracket"] else None


def _is_boundary(token: re.Match[str], index: int) -> bool:
    character = token.string[index : index + 1]
    return not character or unicodedata.category(character)[0] not in "LN"


def _hugs_words(opener: re.Match[str], closer: re.Match[str]) -> bool:
    """Tells `*a b*` from `2 * a * b`, and `<b>a</b>` from `type <b> or </b>`."""
    text = opener.string
    if opener.end() == closer.start():
        return False
    padded = text[opener.end()].isspace(), text[closer.start() - 1].isspace()
    return bool(opener["bracket"]) or not (any(padded) if opener["stress"] else all(padded))
