"""Parsing with an exported model. It runs on the serving engine, so it needs no PyTorch."""

from collections.abc import Sequence
from pathlib import Path

from dragoman.common.files import atomic_file
from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.model.bundle import Bundle
from dragoman_training.engine_search import search
from dragoman_training.parsing.linear import is_balanced, linearise, restore, tags
from dragoman_training.parsing.scoring import right_branching, score_trees
from dragoman_training.parsing.trees import Tree, escape

Words = Sequence[str]


def words_of(tree: Tree) -> list[str]:
    return [word.text for word in tree.words()]


def write_parallel_text(trees: Sequence[Tree], words_path: Path, symbols_path: Path) -> None:
    """A treebank as the two files that `dragoman train` takes."""
    sides = {
        words_path: (" ".join(words_of(tree)) for tree in trees),
        symbols_path: (linearise(tree) for tree in trees),
    }
    for path, lines in sides.items():
        with atomic_file(path) as temporary:
            temporary.write_bytes("".join(f"{line}\n" for line in lines).encode())


def parse(
    bundle: Bundle, sentences: Sequence[Words], settings: EngineSettings, beam_size: int | None
) -> list[Tree]:
    """A well-formed tree for each tokenised sentence."""
    if bundle.manifest.task != "parsing":
        raise ModelError(f"{bundle.name} is a {bundle.manifest.task} model, not a parser")
    sources = [bundle.source_vocabulary.encode(escape(" ".join(words))) for words in sentences]
    trees = []
    for words, beam in zip(sentences, search(bundle, sources, settings, beam_size), strict=True):
        outputs = [bundle.target_vocabulary.decode(each.tokens) for each in beam]
        trees.append(restore(least_faulty(outputs, len(words)), words))
    return trees


def least_faulty(best_first: Sequence[str], words: int) -> str:
    """The best output among those that need the least repair."""
    return min(
        best_first,
        key=lambda output: (abs(len(tags(output)) - words), not is_balanced(output)),
        default="",
    )


def report(trees: Sequence[Tree], golds: Sequence[Tree]) -> str:
    baseline = [right_branching(words_of(gold)) for gold in golds]
    scores = {"model": score_trees(trees, golds), "right-branching": score_trees(baseline, golds)}
    return "\n".join(
        f"{name}: F1 = {score.f1:.2f}  precision {score.precision:.2f}, recall {score.recall:.2f}"
        for name, score in scores.items()
    )
