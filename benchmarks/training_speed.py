"""Dragoman's training step beside `torch.nn.Transformer` of the same size in a plain loop.

    python -m benchmarks.training_speed --train train.en train.de --threads 2

Both learn from the same batches, with the same dropout in the same places, label smoothing and
clipping. Each has a process of its own, since ours tunes its process. They take turns, a step
at a time, so that a change in the machine's speed falls on both alike.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear
from torch.nn.utils.rnn import pad_sequence

from dragoman.models.positions import sinusoids
from dragoman.models.spec import ModelSpec
from dragoman_training.data.batching import Position, micro_batches, steps
from dragoman_training.data.corpus import Indices, Side
from dragoman_training.data.text import ParallelText
from dragoman_training.learner import Learner
from dragoman_training.model.transformer import Transformer
from dragoman_training.preparation import TrainingJob, prepare
from dragoman_training.processes import Hardware, local_device, tune_process
from dragoman_training.run import Run
from dragoman_training.settings import Recipe, parse_overrides
from dragoman_training.training_plan import parameter_count, plan

RATE = 1e-4
UNTIMED_STEPS = 3

StepFunction = Callable[[Indices, int], object]


class PlainTransformer(nn.Module):
    def __init__(self, spec: ModelSpec, recipe: Recipe) -> None:
        super().__init__()
        self.spec = spec
        self.embedding = nn.Embedding(spec.source_vocabulary_size, spec.d_model)
        nn.init.normal_(self.embedding.weight, std=spec.d_model**-0.5)
        self.positions = nn.Buffer(torch.from_numpy(sinusoids(spec, recipe.max_length)))
        self.dropout = nn.Dropout(recipe.dropout)
        self.core = nn.Transformer(
            spec.d_model,
            spec.heads,
            spec.encoder_layers,
            spec.decoder_layers,
            spec.d_ff,
            recipe.dropout,
            batch_first=True,
            norm_first=spec.norm_place == "pre",
        )
        # It has two more kinds of dropout than the paper, which would slow it unfairly.
        for layer in (*self.core.encoder.layers, *self.core.decoder.layers):
            layer.dropout = nn.Identity()
        for module in self.core.modules():
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = recipe.attention_dropout

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        padding = source == self.spec.pad_id
        future = nn.Transformer.generate_square_subsequent_mask(target.shape[1], target.device)
        states = self.core(
            self._embed(source),
            self._embed(target),
            tgt_mask=future,
            tgt_is_causal=True,
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
        )
        return linear(states, self.embedding.weight)

    def _embed(self, ids: Tensor) -> Tensor:
        embedded = self.embedding(ids) * self.spec.embedding_scale
        dropped: Tensor = self.dropout(embedded + self.positions[: ids.shape[1]])
        return dropped


def plain_loop(run: Run, hardware: Hardware) -> StepFunction:
    spec, recipe = run.model.spec, run.recipe
    model = PlainTransformer(spec, recipe).to(hardware.device)
    optimiser = torch.optim.Adam(model.parameters(), RATE, betas=(0.9, 0.98), eps=1e-9)
    limit = hardware.micro_batch_tokens(recipe, spec)

    def padded(side: Side, pairs: Indices) -> Tensor:
        rows = [torch.tensor(ids, dtype=torch.int64) for ids in side.sentences(pairs)]
        return pad_sequence(rows, batch_first=True, padding_value=spec.pad_id).to(hardware.device)

    def step(pairs: Indices, _number: int) -> float:
        tokens, total = (
            int(run.train.target.lengths(pairs).sum()),
            torch.zeros((), device=hardware.device),
        )
        for part in micro_batches(run.train, pairs, limit):
            source, labels = padded(run.train.source, part), padded(run.train.target, part)
            shifted = nn.functional.pad(labels[:, :-1], (1, 0), value=spec.start_id)
            with hardware.autocast(recipe):
                loss = cross_entropy(
                    model(source, shifted).flatten(0, 1),
                    labels.flatten(),
                    ignore_index=spec.pad_id,
                    label_smoothing=recipe.label_smoothing,
                    reduction="sum",
                )
            torch.autograd.backward(loss / tokens)
            total += loss.detach()
        if recipe.clip_norm:
            nn.utils.clip_grad_norm_(model.parameters(), recipe.clip_norm)
        optimiser.step()
        optimiser.zero_grad()
        return float(total)

    return step


def dragoman(run: Run, hardware: Hardware) -> StepFunction:
    tune_process()
    model = Transformer(run.model.spec, run.recipe.dropout, run.recipe.attention_dropout)
    learner = Learner(model, run.recipe, hardware)
    return lambda pairs, number: learner.step(run.train, pairs, number, RATE)


_step: StepFunction  # each process has its own


def start(trainer: Callable[[Run, Hardware], StepFunction], run: Run, threads: int) -> None:
    global _step
    torch.set_num_threads(threads)
    warnings.filterwarnings("ignore", "enable_nested_tensor")  # which concerns only inference
    _step = trainer(run, Hardware(local_device()))


def time_step(pairs: Indices, number: int, cpu_time: bool) -> float:
    clock = time.process_time if cpu_time else time.perf_counter
    started = clock()
    _step(pairs, number)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    seconds = clock() - started
    time.sleep(0.05)  # idle OpenMP threads spin for a while, and would slow the other's turn
    return seconds


def first_batches(run: Run, recipe: Recipe, count: int) -> list[Indices]:
    return [step.pairs for step in islice(steps(run.train, recipe, Position()), count)]


def padding_share(run: Run, recipe: Recipe, count: int) -> float:
    limit = Hardware(local_device()).micro_batch_tokens(recipe, run.model.spec)
    lengths = [
        side.lengths(part)
        for pairs in first_batches(run, recipe, count)
        for part in micro_batches(run.train, pairs, limit)
        for side in (run.train.source, run.train.target)
    ]
    return 1 - sum(each.sum() for each in lengths) / sum(len(each) * each.max() for each in lengths)


def compare(run: Run, recipe: Recipe, options: argparse.Namespace) -> str:
    batches = first_batches(run, recipe, UNTIMED_STEPS + options.steps)
    changed = Run(run.path, run.record.model_copy(update={"recipe": recipe}))
    spawn = get_context("spawn")
    with (
        ProcessPoolExecutor(1, spawn, start, (plain_loop, changed, options.threads)) as theirs,
        ProcessPoolExecutor(1, spawn, start, (dragoman, changed, options.threads)) as ours,
    ):
        seconds = [
            [each.submit(time_step, pairs, n, options.cpu_time).result() for each in (theirs, ours)]
            for n, pairs in enumerate(batches)
        ]
    tokens = sum(run.train.target.lengths(pairs).sum() for pairs in batches[UNTIMED_STEPS:])
    plain, fast = tokens / np.sum(seconds[UNTIMED_STEPS:], axis=0)
    padding = padding_share(run, recipe, len(batches))
    speeds = f"{plain:.0f} | {fast:.0f} | {fast / plain:.2f}"
    return f"| {recipe.length_groups} | {padding:.0%} | {speeds} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--train", nargs=2, type=Path, required=True, metavar=("SRC", "TGT"))
    parser.add_argument("--recipe", default="tiny")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options = parser.parse_args()

    recipe = plan(options.recipe, "de", parse_overrides(options.set), None).recipe
    text = ParallelText(*options.train)
    with tempfile.TemporaryDirectory() as folder:
        names = {"recipe_name": options.recipe, "source": "en", "target": "de"}
        run = prepare(TrainingJob(**names, recipe=recipe, train=text, valid=text, out=Path(folder)))
        print(
            f"{options.recipe}, {parameter_count(run.model.spec):,} parameters, torch "
            f"{torch.__version__} on {local_device()}, {options.threads} threads; target tokens/s\n"
        )
        print(
            "| Length groups | Padding | nn.Transformer | Dragoman | Ratio |\n" + "|---" * 5 + "|"
        )
        # One group a step is the plain loop's best case: it leaves the least padding.
        for groups in sorted({recipe.length_groups, 1}, reverse=True):
            print(compare(run, recipe.but(length_groups=groups), options), flush=True)


if __name__ == "__main__":
    main()
