"""One step of training: gradients summed over passes and processes, then Adam."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from dragoman_training.data.batching import micro_batches
from dragoman_training.data.corpus import Corpus, Indices
from dragoman_training.loss import Objective
from dragoman_training.model.transformer import Transformer
from dragoman_training.processes import Hardware
from dragoman_training.settings import Recipe


@dataclass(frozen=True)
class StepResult:
    loss: float  # label-smoothed, for each target token
    surprise: float  # the plain negative log-likelihood, likewise
    gradient_norm: float
    tokens: int  # in the targets
    applied: bool  # false if the loss or the gradient wasn't finite


def compile_layers(model: Transformer) -> None:
    """Compile each layer, so that a stack's layers share one graph, for batches of any shape."""
    # PyTorch compiles only eight variants of a function, and Table 3 has twenty models.
    torch.compiler.reset()
    # DDP can exchange gradients between the layers' graphs; it has no need to cut them further.
    torch._dynamo.config.optimize_ddp = False
    for layer in (*model.encoder.layers, *model.decoder.layers):
        layer.compile(dynamic=True)


class Learner:
    def __init__(self, model: Transformer, recipe: Recipe, hardware: Hardware) -> None:
        self.model = model.to(hardware.device)
        self.recipe = recipe
        self.hardware = hardware
        self.micro_batch_tokens = hardware.micro_batch_tokens(recipe, model.spec)
        self.parameters = list(model.parameters())
        self.optimiser = torch.optim.AdamW(  # with no weight decay, this is the paper's Adam
            self.parameters,
            betas=(recipe.adam_beta1, recipe.adam_beta2),
            eps=recipe.adam_epsilon,
            weight_decay=recipe.weight_decay,
            fused=True,
        )
        if hardware.compiles(recipe):
            compile_layers(model)
        self.objective: nn.Module = Objective(
            model, recipe.label_smoothing, recipe.guided_alignment
        )
        if hardware.processes > 1:
            self.objective = DistributedDataParallel(self.objective)

    def step(self, corpus: Corpus, pairs: Indices, number: int, rate: float) -> StepResult:
        """Learn from `pairs`, which are the same in every process."""
        self._seed_dropout(number)
        tokens = int(corpus.target.lengths(pairs).sum())
        sums = self._accumulate_gradients(corpus, pairs, tokens)
        loss, surprise = (total / tokens for total in self.hardware.sum_over_processes(sums))
        norm = nn.utils.get_total_norm([p.grad for p in self.parameters if p.grad is not None])
        finite = bool(np.isfinite([loss, norm.item()]).all())
        if finite:
            self._update(rate, norm)
        self.optimiser.zero_grad()
        return StepResult(loss, surprise, norm.item(), tokens, applied=finite)

    def _seed_dropout(self, step: int) -> None:
        """Seed dropout from the step's number, so that a resumed run matches an unbroken one."""
        entropy = np.random.SeedSequence([self.recipe.seed, step, self.hardware.rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))

    def _accumulate_gradients(self, corpus: Corpus, pairs: Indices, tokens: int) -> Tensor:
        """Backpropagate this process's share. Returns its sums of the two losses."""
        share, weight = pairs[self.hardware.rank :: self.hardware.processes], 1.0
        if not len(share):
            share, weight = pairs[:1], 0.0  # each process has to join the exchange of gradients
        # Each token of the step counts alike, and DDP averages where we want the sum.
        scale = weight * self.hardware.processes / tokens
        sums = torch.zeros(2, device=self.hardware.device)
        passes = micro_batches(corpus, share, self.micro_batch_tokens)
        for index, indices in enumerate(passes, 1):
            with self._exchanging_gradients(index == len(passes)):
                with self.hardware.autocast(self.recipe):
                    losses = self.objective(corpus.batch(indices, self.hardware.device))
                (losses.smoothed * scale).backward()
            sums += weight * torch.stack(losses).detach()
        return sums

    def _exchanging_gradients(self, exchange: bool) -> AbstractContextManager[object]:
        if exchange or not isinstance(self.objective, DistributedDataParallel):
            return nullcontext()
        return self.objective.no_sync()

    def _update(self, rate: float, norm: Tensor) -> None:
        if self.recipe.clip_norm and norm > self.recipe.clip_norm:
            nn.utils.clip_grads_with_norm_(self.parameters, self.recipe.clip_norm, norm)
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.optimiser.step()
