"""Trees written in order, with two symbols for each word (Kitaev and Klein's tetra-tagging).

The tree is made binary, by joining each node's later children under nodes without a label. Every
node is then written between its two children, so words and nodes alternate. A symbol's first letter
says whether it is a left or a right child: `l` or `r` for a word, and `L` or `R` for a node.

    (S (NP PRP )NP (VP VBD )VP . )S   <->   l(NP(PRP  L(S  l(VP(VBD  R  r(.

Unlike brackets, this tells a decoder which word it has reached, without any counting.
"""

from collections.abc import Iterable, Iterator, Sequence

from dragoman_training.parsing.linear import UNKNOWN_TAG, restore, tags
from dragoman_training.parsing.trees import Tree, Word

PACE = 2  # symbols for each source token. The last token's second is the end mark.
WAIT = "_"  # is written for each piece of a word but its last
LEFT_WORD, RIGHT_WORD, LEFT_NODE, RIGHT_NODE = "lrLR"


def from_brackets(linearised: str) -> list[str]:
    words = tags(linearised)
    return list(_symbols(restore(linearised, words).children, is_left=True)) if words else []


def _symbols(nodes: Sequence[Tree | Word], *, is_left: bool) -> Iterator[str]:
    """The symbols of some siblings, as one binary tree."""
    labels = ""
    while True:  # down the right edge, so that a node with many children needs no deep recursion
        first = nodes[0]
        if len(nodes) > 1:
            yield from _symbols([first], is_left=True)
            yield (LEFT_NODE if is_left else RIGHT_NODE) + labels
            nodes, labels, is_left = nodes[1:], "", False
        elif isinstance(first, Tree):
            nodes, labels = first.children, f"{labels}({first.label}"
        else:
            yield f"{LEFT_WORD if is_left else RIGHT_WORD}{labels}({first.tag}"
            return


def symbols_in(trees: Iterable[str]) -> Iterator[str]:
    """The symbols of trees in brackets, and a few that can spell a tree over any sentence."""
    yield from (WAIT, LEFT_NODE, RIGHT_NODE)
    yield from (f"{side}({UNKNOWN_TAG}" for side in (LEFT_WORD, RIGHT_WORD))
    for tree in trees:
        yield from from_brackets(tree)


def in_step(symbols: Sequence[str], pieces: Sequence[int]) -> list[str]:
    """Put each word's symbols at its last piece. `pieces` says how many each word has."""
    paced: list[str] = []
    for word, count in enumerate(pieces):
        paced += [WAIT] * PACE * (count - 1) + [*symbols[PACE * word : PACE * (word + 1)]]
    return paced


def to_brackets(output: str) -> str:
    """The same tree in brackets. They are balanced even if the symbols spell no tree."""
    done: list[str] = []  # a finished subtree, which is the left child of the next node
    waiting: list[tuple[list[str], list[str]]] = []  # what stands before and after a missing child
    for symbol in output.split():
        side, *labels = symbol.split("(")
        is_word = side in (LEFT_WORD, RIGHT_WORD)
        tag = [labels.pop()] if is_word and labels else []
        opening, closing = [f"({each}" for each in labels], [f"){each}" for each in labels[::-1]]
        before, after = waiting.pop() if side in (RIGHT_WORD, RIGHT_NODE) and waiting else ([], [])
        if is_word:
            done = [*before, *done, *opening, *tag, *closing, *after]
        elif side in (LEFT_NODE, RIGHT_NODE):
            waiting.append(([*before, *opening, *done], [*closing, *after]))
            done = []
    for before, after in reversed(waiting):
        done = [*before, *done, *after]
    return " ".join(done)
