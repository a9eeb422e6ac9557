"""Parsing with an exported model. It runs on the serving engine, so it needs no PyTorch."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

from dragoman.common.copies import replacing
from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.models.bundle import Bundle
from dragoman_training.engine_search import decode_all, model_for, search_options
from dragoman_training.log import logger
from dragoman_training.parsing import in_order
from dragoman_training.parsing.grammars import BracketGrammar, InOrderGrammar
from dragoman_training.parsing.linear import linearise, restore
from dragoman_training.parsing.scoring import right_branching, score_trees
from dragoman_training.parsing.tokens import encode_words, tree_symbols
from dragoman_training.parsing.trees import ROOT, Tree

Words = Sequence[str]

_LONGEST_PART = 256  # in tokens. The parser recipes train on no sentence that is longer.
_STOPS = frozenset(".!?;")


class _Part(NamedTuple):
    """As much of a sentence as is parsed at once: nearly always, all of it."""

    words: Words
    pieces: Sequence[list[int]]  # of each word


def words_of(tree: Tree) -> list[str]:
    return [word.text for word in tree.words()]


def write_parallel_text(trees: Sequence[Tree], words_path: Path, symbols_path: Path) -> None:
    """A treebank as the two files that `dragoman train` takes."""
    sides = {
        words_path: (" ".join(words_of(tree)) for tree in trees),
        symbols_path: (linearise(tree) for tree in trees),
    }
    for path, lines in sides.items():
        with replacing(path) as new:
            new.stream.write("".join(f"{line}\n" for line in lines).encode())


def parse(
    bundle: Bundle, sentences: Sequence[Words], settings: EngineSettings, beam_size: int | None
) -> list[Tree]:
    """A well-formed tree for each tokenised sentence. One that is too long is parsed in parts."""
    if bundle.manifest.task != "parsing":
        raise ModelError(f"{bundle.name} is a {bundle.manifest.task} model, not a parser")
    limit = _most_pieces(bundle)
    parts = [_cut(words, encode_words(bundle, words), limit) for words in sentences]
    for words, its_parts in zip(sentences, parts, strict=True):
        if len(its_parts) > 1:
            logger.warning(
                'The sentence "%.40s..." has over %d tokens, so it is parsed in %d parts',
                *(" ".join(words), limit, len(its_parts)),
            )
    trees = iter(_search(bundle, [*chain(*parts)], settings, beam_size))
    return [
        Tree(ROOT, tuple(child for _ in its_parts for child in next(trees).children))
        for its_parts in parts
    ]


def _most_pieces(bundle: Bundle) -> int:
    """The longest part of a sentence, without its end mark."""
    spec = bundle.spec
    if spec.positions != "learned":
        return _LONGEST_PART - 1
    return min(_LONGEST_PART, spec.learned_positions // in_order.PACE) - 1


def _cut(words: Words, pieces: Sequence[list[int]], limit: int) -> list[_Part]:
    """Parts of at most `limit` pieces, which end with a sentence's final mark where they can."""
    pieces = [each[:limit] for each in pieces]
    totals = [0, *accumulate(map(len, pieces))]
    parts, start = [], 0
    while start < len(words):
        end = bisect_right(totals, totals[start] + limit) - 1
        if end < len(words):
            end = max((at + 1 for at in range(start, end) if words[at] in _STOPS), default=end)
        parts.append(_Part(words[start:end], pieces[start:end]))
        start = end
    return parts


def _search(
    bundle: Bundle, parts: Sequence[_Part], settings: EngineSettings, beam_size: int | None
) -> list[Tree]:
    symbols = tree_symbols(bundle)
    grammar = (InOrderGrammar if bundle.spec.pace else BracketGrammar)(symbols, bundle.spec.end_id)
    options = search_options(bundle, beam_size)
    sources = [[*chain(*part.pieces)] for part in parts]
    with model_for(bundle, sources, settings) as handle:
        requests = []
        for part, source in zip(parts, sources, strict=True):
            max_length = handle.longest_output(len(source))
            allowed = partial(grammar.allowed, [*map(len, part.pieces)], max_length)
            requests.append(([source], replace(options, grammar=allowed)))
        beams = decode_all(handle, requests)
    outputs = (" ".join(symbols.get(token, "") for token in beam[0].tokens) for beam in beams)
    return [
        restore(in_order.to_brackets(output) if bundle.spec.pace else output, part.words)
        for output, part in zip(outputs, parts, strict=True)
    ]


def report(trees: Sequence[Tree], golds: Sequence[Tree]) -> str:
    baseline = [right_branching(words_of(gold)) for gold in golds]
    scores = {"model": score_trees(trees, golds), "right-branching": score_trees(baseline, golds)}
    return "\n".join(
        f"{name}: F1 = {score.f1:.2f}  precision {score.precision:.2f}, recall {score.recall:.2f}"
        for name, score in scores.items()
    )
