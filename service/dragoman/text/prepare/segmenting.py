"""Cuts a passage into lines, and lines into the sentences that the model is given."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import regex
import sentencex

from dragoman.common.turns import checkpoint
from dragoman.text.core.content import MOST_LOOSE_LINES, Break, Role
from dragoman.text.core.marked import Kind, Marked, Span, overwrite
from dragoman.text.core.requests import Lexicon
from dragoman.text.core.words import (
    CLOSERS,
    LABEL_WORDS,
    LETTER,
    UNSPACED,
    WORD,
    ends_sentence,
    split_words,
)
from dragoman.text.languages import english
from dragoman.text.languages.casing import is_common_word
from dragoman.text.languages.hyphenation import is_hyphenated
from dragoman.text.languages.lengths import length_in_letters
from dragoman.text.prepare.patterns import find_blocks

FULL_LINE = 40  # characters: a line this long was probably wrapped, not ended

_QUOTES = re.compile(r"""["“”„«»()\[\]]|(?<!\w)['‘’]|['‘’](?!\w)""")
_CLOSED_BEFORE_STOP = re.compile(r"""(?<=\w)["”“»«)\]'’]++(?=\.)""")
# Whatever is no letter, digit or common sign. Most lines have none before their last character.
_MAY_END_SENTENCE = re.compile(r"[^\w ,:'\"()%$‘’“”-]")
_SMALL_START = re.compile(r"(?<=[.!?] )[^\W\d_]")
_SMALL_WORD = re.compile(r"[^\W\d_]++(?![@_\d]|[.:/]\S)")  # and no address
_SENTENCE_END = regex.compile(r"[.!?…](?:\W|$)|(?![.!?])\p{Sentence_Terminal}")
_OPENING = r"[\p{Ps}--[({„‚]]"
_BRACKETS = regex.compile(rf"{_OPENING}\p{{Pe}}", regex.V1)
_LABEL = regex.compile(rf" ?{_OPENING}[^\p{{Ps}}\p{{Pe}}]{{1,40}}\p{{Pe}}(?= \w)", regex.V1)
_BULLET = re.compile(r"(?:\(?(?:\d{1,3}(?:\.\d{1,2}){0,3}|[a-z])[.)]|\[[ xX]\])(?: |$)")
_LEADING_SIGNS = re.compile(r"(?:[ *•>#=_|~&:;,/…–—]|[-+](?!\d)|\.(?!\d))++")
_TRAILING_SIGNS = " *=_|~-–—"
_PAIRS = (('"', '"'), ("“", "”"), ("(", ")"), ("«", "»"), ("‹", "›"))


def split_at_line_ends(marked: Marked, lexicon: Lexicon) -> list[Marked]:
    """Cuts at each break that ends a sentence."""
    breaks = [(offset, mark) for offset, mark in marked.marks if mark.strength > Break.WRAP]
    glued = list(_between_glued_elements(marked))
    if not breaks and not glued:
        return [marked]
    bounds = [0, *(offset for offset, _ in breaks), len(marked.text)]
    lines = [marked.text[start:end].strip() for start, end in pairwise(bounds)]
    starts = ["\n" + lines[0], *(mark.raw for _, mark in breaks)]
    depths = [_depth_of_quote(start) for start in starts]
    opens_sentence = list(accumulate(lines, _is_or_follows_capital, initial=False))[1:]
    cuts = []
    joined, reaches_stop = 0, False
    for index in reversed(range(len(breaks))):  # backwards, to know whether a full stop will come
        checkpoint()
        (offset, mark), before, after = breaks[index], lines[index], lines[index + 1]
        strength = mark.strength
        if strength is Break.LINE and depths[index] != depths[index + 1] and mark.is_derived:
            strength = Break.HARD
        has_stop = bool(_SENTENCE_END.search(after)) or after.endswith(":")
        reaches_stop = reaches_stop or has_stop
        joined = 0 if has_stop else joined
        if strength is Break.LOOSE:
            runs_on = joined < MOST_LOOSE_LINES and _runs_on(before, after, lexicon)
        elif strength is Break.LINE:
            runs_on = reaches_stop and _is_wrapped(before, after, lexicon)
            if not runs_on and opens_sentence[index] and mark.raw.lstrip().startswith("<"):
                runs_on = joined < MOST_LOOSE_LINES and _is_broken_to_fit(before, after, lexicon)
        else:
            runs_on = False
        joined += 1
        if not runs_on and not (strength is not Break.HARD and is_hyphenated(before, after)):
            cuts.append(offset)
            joined, reaches_stop = 0, False
    cuts = sorted({*cuts, *glued})
    return marked.cut(outside_spans(cuts, find_blocks(marked.text)))


def _depth_of_quote(line_start: str) -> int:
    """Count the `>` that begin a line of mail."""
    _, line_end, line = line_start.rpartition("\n")
    return line.removesuffix(line.lstrip("> \t")).count(">") if line_end else 0


def _is_or_follows_capital(did_before: bool, line: str) -> bool:
    return line[:1].isupper() or line[:1].isdigit() or (did_before and line[:1].islower())


def _is_broken_to_fit(before: str, after: str, lexicon: Lexicon) -> bool:
    """Whether a soft break, as on a slide, lies within a phrase. That may lack a full stop."""
    if not before[-1:].isalnum() and not before.endswith(","):
        return False
    if lexicon.language == "en" and english.is_unfinished(before):
        return after[:1].isalnum()
    word = _SMALL_WORD.match(after)
    return bool(word and word[0].islower() and not _BULLET.match(after))


def _runs_on(before: str, after: str, lexicon: Lexicon) -> bool:
    word = WORD.match(after.lstrip("\"'“‘($€£\ufffc "))
    if not word or not before or (_BULLET.match(after) and " " in after):
        return False
    if ends_sentence(before):
        return word[0][0].isupper()  # the sentence splitter knows "Mr." from a full stop
    if before.endswith((",", ";")) or not word[0][0].isupper():
        return before[-1] not in "]♪"
    if before.isupper():
        return after.isupper() and before[-1].isalnum()
    return before[-1].islower() and not is_common_word(word[0], lexicon)


def _is_wrapped(before: str, after: str, lexicon: Lexicon) -> bool:
    if ends_sentence(before) or before.endswith((":", "：")) or len(split_words(before)) < 3:
        return False
    is_full = length_in_letters(before, lexicon.language) >= FULL_LINE
    return (after[:1].islower() or is_full) and _runs_on(before, after, lexicon)


def _between_glued_elements(marked: Marked) -> Iterator[int]:
    """Where two elements touch but hold two words, as in `<a>Home</a><a>About</a>`."""
    for (offset, first), (next_offset, second) in pairwise(marked.marks):
        if offset == next_offset and (first.role, second.role) == (Role.CLOSE, Role.OPEN):
            left, right = marked.text[offset - 1], marked.text[offset]
            if right.isupper() and (left.islower() or left in ".!?:"):
                yield offset


def split_sentences(line: Marked, lexicon: Lexicon) -> list[Marked]:
    may_have_label = len(line.marks) > 1 and line.marks[0].mark.is_derived
    if not line.spans and not may_have_label and not _MAY_END_SENTENCE.search(line.text[:-1]):
        return [line]
    cuts = {*_sentence_ends(line, lexicon.language), *_other_ends(line, lexicon)}
    return line.cut(outside_spans(sorted(cuts), line.spans))


def outside_spans(offsets: Sequence[int], spans: Sequence[Span]) -> list[int]:
    ends = [span.end for span in spans]
    following = (bisect_right(ends, offset) for offset in offsets)
    return [
        offset
        for offset, index in zip(offsets, following, strict=True)
        if index == len(spans) or spans[index].start >= offset
    ]


def _sentence_ends(line: Marked, language: str) -> Iterator[int]:
    text = line.text
    # The library never cuts within quotes or brackets, but the model drops sentences there too.
    # The stop of "f(x)." follows no initial, so its bracket stays a part of the word.
    shadow = _QUOTES.sub(" ", _CLOSED_BEFORE_STOP.sub(lambda signs: "Q" * len(signs[0]), text))
    if line.spans:
        shadow = overwrite(shadow, ((span.start, span.end) for span in line.spans), "X")
    first = LETTER.search(shadow)
    if first and first[0].islower():  # this writer begins sentences without capitals
        shadow = _SMALL_START.sub(lambda letter: letter[0].upper()[0], shadow)
    for sentence in sentencex.get_sentence_boundaries(language, shadow)[:-1]:
        start = sentence["start_index"]
        end = start + len(shadow[start : sentence["end_index"]].rstrip())
        while end < len(text) and text[end] in CLOSERS:
            end += 1
        following = shadow[end : end + 4].lstrip(" -–—")
        spaced = text[end : end + 1] == " " or not text[end - 1 : end].isascii()
        if (spaced or UNSPACED.match(text, end)) and not following[:1].islower():
            yield end


def _other_ends(line: Marked, lexicon: Lexicon) -> Iterator[int]:
    """The ends that sentencex misses: at template logic, an emoji, an answer or a label."""
    for answer in english.ANSWER.finditer(line.text) if lexicon.language == "en" else ():
        if answer[0] == "OK." or _starts_sentence(line.text, answer.end(), lexicon):
            yield answer.end()
    for span in line.spans:
        if span.kind is Kind.BARRIER:
            yield from (span.start, span.end)
        elif span.kind is Kind.DECORATION and _starts_sentence(line.text, span.end, lexicon):
            yield span.end
    label = _LABEL.match(line.text)
    if label and line.text[label.end() + 1].isupper():
        yield label.end()
    # Brackets that the vocabulary lacks have become marks.
    for (start, opening), (end, closing) in pairwise(line.marks[:2]):
        signs = "".join(part for part in opening.parts + closing.parts if isinstance(part, str))
        if start == 0 and _BRACKETS.fullmatch(signs) and _starts_sentence(line.text, end, lexicon):
            yield end


def _starts_sentence(text: str, offset: int, lexicon: Lexicon) -> bool:
    word = WORD.match(text, offset + text.startswith(" ", offset))
    return bool(word and word[0].istitle() and (word[0] == "I" or is_common_word(word[0], lexicon)))


def trim(sentence: Marked) -> list[Marked]:
    """Parts a sentence into its words, and what may come before and after them.

    The model tends to drop bullets, emoji and stray quotes, and has no use for them.
    """
    text = sentence.text
    if not sentence.spans and text[-1:] in (".", "!", "?") and text[-2:] != "..":
        if text[:2].isalpha() and not (sentence.marks and _has_outer_marks(sentence)):
            return [sentence]
        if text[0] == " " and text[1:3].isalpha() and all(at == 0 for at, _ in sentence.marks):
            return sentence.cut([1])
    edges = [s for s in sentence.spans if s.kind in (Kind.DECORATION, Kind.BARRIER)]
    shadow = sentence.outside_spans("x")
    shadow = overwrite(shadow, ((span.start, span.end) for span in edges), " ")
    start = signs.end() if (signs := _LEADING_SIGNS.match(shadow)) else 0
    if bullet := _BULLET.match(shadow, start):
        start = bullet.end()
    end = max(start, len(shadow.rstrip(_TRAILING_SIGNS)))
    if shadow.endswith("::", start, end):  # as before a block of code in reStructuredText
        end = max(start, len(shadow[:end].rstrip(":")) + 1)
    # Shown "Open...", a model writes the start of a sentence that trails off.
    if shadow.endswith(("...", "…"), start, end) and shadow.count(" ", start, end) < LABEL_WORDS:
        end = max(start, len(shadow[:end].rstrip(".…")))
    for opening, closing in _PAIRS:
        start, end = _without_lone_half(shadow, start, end, opening, closing)
    if shadow.startswith("[", start) and shadow.find("]", start) == end - 1:
        start, end = start + 1, end - 1
    inner = text[start:end]
    start += len(inner) - len(inner.lstrip(" "))
    pieces = sentence.cut([start, start + len(inner.strip(" "))])
    return [piece for piece in pieces if piece.text or piece.marks]


def _has_outer_marks(sentence: Marked) -> bool:
    """Whether a mark belongs to what comes before a sentence, or to what comes after it."""
    first, last = sentence.marks[0], sentence.marks[-1]
    return first.order() < (0, 1) or last.order() >= (len(sentence.text), 1)


def _without_lone_half(
    text: str, start: int, end: int, opening: str, closing: str
) -> tuple[int, int]:
    if sum(text.count(half, start, end) for half in {opening, closing}) == 1:
        if text[start] == opening:
            return start + 1, end
        if text[end - 1] == closing:
            return start, end - 1
    return start, end
