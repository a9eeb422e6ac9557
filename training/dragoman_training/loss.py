"""The label-smoothed loss (section 5.4 of the paper), fused with the output projection.

The logits, [tokens, vocabulary], are by far the largest tensor of a step, and autograd would hold
several of that size. But their gradient is known in closed form: the predicted distribution less
the wanted one. So we take a few rows at a time, and send each chunk's gradient back through the
projection at once. Nothing is computed twice, and no more than a chunk is ever in memory.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from dragoman_training.model.pair_batch import PairBatch
from dragoman_training.model.transformer import Transformer

# A CPU wants chunks that stay in its cache; a GPU wants few, large kernels.
_CPU_CHUNK_ROWS = 256
_GPU_CHUNK_ROWS = 4096
_LEAST_ATTENTION = 1e-6  # keeps the logarithm finite


class Losses(NamedTuple):
    """Sums over a batch's target tokens, in nats."""

    smoothed: Tensor  # what training minimises
    surprise: Tensor  # the plain negative log-likelihood, for perplexity; it has no gradient


class Objective(nn.Module):
    """A model with its loss: the unit that DistributedDataParallel wraps."""

    def __init__(self, model: Transformer, smoothing: float, guidance: float = 0.0) -> None:
        super().__init__()
        self.model = model
        self.smoothing = smoothing
        self.guidance = guidance

    def forward(self, batch: PairBatch) -> Losses:
        model = self.model
        alignment: list[Tensor] | None = [] if self.guidance else None
        tensors = (
            model(batch, alignment),
            model.output_weight,
            model.output.bias,
            batch.target.ids,
        )
        options = (self.smoothing, model.spec.pad_id, torch.is_grad_enabled())
        loss, surprise = _ProjectedLoss.apply(*tensors, *options)  # type: ignore[no-untyped-call]
        if alignment and batch.links is not None:
            loss = loss + self.guidance * misalignment(alignment[0], batch.links)
        return Losses(loss, surprise)


def misalignment(attention: Tensor, links: Tensor) -> Tensor:
    """Guided alignment (Chen and others 2016): attention's cross-entropy with the given links."""
    on_link = attention.gather(1, links.clamp(min=0)[:, None]).squeeze(1)
    return -((on_link + _LEAST_ATTENTION).log() * (links >= 0)).sum()


class _ProjectedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        labels: Tensor,
        smoothing: float,
        pad_id: int,
        wants_gradients: bool,
    ) -> tuple[Tensor, Tensor]:
        state_gradient = torch.empty_like(states)
        weight_gradient = torch.zeros_like(weight) if ctx.needs_input_grad[1] else None
        bias_gradient = None if bias is None else torch.zeros_like(bias)
        states, weight = _as_autocast_would(states), _as_autocast_would(weight)
        smoothed, surprise = (torch.zeros((), device=states.device) for _ in range(2))
        # The right token should get 1 - smoothing; all the others but padding share the rest.
        wrong_share = smoothing / (len(weight) - 2)
        right_excess = 1 - smoothing - wrong_share

        chunk_rows = _CPU_CHUNK_ROWS if states.is_cpu else _GPU_CHUNK_ROWS
        for start in range(0, len(states), chunk_rows):
            rows = slice(start, start + chunk_rows)
            right = (torch.arange(len(labels[rows]), device=labels.device), labels[rows])
            logits = functional.linear(states[rows], weight, bias)
            logits[:, pad_id] = -torch.inf
            log_probs = logits.log_softmax(1, dtype=torch.float32)
            log_probs[:, pad_id] = 0  # leaves it out of the sum
            right_log_prob = log_probs[right].sum()
            surprise -= right_log_prob
            smoothed -= right_excess * right_log_prob + wrong_share * log_probs.sum()
            if not wants_gradients:
                continue

            logit_gradient = log_probs.exp_().sub_(wrong_share)
            logit_gradient[right] -= right_excess
            logit_gradient[:, pad_id] = 0
            if bias_gradient is not None:
                bias_gradient += logit_gradient.sum(0)
            logit_gradient = logit_gradient.to(weight.dtype)
            state_gradient[rows] = logit_gradient @ weight
            if weight_gradient is not None:
                _add_product(weight_gradient, logit_gradient.T, states[rows])

        ctx.save_for_backward(state_gradient, weight_gradient, bias_gradient)
        ctx.mark_non_differentiable(surprise)
        return smoothed, surprise

    @staticmethod
    def backward(ctx: Any, *output_gradients: Tensor) -> tuple[Tensor | None, ...]:
        scale = output_gradients[0]
        gradients = [None if saved is None else saved * scale for saved in ctx.saved_tensors]
        return *gradients, None, None, None, None


def _as_autocast_would(tensor: Tensor) -> Tensor:
    """Cast once, and not again for each chunk."""
    device = tensor.device.type
    return (
        tensor.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else tensor
    )


def _add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    if left.dtype == total.dtype:
        total.addmm_(left, right)  # needs no temporary of the embedding's size
    else:
        total += left @ right
