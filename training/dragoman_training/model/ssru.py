"""The SSRU (Kim and others 2019), which stands in for a decoder's self-attention.

    forget = sigmoid(x Wf + bf)
    cell = forget * cell_before + (1 - forget) * (x W)      the first cell_before is zero
    update = relu(cell)

No gate reads the cell. So training projects all the tokens at once, and only a scan is left.
"""

from typing import Any

import torch
from torch import Tensor, nn

from dragoman.models.spec import ModelSpec
from dragoman_training.model.packed_sentences import Packing


class Ssru(nn.Module):
    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        self.input = nn.Linear(spec.d_model, spec.d_model, bias=False)
        self.forget = nn.Linear(spec.d_model, spec.d_model, spec.linear_bias)

    def forward(self, states: Tensor, packing: Packing) -> Tensor:
        """Run whole sentences at once. They lie end to end, so each first token keeps nothing."""
        forget, new = self._forget_and_new(states)
        cells: Tensor = scan(forget * (packing.positions > 0)[:, None], new, packing.longest)
        return cells.relu()

    def next_cell(self, states: Tensor, cell: Tensor | None) -> Tensor:
        """Advance the cell by one token of each sentence."""
        forget, new = self._forget_and_new(states)
        return new if cell is None else forget * cell + new

    def _forget_and_new(self, states: Tensor) -> tuple[Tensor, Tensor]:
        forget = self.forget(states).float().sigmoid()  # bfloat16 would round a long memory to 1
        return forget, (1 - forget) * self.input(states)


# An operator of its own, or torch.compile would unroll the loop anew for each number of rounds.
@torch.library.custom_op("dragoman::scan", mutates_args=())
def scan(kept: Tensor, new: Tensor, longest: int) -> Tensor:
    """cells[t] = kept[t] * cells[t - 1] + new[t], where `kept` is 0 once in every `longest` rows.

    Each round doubles how far a cell looks back.
    """
    cells, kept = new.clone(), kept.clone()
    for power in range((longest - 1).bit_length()):
        reach = 2**power
        cells[reach:] += kept[reach:] * cells[:-reach]
        kept[reach:] = kept[reach:] * kept[:-reach]
    return cells


def _remember(ctx: Any, inputs: tuple[Tensor, Tensor, int], output: Tensor) -> None:
    kept, _, ctx.longest = inputs
    ctx.save_for_backward(kept, output)


def _scan_backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
    """The same recurrence, from the last token to the first."""
    kept, cells = ctx.saved_tensors
    total = scan(kept.roll(-1, 0).flip(0), gradient.flip(0), ctx.longest).flip(0)
    return total * cells.roll(1, 0), total, None


scan.register_autograd(_scan_backward, setup_context=_remember)
scan.register_fake(lambda kept, new, longest: torch.empty_like(new))
