"""Labelled bracket F1, by the conventions of evalb with Collins's parameters."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from dragoman_training.parsing.linear import restore, tags
from dragoman_training.parsing.trees import ROOT, Tree, Word

Bracket = tuple[str, int, int]  # a label, its first word, and the word after its last

# Where these attach is a matter of convention, so they don't count as words.
PUNCTUATION = frozenset({",", ":", "``", "''", "."})
_SAME_LABEL = {"PRT": "ADVP"}


@dataclass(frozen=True)
class BracketScore:
    matched: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return 100 * self.matched / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * self.matched / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 200 * self.matched / max(self.predicted + self.gold, 1)


def score_trees(predictions: Iterable[Tree], golds: Iterable[Tree]) -> BracketScore:
    """Score all sentences, whatever their length. The root and the tags are not scored."""
    matched = predicted_total = gold_total = 0
    for prediction, gold in zip(predictions, golds, strict=True):
        # The gold tags say which words are punctuation, in both trees.
        counted = [0, *accumulate(word.tag not in PUNCTUATION for word in gold.words())]
        predicted, wanted = _brackets(prediction, counted), _brackets(gold, counted)
        matched += (predicted & wanted).total()
        predicted_total += predicted.total()
        gold_total += wanted.total()
    return BracketScore(matched, predicted_total, gold_total)


def _brackets(tree: Tree, counted: Sequence[int]) -> Counter[Bracket]:
    """A tree's labelled spans. `counted[i]` is how many of the first i words count."""
    brackets: Counter[Bracket] = Counter()

    def visit(node: Tree | Word, start: int) -> int:
        if isinstance(node, Word):
            return start + 1
        end = start
        for child in node.children:
            end = visit(child, end)
        if node.label != ROOT and counted[start] < counted[end]:
            brackets[_SAME_LABEL.get(node.label, node.label), counted[start], counted[end]] += 1
        return end

    visit(tree, 0)
    return brackets


def linearised_f1(outputs: Sequence[str], references: Sequence[str]) -> float:
    """The F1 of linearised trees. The reference's tags stand in for the words."""
    words = [tags(reference) for reference in references]
    return score_trees(map(restore, outputs, words), map(restore, references, words)).f1


def right_branching(words: Sequence[str]) -> Tree:
    """The baseline: an S over the sentence, and a VP over each shorter suffix of two words or more.

    It needs no model, and its labels are those that English most often has in these places.
    """
    rest: Tree | Word = Word("XX", words[-1])
    for place in reversed(range(len(words) - 1)):
        rest = Tree("VP" if place else "S", (Word("XX", words[place]), rest))
    return Tree(ROOT, (rest,))
