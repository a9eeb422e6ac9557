"""Keeps the sentences of a person's translation whose source sentences have not changed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex
import sentencex

from dragoman.formats.document import Unit
from dragoman.projects.records import Existing, Sentence
from dragoman.projects.reuse import can_spell_marks, with_marks
from dragoman.text.core.content import Content, Mark, Role, merged, text_of
from dragoman.text.core.placeholders import ICU_CHOICE
from dragoman.text.prepare.patterns import find_verbatim
from dragoman.translating.pairing.sketch import Sketch, digest, plain

# Not a sign that is part of a number, as in -1.5 and 3-4, nor one that is read out, as % is.
_PUNCTUATION = regex.compile(r"(?![%&#@*/\\§]|(?<=\d).\d|[-.]\d)\p{P}")


def wording(content: Content) -> str:
    """Digest what a text says, apart from its case, its punctuation and its spaces."""
    words = []
    for node in content:
        if isinstance(node, str):
            edges = [0, *(edge for span in find_verbatim(node) for edge in span), len(node)]
            for index, (start, end) in enumerate(pairwise(edges)):
                piece = node[start:end]
                words += [piece] if index % 2 else _PUNCTUATION.sub(" ", piece.casefold()).split()
        elif node.role in (Role.OPEN, Role.OBJECT, Role.ICON):
            words.append(node.label or "\0")
    return digest(" ".join(words), 10)


def sentences_of(content: Content, language: str) -> tuple[Sentence, ...]:
    return tuple(Sentence(wording(each), len(plain(each))) for each in split(content, language))


def split(content: Content, language: str) -> list[Content]:
    """Cut after each sentence and the space behind it, but never within a pair of tags."""
    text = "".join(n if isinstance(n, str) else _shown(n.role) * n.width for n in content)
    if ICU_CHOICE.search(text) or "</" in text:
        return [content]
    found = sentencex.get_sentence_boundaries(language, re.sub(r"\s", " ", text))
    starts = (each["start_index"] for each in found[1:] if each["text"].strip())
    cuts = {at + len(text[at : at + 80]) - len(text[at : at + 80].lstrip()) for at in starts}
    sentences: list[list[str | Mark]] = [[]]
    offset = depth = 0
    for node in content:
        for piece in node if isinstance(node, str) and cuts else [node]:
            is_closing = not isinstance(piece, str) and piece.trails
            if offset in cuts and not depth and not is_closing:
                cuts.remove(offset)
                sentences.append([])
            sentences[-1].append(piece)
            if isinstance(piece, str):
                offset += len(piece)
            else:
                offset += piece.width
                depth += (piece.role is Role.OPEN) - (piece.role is Role.CLOSE)
    return [merged(each) for each in sentences]


@dataclass(eq=False)
class Stretch:
    """The fewest sentences of a translation that answer to whole sentences of its source."""

    wordings: tuple[str, ...]  # of those source sentences
    content: Content
    beside: int = 0  # the words of the rest of its passage
    is_kept: bool = False


class SentenceBank:
    """The sentences of people's translations whose passages have changed, or are gone."""

    def __init__(self, source: str, target: str) -> None:
        self._source, self._target = source, target
        self._stretches: defaultdict[tuple[str, ...], list[Stretch]] = defaultdict(list)

    def add(self, existing: Existing) -> list[Stretch]:
        stretches = list(self._pair(existing.record.sentences, existing.content))
        whole = self._words(existing.content)
        for each in stretches:
            each.beside = whole & ~self._words(each.content)
            self._stretches[each.wordings].append(each)
        return stretches

    def mend(self, unit: Unit, draft: Content, own: Sequence[Stretch]) -> Content | None:
        """Put people's sentences into a model's translation, `own` first. None if none fits."""
        if not self._stretches:
            return None
        sources = split(unit.content, self._source)
        drafted = list(self._pair(sentences_of(unit.content, self._source), draft))
        pieces: list[Content] = []
        used: list[Stretch] = []
        everything = list(drafted)
        while drafted:
            count, kept = self._longest_match(drafted, own, used)
            replaced = [node for each in drafted[:count] for node in each.content]
            covered = sum(len(each.wordings) for each in drafted[:count])
            if kept and self._has_slipped(kept, drafted[:count], everything):
                return None
            if kept:
                source = [node for each in sources[:covered] for node in each]
                fitted = with_marks(kept.content, source, keeps_own=can_spell_marks(unit))[
                    0
                ].content
                pieces += [_trimmed(fitted), [_space_after(replaced)]]
                used.append(kept)
            else:
                pieces.append(replaced)
            del drafted[:count], sources[:covered]
        for each in used:
            each.is_kept = True
        return merged(node for piece in pieces for node in piece) if used else None

    def _has_slipped(self, kept: Stretch, own: Sequence[Stretch], draft: Sequence[Stretch]) -> bool:
        """Whether the model's words for a stretch lie in the person's other sentences.

        Lengths pair sentences wrongly where a person has split one and joined two others.
        """
        words = self._words([node for each in own for node in each.content])
        rest = self._words([node for each in draft if each not in own for node in each.content])
        inside, outside = words & self._words(kept.content), words & ~rest & kept.beside
        return 2 * outside.bit_count() > max(inside.bit_count(), 2)

    def _words(self, content: Content) -> int:
        return Sketch.of(content, self._target).words

    def _longest_match(
        self, drafted: Sequence[Stretch], own: Sequence[Stretch], used: Sequence[Stretch]
    ) -> tuple[int, Stretch | None]:
        """How many of the first stretches one of a person's stands for, and that one."""
        runs = list(accumulate(each.wordings for each in drafted))
        for count in range(len(runs), 0, -1):
            if found := self._stretches.get(runs[count - 1]):
                return count, min(
                    found, key=lambda each: (each not in own, each.is_kept or each in used)
                )
        return 1, None

    def _pair(self, sources: Sequence[Sentence], translation: Content) -> Iterator[Stretch]:
        targets = split(translation, self._target)
        cuts = _shared_cuts([s.length for s in sources], [len(plain(each)) for each in targets])
        for (i, j), (next_i, next_j) in pairwise([(0, 0), *cuts, (len(sources), len(targets))]):
            content = merged(node for each in targets[j:next_j] for node in each)
            yield Stretch(tuple(each.wording for each in sources[i:next_i]), content)


def _shared_cuts(ours: Sequence[int], theirs: Sequence[int]) -> list[tuple[int, int]]:
    """Where sentences of these lengths end on both sides.

    If their numbers differ, two ends must lie closer together than half of any sentence by them.
    """
    if len(ours) == len(theirs):
        return [(n, n) for n in range(1, len(ours))]
    left, right = (
        [n / (sum(side) or 1) for n in (0, *accumulate(side))] for side in (ours, theirs)
    )
    cuts = []
    for i in range(1, len(ours)) if theirs[1:] else ():
        distance, j = min((abs(left[i] - right[j]), j) for j in range(1, len(theirs)))
        around = [*pairwise(left[i - 1 : i + 2]), *pairwise(right[j - 1 : j + 2])]
        if 2 * distance < min(end - start for start, end in around):
            cuts.append((i, j))
    return cuts


def _shown(role: Role) -> str:
    return " " if role is Role.SPACE else "X"


def _space_after(content: Content) -> str:
    text = text_of(content[-1:])
    return text[len(text.rstrip()) :]


def _trimmed(content: Content) -> Content:
    last = content[-1] if content else None
    return [*content[:-1], last.rstrip()] if isinstance(last, str) else content
