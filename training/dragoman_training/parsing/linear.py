"""Trees as sequences of symbols, and back.

    (ROOT (S (NP (PRP We)) (VP (VBD won))))   <->   (S (NP PRP )NP (VP VBD )VP )S

The words are left out, since the source has them: each tag stands for the next word.
"""

from collections.abc import Iterator, Sequence

from dragoman_training.parsing.trees import ROOT, Tree, Word

UNKNOWN_TAG = "XX"
DEEPEST = 100  # a model that loops on opening brackets must not overflow Python's stack


def linearise(tree: Tree) -> str:
    return " ".join(symbol for child in tree.children for symbol in _symbols(child))


def _symbols(node: Tree | Word) -> Iterator[str]:
    if isinstance(node, Word):
        yield node.tag
        return
    yield f"({node.label}"
    for child in node.children:
        yield from _symbols(child)
    yield f"){node.label}"


def tags(linearised: str) -> list[str]:
    return [symbol for symbol in linearised.split() if symbol[0] not in "()"]


def is_balanced(linearised: str) -> bool:
    depth = 0
    for symbol in linearised.split():
        depth += {"(": 1, ")": -1}.get(symbol[0], 0)
        if depth < 0:
            return False
    return depth == 0


def is_tree_over(linearised: str, words: int) -> bool:
    return is_balanced(linearised) and len(tags(linearised)) == words


def restore(linearised: str, words: Sequence[str]) -> Tree:
    """A well-formed tree over exactly these words, whatever a model wrote.

    Spare tags, spare closing brackets and empty constituents are dropped, and open brackets are
    closed at the end. Words that got no tag join the last one that did, before a final mark.
    """
    symbols = _with_enough_tags(linearised.split(), len(words))
    remaining = iter(words)
    open_nodes: list[tuple[str, list[Tree | Word]]] = [(ROOT, [])]

    def close() -> None:
        label, children = open_nodes.pop()
        if children:
            open_nodes[-1][1].append(Tree(label, tuple(children)))

    for symbol in symbols:
        name = symbol.replace("(", "").replace(")", "") or UNKNOWN_TAG
        if symbol.startswith("("):
            if len(open_nodes) < DEEPEST:
                open_nodes.append((name, []))
        elif symbol.startswith(")"):
            if len(open_nodes) > 1:
                close()
        elif (word := next(remaining, None)) is not None:
            open_nodes[-1][1].append(Word(name, word))
    while len(open_nodes) > 1:
        close()
    return Tree(ROOT, tuple(open_nodes[0][1]))


def _with_enough_tags(symbols: list[str], words: int) -> list[str]:
    places = [place for place, symbol in enumerate(symbols) if symbol[0] not in "()"]
    missing = [UNKNOWN_TAG] * (words - len(places))
    worded = [place for place in places if symbols[place][0].isalpha()]
    after = worded[-1] + 1 if worded else len(symbols)
    return symbols[:after] + missing + symbols[after:]
