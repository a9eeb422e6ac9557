"""Text to token ids and back, for one side of a model."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby

from sentencepiece import SentencePieceProcessor

WORD_START = "▁"
_CONTROLS = frozenset({"<pad>", "<s>", "</s>"})
# Control characters, bytes that are not UTF-8, and the marks of earlier damage.
_UNFIT = re.compile("[\0-\x1f\x7f-\x9f\udc80-\udcff\ufffd-\uffff]")


class Vocabulary:
    """A SentencePiece tokenizer. Its ids are its own, unless a table gives others (Marian).

    Control tokens are never matched in text, so a user's literal `</s>` stays text.
    """

    def __init__(self, model: bytes, ids: Mapping[str, int] | None = None) -> None:
        self.sentencepiece = SentencePieceProcessor()
        self.sentencepiece.load_from_serialized_proto(model)
        self._table = ids
        self._size: int = self.sentencepiece.get_piece_size()
        self.unknown_id: int = self.sentencepiece.unk_id()
        if ids is not None:
            self.unknown_id = ids[self.sentencepiece.id_to_piece(self.unknown_id)]
        self._control_ids = {self.id_of(piece) for piece in _CONTROLS} - {None}
        # With byte fallback, a character that has no piece is spelt as its bytes in UTF-8.
        pieces = (f"<0x{byte:02X}>" for byte in range(256))
        found = ((self.id_of(piece), byte) for byte, piece in enumerate(pieces))
        self.byte_values = {index: byte for index, byte in found if index is not None}

    # These two take megabytes, so serving builds them only for a model with a table.
    @cached_property
    def ids(self) -> Mapping[str, int]:
        if self._table is not None:
            return self._table
        return {self.sentencepiece.id_to_piece(index): index for index in range(self._size)}

    @cached_property
    def pieces(self) -> Mapping[int, str]:
        return {index: piece for piece, index in self.ids.items()}

    def id_of(self, piece: str) -> int | None:
        if self._table is not None:
            return self._table.get(piece)
        index: int = self.sentencepiece.piece_to_id(piece)
        return index if self.sentencepiece.id_to_piece(index) == piece else None

    def encode(self, text: str) -> list[int]:
        """The ids of a text, with no prefix and no end mark."""
        ids: list[int]
        if self._table is None:
            ids = self.sentencepiece.encode(text)
        else:  # what SentencePiece doesn't know comes back as it was written: the table may know it
            pieces = self.sentencepiece.encode(text, out_type=str)
            ids = [self._table.get(piece, self.unknown_id) for piece in pieces]
        if self._control_ids.isdisjoint(ids):
            return ids
        return [self.unknown_id if index in self._control_ids else index for index in ids]

    def width(self, index: int) -> int | None:
        """Count the characters that a token writes, but for a space before it.

        Of a character's bytes, the first counts 1 and the others None.
        """
        if index == self.unknown_id:
            return 1
        if (byte := self.byte_values.get(index, 0)) >= 0x80:
            return None if byte < 0xC0 else 1
        return len(self.decode([index]))

    def without_broken_bytes(self, ids: Sequence[int]) -> Sequence[int]:
        """Put the unknown id for each byte that is no part of a character fit to be written."""
        if not self.byte_values or self.byte_values.keys().isdisjoint(ids):
            return ids
        result: list[int] = []
        for is_bytes, run in groupby(ids, self.byte_values.__contains__):
            start = len(result)
            result += run
            spelt = bytes(self.byte_values[index] for index in result[start:] if is_bytes)
            for character in spelt.decode(errors="surrogateescape"):
                size = len(character.encode(errors="surrogateescape"))
                if _UNFIT.match(character):
                    result[start : start + size] = [self.unknown_id] * size
                start += size
        return result

    def decode(self, ids: Iterable[int]) -> str:
        """The text of some ids. Those that name no piece (T5 has spare rows) are left out."""
        if self._table is None:
            text: str = self.sentencepiece.decode(
                [int(index) for index in ids if index < self._size]
            )
        else:
            pieces = [self.pieces[index] for index in ids if index in self.pieces]
            text = self.sentencepiece.decode_pieces(pieces)
        # A piece that only the other side's SentencePiece model knows comes back with its marker.
        return text.replace(WORD_START, " ").strip()
