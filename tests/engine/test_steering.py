"""Required phrases, forbidden repeats and grammars, against exhaustive search."""

from itertools import product

import numpy as np
import pytest

from tests.support.bundles import END_ID
from tests.support.scripted import WORDS, score, scripted_batch, search, task, toy_model

A, B, C, D = WORDS


def count(phrase, tokens):
    return "".join(map(str, tokens)).count("".join(map(str, phrase)))


def has_repeat(tokens, size):
    runs = [tokens[at : at + size] for at in range(len(tokens) - size + 1)]
    return len(set(runs)) < len(runs)


def ascending(history):
    return {END_ID, *(word for word in WORDS if word > history[-1])} if history else set(WORDS)


@pytest.mark.parametrize("source", range(4))
@pytest.mark.parametrize(
    ("steering", "allows"),
    [
        ({"required": (((A, B),),)}, lambda tokens: count((A, B), tokens)),
        ({"required": (((C,),), ((C,),))}, lambda tokens: tokens.count(C) >= 2),
        ({"required": (((A, A), (D,)),)}, lambda tokens: count((A, A), tokens) or D in tokens),
        ({"no_repeat_ngram": 1}, lambda tokens: not has_repeat(tokens, 1)),
        ({"no_repeat_ngram": 2}, lambda tokens: not has_repeat(tokens, 2)),
        ({"grammar": ascending}, lambda tokens: list(tokens) == sorted(set(tokens))),
    ],
)
def test_a_wide_beam_finds_the_best_translation_that_is_allowed(source, steering, allows):
    allowed = [words for n in (1, 2, 3) for words in product(WORDS, repeat=n) if allows(words)]
    best = max(allowed, key=lambda words: score((source,), (*words, END_ID), 0))
    options = {"beam_size": 320, "hypotheses": 320, "length_penalty": 0}
    results, _ = search(task(source, max_length=4, **options, **steering))
    finished = [result.tokens for result in results if result.finished]
    assert finished[0] == best and set(finished) == set(allowed)


@pytest.mark.parametrize("source", range(20))
def test_a_narrow_beam_writes_every_required_phrase(source):
    results, _ = search(task(source, max_length=40, required=(((A, B, A),), ((D, D),))))
    assert results[0].finished
    assert count((A, B, A), results[0].tokens) and count((D, D), results[0].tokens)


def test_a_phrase_that_the_model_never_offers_is_written_before_the_end():
    def reluctant(source, prefix):
        log_probs = np.linspace(-10, -20, 60)
        log_probs[END_ID if len(prefix) >= 2 else 7] = -0.01
        return log_probs

    results, _ = search(task(1, max_length=20, required=(((58, 59),),)), reluctant)
    assert (results[0].tokens, results[0].finished) == ((7, 7, 58, 59), True)


@pytest.mark.parametrize("beam_size", [1, 4])
def test_a_grammar_is_obeyed_where_the_model_offers_nothing_that_it_allows(beam_size):
    def grammar(history):
        return {58, 59} if len(history) < 3 else {END_ID}

    steered = task(1, max_length=20, beam_size=beam_size, grammar=grammar)
    results, _ = search(steered, lambda source, prefix: np.linspace(-1, -20, 60))
    assert (results[0].tokens, results[0].finished) == ((58, 58, 58), True)


def test_a_steered_sentence_and_its_neighbours_do_not_affect_each_other():
    def tasks():
        steered = [task(n, max_length=20, required=(((B, C),),), no_repeat_ngram=3) for n in (1, 2)]
        return [task(3, beam_size=1), steered[0], task(4, beam_size=7), steered[1]]

    batch, _ = scripted_batch(16, toy_model)
    together = tasks()
    batch.admit(together)
    outcomes = {}
    while batch:
        outcomes |= dict(batch.step())
    assert [outcomes[each] for each in together] == [search(each)[0] for each in tasks()]
