"""Text to token ids and back, for one side of a model."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from sentencepiece import SentencePieceProcessor

WORD_START = "▁"
_CONTROLS = frozenset({"<pad>", "<s>", "</s>"})


class Vocabulary:
    """SentencePiece cuts the pieces. Their ids are its own, unless a table gives others (Marian).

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
        if self._table is None and index < self._size and self.sentencepiece.is_byte(index):
            byte = int(self.sentencepiece.id_to_piece(index)[1:-1], 16)  # as in "<0xE2>"
            return None if byte & 0xC0 == 0x80 else 1
        return len(self.decode([index]))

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
