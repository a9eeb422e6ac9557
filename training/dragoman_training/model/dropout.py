"""Dropout that is cheap on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_INT16 = torch.iinfo(torch.int16)
_LEVELS = 2**16


class Dropout(nn.Module):
    """As `nn.Dropout`, with the rate rounded to a 65,536th on a CPU.

    There PyTorch draws one random number for each element, on one thread, which costs a small
    model as much as a projection. We cut each 64-bit draw into four decisions.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return states
        if not states.is_cpu or torch.compiler.is_compiling():
            return functional.dropout(states, self.rate)
        dropped_levels = int(self.rate * _LEVELS)
        kept = _random_int16(states.numel()).float().ge_(_INT16.min + dropped_levels)
        return states * kept.mul_(_LEVELS / (_LEVELS - dropped_levels)).view_as(states)


def _random_int16(count: int) -> Tensor:
    draws = torch.empty((count + 3) // 4, dtype=torch.int64)
    return draws.random_(torch.iinfo(torch.int64).min, None).view(torch.int16)[:count]
