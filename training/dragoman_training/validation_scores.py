"""How good a model is on the run's validation pairs."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from sacrebleu.metrics.bleu import BLEU

from dragoman.common.languages import BLEU_TOKENIZERS
from dragoman_training.data.batching import micro_batches
from dragoman_training.data.corpus import Indices
from dragoman_training.greedy import greedy_decode
from dragoman_training.loss import Objective
from dragoman_training.model.pair_batch import Sentences
from dragoman_training.model.transformer import Transformer
from dragoman_training.parsing import in_order
from dragoman_training.parsing.scoring import linearised_f1
from dragoman_training.run import Run

_PASS_TOKENS = 2048


def validate(model: Transformer, run: Run) -> dict[str, float]:
    """Loss and perplexity on all the pairs; greedy BLEU, or a parser's F1, on some of them."""
    loss, surprise = losses(model, run)
    scores = {"loss": loss, "perplexity": perplexity(surprise)}
    if count := min(run.recipe.bleu_sentences, len(run.valid)):
        chosen = np.arange(count, dtype=np.int64) * len(run.valid) // count
        references = run.valid.references()
        scores |= _score(run, _translate(model, run, chosen), [references[i] for i in chosen])
    return scores


def losses(model: Transformer, run: Run) -> tuple[float, float]:
    """The label-smoothed loss and the plain one, for each target token."""
    objective = Objective(model, run.recipe.label_smoothing)
    pairs = np.arange(len(run.valid), dtype=np.int64)
    sums = torch.zeros(2, device=model.device)
    with _evaluating(model):
        for indices in micro_batches(run.valid, pairs, _PASS_TOKENS):
            sums += torch.stack(objective(run.valid.batch(indices, model.device)))
    loss, surprise = (sums / int(run.valid.target.lengths(pairs).sum())).tolist()
    return loss, surprise


def perplexity(surprise: float) -> float:
    return math.inf if surprise > 700 else math.exp(surprise)  # exp raises where it overflows


def bleu(outputs: list[str], references: list[str], language: str) -> float:
    metric = BLEU(tokenize=BLEU_TOKENIZERS.get(language, "13a"), force=True)
    return float(metric.corpus_score(outputs, [references]).score)


def _translate(model: Transformer, run: Run, chosen: Indices) -> list[str]:
    outputs: dict[int, list[int]] = {}
    with _evaluating(model):
        for indices in micro_batches(run.valid, chosen, _PASS_TOKENS):
            source = Sentences.of(run.valid.source.sentences(indices), model.device)
            # A young model often never stops. Far past the reference's length, it scores nothing.
            cap = min(
                run.record.manifest.search.longest_output(source.packing.longest),
                int(run.valid.widths(indices).max()) * 3 // 2 + 5,
            )
            outputs.update(zip(indices, greedy_decode(model, source, cap), strict=True))
    return [run.model.target_vocabulary.decode(outputs[index]) for index in chosen]


def _score(run: Run, outputs: list[str], references: list[str]) -> dict[str, float]:
    manifest = run.record.manifest
    if manifest.task == "parsing":
        brackets = [*map(in_order.to_brackets, outputs)] if manifest.spec.pace else outputs
        return {"f1": linearised_f1(brackets, references)}
    return {"bleu": bleu(outputs, references, manifest.directions[0].target)}


@contextmanager
def _evaluating(model: Transformer) -> Iterator[None]:
    was_training = model.training
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        model.train(was_training)
