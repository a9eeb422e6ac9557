"""The two linearisations and their grammars, against trees that are built directly."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman_training.parsing import in_order
from dragoman_training.parsing.grammars import BracketGrammar, InOrderGrammar
from dragoman_training.parsing.linear import is_balanced, linearise, restore, tags
from dragoman_training.parsing.trees import ROOT, Tree, Word

END = 99
SEEDED = settings(max_examples=100)

NODES = st.recursive(
    st.builds(Word, st.sampled_from(["NN", ".", "-LRB-", "_", "L"]), st.just("a")),
    lambda nodes: st.builds(
        Tree, st.sampled_from(["S", "NP"]), st.lists(nodes, min_size=1, max_size=4).map(tuple)
    ),
    max_leaves=12,
)
TREES = st.builds(Tree, st.just(ROOT), st.lists(NODES, min_size=1, max_size=2).map(tuple))


def language(kind, symbols, pieces, max_length):
    """Every output that a grammar allows. None may lead to a dead end."""
    grammar = kind(dict(enumerate(symbols)), END)
    unfinished, outputs = [()], set()
    while unfinished:
        history = unfinished.pop()
        allowed = grammar.allowed(pieces, max_length, history)
        assert allowed and len(history) < max_length
        if END in allowed:
            outputs.add(" ".join(symbols[token] for token in history))
        unfinished += [(*history, token) for token in allowed - {END}]
    return outputs


def test_a_tree_is_written_in_order() -> None:
    symbols = in_order.from_brackets("(S (NP PRP )NP (VP VBD )VP . )S")
    assert " ".join(symbols) == "l(NP(PRP L(S l(VP(VBD R r(."
    assert " ".join(in_order.in_step(symbols, [1, 2, 1])) == "l(NP(PRP L(S _ _ l(VP(VBD R r(."


@SEEDED
@given(TREES, st.randoms(use_true_random=False))
def test_any_tree_survives_being_written_in_order(tree, generator) -> None:
    pieces = [generator.randint(1, 3) for _ in tree.words()]
    symbols = in_order.in_step(in_order.from_brackets(linearise(tree)), pieces)
    assert len(symbols) + 1 == in_order.PACE * sum(pieces)
    assert in_order.to_brackets(" ".join(symbols)) == linearise(tree)


def test_a_node_may_have_thousands_of_children() -> None:
    flat = "(S " + "NN " * 3000 + ")S"
    assert in_order.to_brackets(" ".join(in_order.from_brackets(flat))) == flat


@SEEDED
@given(st.lists(st.sampled_from(["l(NN", "r(NP(NN", "L(S", "L", "R(NP", "R", "_", "⁇"])))
def test_symbols_that_spell_no_tree_still_give_balanced_brackets(symbols) -> None:
    brackets = in_order.to_brackets(" ".join(symbols))
    assert is_balanced(brackets)
    assert len(tags(brackets)) == sum(symbol[0] in "lr" for symbol in symbols)


def binary_trees(words):
    if words == 1:
        return ["NN"]
    return [
        f"(S {left} {right} )S"
        for split in range(1, words)
        for left, right in product(binary_trees(split), binary_trees(words - split))
    ]


@pytest.mark.parametrize("pieces", [[1], [3], [1, 1], [2, 1, 3], [1] * 7])
def test_the_in_order_grammar_allows_each_binary_tree_once(pieces) -> None:
    symbols = ["l(NN", "r(NN", "L(S", "R(S", "_"]
    outputs = language(InOrderGrammar, symbols, pieces, 2 * sum(pieces))
    assert sorted(map(in_order.to_brackets, outputs)) == sorted(binary_trees(len(pieces)))


@pytest.mark.parametrize("words", [1, 2, 3])
def test_the_bracket_grammar_allows_just_the_outputs_that_need_no_repair(words) -> None:
    symbols = ["(S", ")S", "(NP", ")NP", "NN"]
    every = (" ".join(each) for length in range(1, 7) for each in product(symbols, repeat=length))
    whole = {
        each
        for each in every
        if each.count("NN") == words and linearise(restore(each, ["a"] * words)) == each
    }
    assert language(BracketGrammar, symbols, [1] * words, max_length=7) == whole
