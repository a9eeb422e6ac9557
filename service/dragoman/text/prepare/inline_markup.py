"""Finds markup that people write inside plain text, so that it can follow its words too.

That is `<b>..</b>` and `<0>..</0>` in interface strings, BBCode and the rich text of games,
`**..**` and `[..](url)` in chat, `\\emph{..}`, brackets that the vocabulary lacks, and signs that
cling to a word, visibly (®) or not.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence

from dragoman.common.turns import checkpoint
from dragoman.text.core.content import OBJECT_CHARACTER, Mark, Role
from dragoman.text.core.marked import overwrite
from dragoman.text.core.requests import Lexicon
from dragoman.text.prepare.patterns import find_verbatim, find_verbatim_bbcode

_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
_CLINGING = "®™℠†‡⁰¹²³⁴-⁹"
_BRACKETS = dict(zip("{【「『《〈〔〖⟨⟦‹«", "}】」』》〉〕〗⟩⟧›»", strict=True))
_BRACKET_CHARACTERS = "".join([*_BRACKETS, *_BRACKETS.values()])

MAY_BE_MARKUP = re.compile(rf"[<\[*~_§|{_BRACKET_CHARACTERS}{_INVISIBLE}{_CLINGING}]|==|\^\^")
_REN_PY = "[biusak]|alpha|color|cps|font|outlinecolor|plain|size"
# `</>` and `[/]` close whichever was opened last. The last three kinds are CriticMarkup's
# `{++..++}`, and the colours of World of Warcraft and RPG Maker.
_TAG = rf"""
      (?P<end_tag> </(?:[\w:.-]{{1,40}})?> | \[/[A-Za-z_\d]{{0,20}}\]
                 | (?<!\{{)\{{/(?:{_REN_PY})\}} | (?:\+\+|--|==)\}} | \|r | \\[Cc]\[0\] )
    | (?P<tag>     <[\w:.#-]{{1,40}}(?:[\ =][^<>\n\ufffc]{{0,500}}+)?(?<!/)>
                 | \[[A-Za-z][A-Za-z_\d]{{0,19}}(?:[\ =][^\[\]\n\ufffc]{{1,500}}+)?\](?!\()
                 | (?<!\{{)\{{(?:{_REN_PY})(?:=[^{{}}\n\ufffc]{{1,500}}+)?\}}
                 | \{{(?:\+\+|--|==) | \|c[\da-fA-F]{{8}} | \\[Cc]\[\d{{1,2}}\] )"""
_ANY_TAG = re.compile(rf"(?=[-<\[{{+=|\\])(?:{_TAG})", re.VERBOSE)
# The commands of TeX whose argument is prose.
_TEX_OPENING = re.compile(
    r"\\(?:text(?:bf|it|sc)|emph|underline|(?:sub)*section\*?|chapter|caption|title|footnote)\{"
)
_TAG_NAME = re.compile(r"./?([\w:.#-]*+)")
_TOKEN = re.compile(
    rf"""(?=[^a-zA-Z\ ]) (?:  # quick to try at each letter
      (?P<point>   [{_INVISIBLE}]++ | (?<=\w)[{_CLINGING}]++
                 | (?:§[\da-fk-or]){{1,8}}+(?=[^\W\d_]{{2}}) | (?<=\S)§r )
    | {_TAG}
    | (?P<tex>     {_TEX_OPENING.pattern} )
    | (?P<link>    \]\([^\s()\[\ufffc]{{1,2000}}+\) )
    | (?P<stress>  \*{{1,3}} | ~~ | (?<!=)==(?!=) | \^\^ | (?<!\w)_(?!_) | (?<!_)_(?!\w) )
    | (?P<bracket> [\[\]{_BRACKET_CHARACTERS}] )
    | (?P<newline> [\r\n] ) )
    """,
    re.VERBOSE,
)
_MAX_DEPTH = 16


def lift(nodes: Sequence[str | Mark], lexicon: Lexicon) -> Sequence[str | Mark]:
    """Makes marks of the markup in a run of text, which may have objects in it."""
    text = "".join(node if isinstance(node, str) else OBJECT_CHARACTER for node in nodes)
    marks = []
    offset = 0
    for node in nodes:
        if isinstance(node, Mark):
            marks.append((offset, offset + 1, node))
        offset += len(node) if isinstance(node, str) else 1
    if MAY_BE_MARKUP.search(text):
        found = _find_marks(text, lexicon)
        marks += [(start, end, Mark(role, (text[start:end],))) for start, end, role in found]
    result: list[str | Mark] = []
    position = 0
    for start, end, mark in sorted(marks, key=lambda each: each[0]):
        result += [text[position:start], mark]
        position = end
    return [node for node in (*result, text[position:]) if node]


def _find_marks(text: str, lexicon: Lexicon) -> Iterator[tuple[int, int, Role]]:
    """Pairs up tokens within each line, and BBCode across lines. The rest stays text."""
    closed = {_name(tag) for tag in _ANY_TAG.finditer(text) if tag["end_tag"]}
    waiting: list[tuple[str, re.Match[str]]] = []
    for token in _TOKEN.finditer(_without_verbatim(text, closed)):
        checkpoint()
        if token["point"]:
            yield *token.span(), Role.AFTER
        elif token["newline"]:
            waiting = [each for each in waiting if each[1]["tag"] and each[0][0] == "["]
        elif (depth := _find_partner(token, waiting)) is not None:
            opener = waiting[depth][1]
            del waiting[depth:]
            if token[0] != "]" and _hugs_words(opener, token):
                yield *opener.span(), Role.OPEN
                yield *token.span(), Role.CLOSE
        elif (name := _opens(token, closed, lexicon)) and len(waiting) < _MAX_DEPTH:
            waiting.append((name, token))


def _name(tag: re.Match[str]) -> str:
    """A tag's bracket and name: `[color` for both `[COLOR=red]` and `[/color]`."""
    if tag[0][0] in "|\\":
        return tag[0][0] + "color"
    if (signs := tag[0].strip("{}")) in ("++", "--", "=="):
        return "{" + signs
    name = _TAG_NAME.match(tag[0])
    assert name
    return tag[0][0] + ("color" if name[1].startswith("#") else name[1].lower())


def _is_closed(tag: re.Match[str], closed: Collection[str]) -> bool:
    return _name(tag) in closed or tag[0][0] in closed


def _without_verbatim(text: str, closed: Collection[str]) -> str:
    """Blanks code, addresses and placeholders, but no paired tag, though `[/b]` is like a path."""
    tags = _ANY_TAG.finditer(text) if closed else ()
    paired = (tag.span() for tag in tags if _is_closed(tag, closed))
    visible = overwrite(text, find_verbatim_bbcode(text), "x")
    bare = _TEX_OPENING.sub(lambda command: " " * len(command[0]), overwrite(visible, paired, " "))
    return overwrite(visible, find_verbatim(bare), "x")


def _opens(token: re.Match[str], closed: Collection[str], lexicon: Lexicon) -> str | None:
    """The name under which a token waits for its partner."""
    text = token[0]
    if token["tag"]:
        return _name(token) if _is_closed(token, closed) else None
    if token["stress"]:
        return text if _is_boundary(token, token.start() - 1) else None
    if text == "[" or token["tex"]:
        return "}" if token["tex"] else "]"
    return _BRACKETS[text] if text in _BRACKETS and not lexicon.spells(text) else None


def _find_partner(token: re.Match[str], waiting: Sequence[tuple[str, re.Match[str]]]) -> int | None:
    """Which of the waiting tokens this one closes, if any."""
    if token["end_tag"]:
        wanted = _name(token)
    elif token["link"] or token["bracket"]:
        wanted = token[0][0]
    elif token["stress"] and _is_boundary(token, token.end()):
        wanted = token[0]
    else:
        return None
    for depth, (name, _) in reversed([*enumerate(waiting)]):
        if name == wanted or (token["end_tag"] and name[0] == wanted):
            return depth
    return None


def _is_boundary(token: re.Match[str], index: int) -> bool:
    character = token.string[index : index + 1]
    return not character or unicodedata.category(character)[0] not in "LN"


def _hugs_words(opener: re.Match[str], closer: re.Match[str]) -> bool:
    """Tells `*a b*` from `2 * a * b`, and `<b>a</b>` from `type <b> or </b>`."""
    text = opener.string
    if opener.end() == closer.start():
        return False
    padded = text[opener.end()].isspace(), text[closer.start() - 1].isspace()
    if opener["bracket"] or opener[0].startswith("["):
        return True
    return not (any(padded) if opener["stress"] else all(padded))
