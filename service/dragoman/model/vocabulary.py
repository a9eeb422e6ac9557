"""Text to token ids and back, for one side of a model."""

from collections.abc import Iterable, Mapping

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
        if ids is None:
            size = self.sentencepiece.get_piece_size()
            ids = {self.sentencepiece.id_to_piece(index): index for index in range(size)}
        self.ids = ids
        self.pieces = {index: piece for piece, index in ids.items()}
        self._text_ids = {piece: index for piece, index in ids.items() if piece not in _CONTROLS}
        self.unknown_id = ids[self.sentencepiece.id_to_piece(self.sentencepiece.unk_id())]

    def encode(self, text: str) -> list[int]:
        """The ids of a text, with no prefix and no end mark."""
        # What SentencePiece doesn't know comes back as it was written, and the table may know it.
        pieces = self.sentencepiece.encode(text, out_type=str)
        return [self._text_ids.get(piece, self.unknown_id) for piece in pieces]

    def decode(self, ids: Iterable[int]) -> str:
        """The text of some ids. Those that name no piece (T5 has spare rows) are left out."""
        pieces = [self.pieces[index] for index in ids if index in self.pieces]
        # A piece that only the other side's SentencePiece model knows comes back with its marker.
        text: str = self.sentencepiece.decode_pieces(pieces)
        return text.replace(WORD_START, " ").strip()
