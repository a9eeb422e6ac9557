"""Sentences laid end to end, so that no matrix product is spent on padding.

All of the Transformer but attention treats each token alone, so states are [tokens, d_model].
Attention needs a rectangle, and gets one for just as long as it takes.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Packing:
    """Where each of a batch's tokens lies in the padded rectangle."""

    present: Tensor  # [sentences, longest], false on padding
    slots: Tensor  # [tokens], each token's index in the flattened rectangle
    positions: Tensor  # [tokens], each token's place in its sentence

    @classmethod
    def of(cls, lengths: Tensor, device: torch.device) -> Self:
        """The packing of these lengths, which are on the CPU so that reading them stalls no GPU."""
        longest = int(lengths.max())
        present = torch.arange(longest) < lengths[:, None]
        slots = present.flatten().nonzero().squeeze(1)
        parts = (present, slots, slots % longest)
        return cls(*(part.to(device, non_blocking=True) for part in parts))

    @property
    def longest(self) -> int:
        return self.present.shape[1]

    def pad(self, packed: Tensor) -> Tensor:
        """[tokens, width] -> [sentences, longest, width], with zeros for padding."""
        rectangle = packed.new_zeros(self.present.numel(), packed.shape[1])
        return rectangle.index_copy_(0, self.slots, packed).view(*self.present.shape, -1)

    def pack(self, padded: Tensor) -> Tensor:
        """[sentences, longest, width] -> [tokens, width]."""
        return padded.flatten(0, 1).index_select(0, self.slots)

    def padding_bias(self) -> Tensor:
        """[sentences, 1, 1, longest]: added to attention scores, it hides the padding."""
        return torch.where(self.present, 0.0, -torch.inf)[:, None, None, :]
