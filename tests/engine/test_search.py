from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.errors import EngineError
from tests.support.bundles import END_ID
from tests.support.scripted import (
    WORDS,
    endless_model,
    score,
    scripted_batch,
    search,
    task,
    toy_model,
)


def without_end(tokens):
    return tokens[:-1] if tokens[-1] == END_ID else tokens


def textbook_search(source, beam, alpha, max_length):
    """Every hypothesis that ends within the beam, with no early stop. Best first."""
    alive, ended = [()], []
    for length in range(1, max_length + 1):
        extended = [(*tokens, token) for tokens in alive for token in range(5)]
        extended.sort(key=lambda tokens: -score(source, tokens, 0))
        for tokens in extended[:beam]:
            if (tokens[-1] == END_ID and length > 1) or length == max_length:
                ended.append(tokens)
        alive = [tokens for tokens in extended if tokens[-1] != END_ID][:beam]
    return sorted(ended, key=lambda tokens: -score(source, tokens, alpha))


@pytest.mark.parametrize("alpha", [0, 0.6, 2])
@pytest.mark.parametrize("source", range(6))
def test_a_wide_beam_finds_what_exhaustive_search_finds(source, alpha):
    everything = [(*words, END_ID) for n in (1, 2, 3) for words in product(WORDS, repeat=n)]
    everything += product(WORDS, repeat=4)
    best = sorted(everything, key=lambda tokens: -score((source,), tokens, alpha))[:3]

    results, _ = search(
        task(source, beam_size=320, hypotheses=3, length_penalty=alpha, max_length=4)
    )

    assert [result.tokens for result in results] == [without_end(tokens) for tokens in best]
    assert [result.finished for result in results] == [tokens[-1] == END_ID for tokens in best]
    assert results[0].score == pytest.approx(score((source,), best[0], alpha), abs=1e-5)


@settings(max_examples=80)
@given(st.integers(0, 999), st.integers(2, 6), st.sampled_from([-0.5, 0, 0.6, 1.5]), st.booleans())
def test_early_stopping_changes_no_result(source, beam, alpha, several):
    wanted = beam if several else 1
    expected = textbook_search((source,), beam, alpha, max_length=10)[:wanted]
    options = {"beam_size": beam, "length_penalty": alpha, "hypotheses": wanted}
    results, _ = search(task(source, max_length=10, **options))
    assert [result.tokens for result in results] == [without_end(tokens) for tokens in expected]


def test_it_stops_once_no_live_beam_can_win():
    def confident(source, prefix):
        return np.where(np.arange(5) == (END_ID if len(prefix) >= 2 else 3), -0.01, -9)

    results, backend = search(task(1, max_length=40), confident)
    assert results[0].tokens == (3, 3)
    assert backend.steps == [1, 4, 4]  # and the first step needs only one row


@pytest.mark.parametrize("source", range(10))
def test_beam_one_is_greedy(source):
    tokens = (max(WORDS, key=toy_model((source,), ()).__getitem__),)
    while tokens[-1] != END_ID and len(tokens) < 20:
        tokens += (int(toy_model((source,), tokens).argmax()),)
    results, backend = search(task(source, beam_size=1, max_length=20))
    assert results[0].tokens == without_end(tokens)
    assert backend.copied == 0


def test_an_output_at_its_cap_is_marked_unfinished():
    results, _ = search(task(1, max_length=7), endless_model)
    assert (len(results[0].tokens), results[0].finished) == (7, False)


def test_scores_that_are_not_finite_give_an_error():
    outcome, _ = search(task(1), lambda source, prefix: np.full(5, np.nan))
    assert isinstance(outcome, EngineError) and "not finite" in str(outcome)


def test_a_beam_copies_only_where_histories_differ():
    def branches_once_at_each_step(source, prefix):
        on_best_path = set(prefix) <= {3}
        return np.array(
            [-50, -np.inf, -1 if on_best_path else -50, -0.1 if on_best_path else -9, -50]
        )

    _, backend = search(task(1, beam_size=2, max_length=30), branches_once_at_each_step)
    assert backend.copied == 29  # one position a step, not 1 + 2 + ... + 29


arrivals = st.tuples(st.integers(0, 99), st.integers(1, 9), st.integers(2, 12), st.integers(0, 3))


@settings(max_examples=40)
@given(st.lists(arrivals, min_size=2, max_size=12))
def test_sentences_join_and_leave_a_batch_without_changing_each_other(arrivals):
    batch, _ = scripted_batch(rows=120)
    tasks, done = [], []
    for source, beam, max_length, pause in arrivals:
        tasks.append(task(source, beam_size=beam, hypotheses=beam, max_length=max_length))
        batch.admit(tasks[-1:])
        for _ in range(pause):
            done += batch.step() if batch else []
    while batch:
        done += batch.step()

    assert dict(done) == {each: search(each)[0] for each in tasks}
    assert batch.room == batch.capacity and batch.live_rows == 0
