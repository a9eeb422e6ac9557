"""Constituency trees, and their bracketed form in a treebank."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dragoman.common.encodings import decode
from dragoman.common.files import read_bytes
from dragoman.errors import InputError

ROOT = "ROOT"
_EMPTY_ELEMENT = "-NONE-"
_DEEPEST = 200  # far beyond any sentence, and within Python's limit on recursion
_TOKEN = re.compile(r"[()]|[^\s()]+")


@dataclass(frozen=True)
class Word:
    tag: str
    text: str

    def __str__(self) -> str:
        return f"({self.tag} {escape(self.text)})"


@dataclass(frozen=True)
class Tree:
    label: str
    children: tuple["Tree | Word", ...]

    def __str__(self) -> str:
        return f"({self.label} {' '.join(map(str, self.children))})"

    def words(self) -> Iterator[Word]:
        for child in self.children:
            yield from child.words() if isinstance(child, Tree) else (child,)


def escape(word: str) -> str:
    """Spell out a word's brackets as treebanks do, to tell them from the tree's."""
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def unescape(word: str) -> str:
    return word.replace("-LRB-", "(").replace("-RRB-", ")")


def read_treebank(path: Path | bytes, encoding: str | None = None) -> list[Tree]:
    """The trees of a file, given its path or its content."""
    name, data = (str(path), read_bytes(path)) if isinstance(path, Path) else ("the input", path)
    try:
        trees = parse_trees(decode(data, encoding, name).text)
    except _MalformedError as error:
        raise InputError(f"{name} is not a treebank: {error}") from None
    if not trees:
        raise InputError(f"{name} holds no trees")
    return trees


class _MalformedError(InputError):
    """Brackets that don't make a tree."""


def parse_trees(text: str) -> list[Tree]:
    """Trees in Penn Treebank brackets, on one line or many, each under a ROOT.

    As is usual for parsing, function tags (the -SBJ of NP-SBJ) and empty elements are dropped.
    """
    trees: list[Tree] = []
    open_nodes: list[list[str | Tree | Word]] = []
    for number, line in enumerate(text.split("\n"), 1):
        for token in _TOKEN.findall(line):
            if token == "(":
                if len(open_nodes) == _DEEPEST:
                    raise _MalformedError(f"line {number} nests over {_DEEPEST} deep")
                open_nodes.append([])
            elif not open_nodes:
                raise _MalformedError(f"line {number} has {token[:20]!r} outside any bracket")
            elif token != ")":
                open_nodes[-1].append(token)
            elif node := _node(open_nodes.pop(), number):
                if open_nodes:
                    open_nodes[-1].append(node)
                else:
                    trees.append(_rooted(node))
    if open_nodes:
        raise _MalformedError("its last tree is never closed")
    return trees


def _node(items: list[str | Tree | Word], line: int) -> Tree | Word | None:
    """What a pair of brackets holds, or None if that has no words."""
    match items:
        case [str(tag), str(text)]:
            return None if tag == _EMPTY_ELEMENT else Word(tag, text)
        case [str(label), *rest]:
            label = re.split(r"(?<=\w)[-=|]", label)[0]
        case _:
            label, rest = ROOT, items  # the Penn Treebank's outer bracket has no label
    children = tuple(item for item in rest if not isinstance(item, str))
    if len(children) < len(rest):
        raise _MalformedError(f"line {line} has a word without a tag of its own")
    return Tree(label, children) if children else None


def _rooted(node: Tree | Word) -> Tree:
    is_root = isinstance(node, Tree) and node.label in (ROOT, "TOP")
    return Tree(ROOT, node.children if is_root and isinstance(node, Tree) else (node,))
