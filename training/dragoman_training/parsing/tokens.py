"""Words and trees as a parser's token ids, in training and in parsing alike."""

from collections.abc import Sequence
from itertools import chain

from dragoman.models.bundle import Bundle
from dragoman.models.vocabulary import WORD_START
from dragoman_training.parsing import in_order
from dragoman_training.parsing.trees import escape, unescape


def encode_words(model: Bundle, words: Sequence[str]) -> list[list[int]]:
    """The pieces of each word. One that SentencePiece would drop is unknown, and so still there."""
    vocabulary = model.source_vocabulary
    # A pretrained encoder knows `(`, and has never seen -LRB-.
    spell = unescape if model.spec.pace else escape
    return [vocabulary.encode(spell(word)) or [vocabulary.unknown_id] for word in words]


def encode_in_order(model: Bundle, words: Sequence[str], tree: str) -> tuple[list[int], list[int]]:
    """The source and the target for a tree in brackets."""
    pieces = encode_words(model, words)
    symbols = in_order.in_step(in_order.from_brackets(tree), [*map(len, pieces)])
    return [*chain(*pieces)], model.target_vocabulary.encode(" ".join(symbols))


def tree_symbols(model: Bundle) -> dict[int, str]:
    """The symbol of each target token, but for the special ones."""
    spec = model.spec
    special = {spec.pad_id, spec.start_id, spec.end_id, spec.unknown_id}
    return {
        token: symbol
        for token, piece in model.target_vocabulary.pieces.items()
        if token not in special and (symbol := piece.removeprefix(WORD_START))
    }
