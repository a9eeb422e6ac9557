"""Joins the cues of any subtitle format into running text, in which a cue's header is a line break.

A sentence over several cues is translated as a whole, and its words are shared out again.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from dragoman.common.turns import checkpoint
from dragoman.text.core.content import MOST_LOOSE_LINES, Break, Mark, Role, markup

_LONGEST_PAUSE = 4  # seconds; after a longer one, a new sentence begins
_ELLIPSES = ("...", "…")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…](?!\w)|[。！？]")
_FIRST_LETTER = re.compile(r"[^\W\d_]")
_NAME = r"\p{Lu}[\p{L}\p{M}.'’-]{0,30}+"
_SPEAKER = regex.compile(
    rf"""^(?:[-–—>]++\ *+)?
    (?P<label>(?P<name>{_NAME}(?:\ (?:{_NAME}|\#?\d{{1,2}})){{0,2}})
              (?:\ ?\([^()\r\n]{{1,30}}\))?\ ?:)
    (?=\s|\Z)(?P<speech>[^\r\n]*+)""",
    regex.VERBOSE | regex.MULTILINE,
)


@dataclass(frozen=True)
class Cue:
    header: str  # the markup between the previous cue's text and this one's
    start: float  # seconds
    end: float
    nodes: Sequence[str | Mark]
    starts_anew: bool = False  # it has another speaker, style or position than the cue before

    @property
    def text(self) -> str:
        return "".join(node for node in self.nodes if isinstance(node, str))


def group_cues(cues: Sequence[Cue]) -> Iterator[list[Cue]]:
    """Groups the cues that a sentence may run through, with their speakers' names made marks."""
    speakers = Counter(label["name"] for cue in cues for label in _SPEAKER.finditer(cue.text))
    group: list[Cue] = []
    for cue in cues:
        checkpoint()
        if group and not _may_run_on(group[-1], cue):
            yield from _if_punctuated(group)
            group = []
        group.append(replace(cue, nodes=[*_set_speakers_aside(cue.nodes, speakers)]))
    yield from _if_punctuated(group)


def join_cues(group: Sequence[Cue]) -> list[str | Mark]:
    """One group's text, from its first header on. Read it with `Break.LOOSE` for line ends."""
    nodes: list[str | Mark] = []
    for cue in group:
        header, own = cue.header, list(cue.nodes)
        if nodes and own:
            header = _take_ellipses(nodes, header, own)
        nodes += [markup(Role.SPACE, header, Break.LOOSE if nodes else Break.HARD), *own]
    return nodes


def _may_run_on(cue: Cue, following: Cue) -> bool:
    before, after = cue.text.rstrip(" \"'”’»)"), following.text
    if following.starts_anew or not before.strip() or not after.strip():
        return False
    if following.start < cue.start or following.start - cue.end > _LONGEST_PAUSE:
        return False
    if before.endswith(("]", "♪")) or cue.text[0] + cue.text[-1] == "()":  # a sound, or a song
        return False
    # After a word with a capital, a stop may be that of "Mr.", which the sentence splitter knows.
    is_certain_end = _SENTENCE_END.match(before[-1]) and not before.rsplit(None, 1)[-1].istitle()
    return not is_certain_end or before.endswith(_ELLIPSES)


def _if_punctuated(group: list[Cue]) -> Iterator[list[Cue]]:
    """Parts cues again unless they begin as a sentence does, and a stop follows soon.

    Automatic captions and lyrics have neither. Joined, their words would wander into other cues.
    """
    first = _FIRST_LETTER.search(group[0].text) if group else None
    stops = [n + 1 for n, cue in enumerate(group) if _SENTENCE_END.search(cue.text)]
    if first and first[0].islower() and not group[0].text.startswith(_ELLIPSES):
        stops = []
    joined = 0
    for stop in stops:
        if stop - joined > MOST_LOOSE_LINES or _each_begins_anew(group[joined:stop]):
            break
        joined = stop
    if joined:
        yield group[:joined]
    yield from ([cue] for cue in group[joined:])


def _each_begins_anew(cues: Sequence[Cue]) -> bool:
    """Whether three or more cues all begin with a capital, which "I" or a name hardly explains."""
    texts = [cue.text.strip() for cue in cues]
    if len(texts) < 3 or not all(text[-1:].isalnum() for text in texts[:-1]):
        return False
    return all(text[:1].isupper() and not text.isupper() for text in texts)


def _take_ellipses(nodes: list[str | Mark], header: str, following: list[str | Mark]) -> str:
    """Moves dots that only say "continued in the next cue" from both sides into the header."""
    last, first = nodes[-1], following[0]
    if not isinstance(last, str) or not isinstance(first, str) or not last.endswith(_ELLIPSES):
        return header
    before, after = last.rstrip(".…"), first.lstrip(".…")
    if not before.strip() or not after.lstrip()[:1].islower():
        return header
    nodes[-1], following[0] = before, after
    return last[len(before) :] + header + first[: len(first) - len(after)]


def _set_speakers_aside(nodes: Sequence[str | Mark], seen: Counter[str]) -> Iterator[str | Mark]:
    """Makes a mark of `SAM:` at a line's start. `Sam:` must recur, as it could be `Look:`."""
    at_line_start = True
    for node in nodes:
        if not isinstance(node, str):
            at_line_start = at_line_start or node.strength >= Break.WRAP
            yield node
            continue
        position = 0
        for label in _SPEAKER.finditer(node):
            stands_out = label["name"].isupper() and not label["speech"].isupper()
            if (label.start() or at_line_start) and (stands_out or seen[label["name"]] > 1):
                yield node[position : label.start("label")]
                yield markup(Role.SPACE, label["label"], Break.HARD)
                position = label.end("label")
        if node[position:]:
            yield node[position:]
        at_line_start = node.endswith(("\n", "\r"))
