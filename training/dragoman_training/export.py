"""From a run to a bundle: average the last checkpoints, write the graphs, and check them."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file
from torch import Tensor

from dragoman.engine.engine import Engine
from dragoman.engine.loading.forced_decoding import forced_log_probs
from dragoman.engine.settings import EngineSettings, PrecisionChoice
from dragoman.errors import InputError, ModelError
from dragoman.models.bundle import Bundle, check_replaceable, open_bundle, write_bundle
from dragoman.models.replacing import put_in_place
from dragoman.models.weights import as_floats
from dragoman_training.checkpoints import Checkpoint, Checkpoints
from dragoman_training.log import logger
from dragoman_training.model.pair_batch import PairBatch
from dragoman_training.model.transformer import Transformer
from dragoman_training.processes import local_device
from dragoman_training.run import INIT_FILE, Run, TrainingError, tokenizer_files
from dragoman_training.validation_scores import losses, perplexity

# In nats. Rounding in float32 comes to about 1e-5; a wrong graph is off by 0.1 or more.
TOLERANCE = 5e-3
_INT8_WARNING = 0.1  # mean KL divergence; t5-small, which int8 serves well, has about 0.01
_CHECKED_PAIRS = 3
_CHECKED_TOKENS = 40
_CPU = torch.device("cpu")

Pair = tuple[list[int], list[int]]  # the source whole, and the target without its end mark


def export(run: Run, destination: Path, name: str, average: int | None = None) -> Bundle:
    """Write a run as a bundle, which is moved to `destination` once it has passed its check."""
    check_replaceable(destination)
    if not Checkpoints(run.path).newest_first():
        raise InputError(f"{run.path} has no checkpoint yet")
    checkpoints = Checkpoints(run.path).readable(average or run.recipe.average)
    model, count = average_checkpoints(run, checkpoints, average)
    step = checkpoints[0].progress().step
    origin = f"{run.record.manifest.origin}, step {step}, mean of {count} checkpoint(s)"
    if share := run.recipe.init_share:
        _blend_in_init(model, run, share)
        origin += f", with {share:.0%} of the weights that it started from"
    manifest = run.record.manifest.model_copy(update={"name": name, "origin": origin})

    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".exporting-", dir=destination.parent) as staging:
        path = Path(staging, "bundle")
        bundle = write_bundle(path, manifest, model.weights(), tokenizer_files(run.model))
        check_graphs(bundle, model.cpu(), _sample_pairs(run))
        put_in_place(path, destination)
    return open_bundle(destination)


def average_checkpoints(
    run: Run, newest_first: Sequence[Checkpoint], count: int | None
) -> tuple[Transformer, int]:
    """The mean of the last `count` checkpoints, or else of as many as validate best.

    Early in a run, or after the rate has annealed, older checkpoints only hold the newest back.
    """
    if count and count > len(newest_first):
        logger.warning("%s has only %d checkpoint(s) to average", run.path, len(newest_first))
    chosen = newest_first[: count or run.recipe.average]
    model = Transformer(run.model.spec).to(local_device()).eval()
    best: dict[str, Tensor] = {}
    best_count, best_loss = 0, float("inf")
    for number, mean in enumerate(_running_means(chosen), 1):
        if count is None and len(chosen) > 1:
            model.load_state_dict(mean)
            _, loss = losses(model, run)
            logger.info("The last %d: validation perplexity %.3f", number, perplexity(loss))
            if best and not loss < best_loss:
                continue
            best_loss = loss
        best, best_count = mean, number
    model.load_state_dict(best)
    return model, best_count


def _blend_in_init(model: Transformer, run: Run, share: float) -> None:
    """Interpolate between the tuned and the initial weights (Wortsman and others 2022)."""
    try:
        start = as_floats(load_file(run.path / INIT_FILE))
    except (OSError, SafetensorError):
        raise TrainingError(f"{run.path / INIT_FILE} is missing or damaged") from None
    tuned = model.weights()
    model.load_weights({name: (1 - share) * tuned[name] + share * start[name] for name in tuned})


def _running_means(checkpoints: Sequence[Checkpoint]) -> Iterator[dict[str, Tensor]]:
    """The mean of the first one, two, three... checkpoints, reading one at a time."""
    mean: dict[str, Tensor] = {}
    for number, checkpoint in enumerate(checkpoints, 1):
        weights = checkpoint.weights()
        if number == 1:
            mean = weights
        else:
            mean = {name: mean[name].lerp(weights[name], 1 / number) for name in mean}
        yield mean


def check_graphs(bundle: Bundle, model: Transformer, pairs: Sequence[Pair]) -> None:
    """Compare the engine with PyTorch over the whole vocabulary, at every step of some pairs."""
    expected = np.concatenate([_log_probs(model, *pair) for pair in pairs])
    difference = np.abs(_engine_log_probs(bundle, pairs, "float32") - expected).max()
    if not difference <= TOLERANCE:
        raise ModelError(
            f"the ONNX graphs differ from PyTorch by {difference:.2g} nats, so nothing was exported"
        )
    rounded = _engine_log_probs(bundle, pairs, "int8")
    divergence = (np.exp(expected) * (expected - rounded)).sum(axis=1).mean()
    logger.info(
        "The graphs agree with PyTorch: float32 within %.1e nats, int8 at a KL divergence of %.1e",
        difference,
        divergence,
    )
    if not divergence <= _INT8_WARNING:
        logger.warning("int8 changes this model noticeably; evaluate it with --precision float32")
    Engine([bundle]).close()  # builds the graphs that this machine would serve with


def _sample_pairs(run: Run) -> list[Pair]:
    """Validation pairs, cut so that they fit the engine's limits."""
    indices = np.arange(min(_CHECKED_PAIRS, len(run.valid)), dtype=np.int64)
    sides = (run.valid.source.sentences(indices), run.valid.target.sentences(indices))
    return [
        (source[-_CHECKED_TOKENS:].tolist(), target[:-1][:_CHECKED_TOKENS].tolist())
        for source, target in zip(*sides, strict=True)
    ]


@torch.no_grad()
def _log_probs(model: Transformer, source: list[int], target: list[int]) -> NDArray[np.float32]:
    """[len(target) + 1, vocabulary - 1]: padding, which has no probability, is left out."""
    states = model(PairBatch.of([source], [[*target, model.spec.end_id]], _CPU))
    return np.delete(model.logits(states).log_softmax(1).numpy(), model.spec.pad_id, axis=1)


def _engine_log_probs(
    bundle: Bundle, pairs: Sequence[Pair], precision: PrecisionChoice
) -> NDArray[np.float32]:
    settings = EngineSettings(device="cpu", precision=precision)
    rows = np.concatenate([forced_log_probs(bundle, *pair, settings) for pair in pairs])
    return np.delete(rows, bundle.spec.pad_id, axis=1)
