"""Finds each row's likely tokens at a fraction of the cost of scoring the whole vocabulary.

The output projection is the largest product of a step, and nearly all of it is spent on tokens that
have no chance. So only the *common* tokens are always scored. The *rare* ones are first estimated
through a low-rank copy of the projection, and the best few of each row are then scored exactly.
Every token stays within reach, and a row's list depends on nothing but that row.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.graph.layout import LANES, PANEL
from dragoman.engine.graph.projection import Floats

Tokens = NDArray[np.int64]

RESCORED = 64  # rare tokens that get an exact score, for each row
PILE = PANEL  # the rare tokens fill whole piles, or whole panels of the compiled product

_COMMON = 2048
_RANKS = (1 / 4, 3 / 8)  # of d_model; tried in this order
_TOLERATED_MISSES = 0.01  # the share of trial states whose best token may be missed


@dataclass(frozen=True)
class Shortlist:
    common: Tokens
    rare: Tokens
    reduce: Floats  # [rank, d_model + 1]; the last column is a bias
    expand: Floats  # [rare, rank]


def fit_shortlist(weight: Floats, bias: Floats, states: Floats) -> Shortlist | None:
    """Fit a shortlist on most of some decoder states. None if it misses too often on the rest."""
    # With a constant 1 appended to each state, the bias is one more column of the projection.
    weight = np.column_stack([weight, bias - np.median(bias)])
    states = np.column_stack([states, np.ones(len(states), np.float32)])
    trial = np.arange(len(states)) % 4 == 0

    by_likelihood = _rank_tokens(weight, states[~trial])
    common, rare = np.split(by_likelihood, [_COMMON + (len(weight) - _COMMON) % PILE])
    reduce, expand = _factorise(weight[rare], states[~trial])
    for share in _RANKS:
        rank = -(-int(share * (weight.shape[1] - 1)) // LANES) * LANES
        shortlist = Shortlist(common, rare, reduce[:rank], expand[:, :rank])
        if miss_rate(shortlist, weight, states[trial]) <= _TOLERATED_MISSES:
            return shortlist
    return None


def is_worth_a_shortlist(vocabulary_size: int) -> bool:
    return vocabulary_size >= 8 * _COMMON


def miss_rate(shortlist: Shortlist, weight: Floats, states: Floats) -> float:
    """The share of states whose best token is rare, and is estimated too low to be scored."""
    best = np.concatenate([(part @ weight.T).argmax(axis=1) for part in _in_parts(states)])
    rows, columns = np.nonzero(best[:, None] == shortlist.rare)
    estimates = states[rows] @ shortlist.reduce.T @ shortlist.expand.T
    ahead = (estimates > estimates[np.arange(len(rows)), columns, None]).sum(axis=1)
    return float((ahead >= RESCORED).sum() / len(states))


def _rank_tokens(weight: Floats, states: Floats) -> Tokens:
    """Tokens by mean probability, at a high temperature, so that the probes matter less."""
    total = np.zeros(len(weight), np.float32)
    for part in _in_parts(states):
        logits = part @ weight.T / 3
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        total += (odds / odds.sum(axis=1, keepdims=True)).sum(axis=0)
    return np.argsort(-total, kind="stable")


def _factorise(weight: Floats, states: Floats) -> tuple[Floats, Floats]:
    """Factorise `weight` as `expand @ reduce`, less a common term, which changes no ranking.

    Components come in the order of their effect on the logits of states like these: it is the
    singular value decomposition of the weights, in the space where the states have unit variance.
    """
    moments = states.T.astype(np.float64) @ states / len(states)
    # Real text strays from the probes, so trust the correlations only in part.
    moments = 0.7 * moments + np.diag(0.3 * moments.diagonal() + 1e-12)
    root = np.linalg.cholesky(moments)
    whitened = (weight - weight.mean(axis=0)) @ root.astype(np.float32)
    energies, directions = np.linalg.eigh((whitened.T @ whitened).astype(np.float64))
    directions = directions[:, ::-1]
    # Both factors will be rounded to 8 bits, so each takes half of a component's magnitude.
    balance = np.maximum(energies[::-1], 1e-12 * energies.max()) ** 0.25
    reduce = np.linalg.solve(root.T, directions * balance).T
    return reduce.astype(np.float32), whitened @ (directions / balance).astype(np.float32)


def _in_parts(states: Floats) -> list[Floats]:
    """Split the states, since all their logits at once would take hundreds of megabytes."""
    return [states[start : start + 128] for start in range(0, len(states), 128)]
