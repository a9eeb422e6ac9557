"""Asks the model for other translations of a sentence under review."""

from collections.abc import Iterable

from dragoman.errors import InputError
from dragoman.formats import inline
from dragoman.postediting.chips import find_text_chips, joined
from dragoman.postediting.corrections import check
from dragoman.postediting.sentences import Pieces, Sentence
from dragoman.text.core.content import Mark, Role

_ROLES = {"open": Role.OPEN, "close": Role.CLOSE, "object": Role.OBJECT}


class AlternativeRequest:
    """A sentence's source as `text`, in the format `inline`, and the way back to its chips."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._content = [self._node(each) for each in sentence.source]
        self._chips = {id(node): n for node, n in zip(self._content, sentence.source, strict=True)}
        self.text = inline.serialise(self._content)

    def read(self, translations: Iterable[str]) -> list[Pieces]:
        """Give those that differ, and that would pass as corrections."""
        found: list[Pieces] = []
        for translation in translations:
            if (content := inline.restore(translation, self._content)) is None:
                continue
            pieces = joined([n if isinstance(n, str) else self._chips[id(n)] for n in content])
            pieces = self._with_layout(find_text_chips(pieces, self._sentence.chips))
            try:
                check(self._sentence, pieces)
            except InputError:
                continue
            found += [pieces] * (pieces not in found)
        return found

    def _node(self, piece: str | int) -> str | Mark:
        if isinstance(piece, str):
            return piece
        chip = self._sentence.chips[piece]
        if chip.mark is None:
            return chip.text
        label = chip.label if chip.kind == "object" else ""
        return Mark(_ROLES[chip.kind], (), label=label, sample=chip.sample)

    def _with_layout(self, pieces: Pieces) -> list[str | int]:
        """Put each line break and anchor as far into an alternative as it is into the draft."""
        chips = self._sentence.chips
        draft, cells = _cells(self._sentence.translation), _cells(pieces)
        position = 0
        for place, number in enumerate(draft):
            if isinstance(number, str) or chips[number].kind not in ("break", "anchor"):
                continue
            wanted = place * len(cells) / len(draft)
            spaces = [n for n in range(position, len(cells)) if cells[n] == " "]
            position = min(
                spaces, key=lambda n: abs(n - wanted), default=max(position, int(wanted))
            )
            is_a_space = chips[number].kind == "break" and bool(spaces)
            cells[position : position + is_a_space] = [number]
            position += 1
        return joined(cells)


def _cells(pieces: Pieces) -> list[str | int]:
    return [cell for piece in pieces for cell in (piece if isinstance(piece, str) else [piece])]
