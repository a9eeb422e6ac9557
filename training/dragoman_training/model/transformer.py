"""The encoder-decoder Transformer (figure 1 of the paper).

Its `state_dict` holds exactly the canonical tensors of `dragoman.models.weights`, so a bundle's
weights load as they are. A tied matrix exists once, under the name of its first use.
"""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from dragoman.models.bundle import Bundle
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import Weights, embedding_name, output_name
from dragoman_training.model.pacing import start_in_step
from dragoman_training.model.pair_batch import PairBatch, Sentences
from dragoman_training.model.stacks import Decoder, Encoder


class Transformer(nn.Module):
    def __init__(
        self, spec: ModelSpec, dropout: float = 0.0, attention_dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.spec = spec
        self.source_embedding = nn.Embedding(spec.source_vocabulary_size, spec.d_model)
        if not spec.shared_embeddings:
            self.target_embedding = nn.Embedding(spec.target_vocabulary_size, spec.d_model)
        self.encoder = Encoder(spec, dropout, attention_dropout)
        self.decoder = Decoder(spec, dropout, attention_dropout)
        self.output = _UntiedOutput(spec)
        self.apply(self._initialise)
        if spec.pace:
            start_in_step(self.decoder)

    def forward(self, batch: PairBatch, alignment: list[Tensor] | None = None) -> Tensor:
        """[target tokens, d_model]: the state from which each target token is predicted.

        The logits are left to the caller, since the loss never holds them all at once. The list
        `alignment` receives the cross-attention that places tags, as [target tokens, source].
        """
        memory = self.encode(batch.source)
        embedded = self.embed_target(batch.target.shifted_right(self.spec.start_id))
        target, source = batch.target.packing, batch.source.packing
        if not self.spec.embed_start:
            embedded = embedded * (target.positions > 0)[:, None]
        states: Tensor = self.decoder(embedded, target, memory, source, alignment)
        return states * self.spec.output_scale

    def encode(self, source: Sentences) -> Tensor:
        """Run the encoder: [source tokens, d_model]."""
        memory: Tensor = self.encoder(self.source_embedding(source.ids), source.packing)
        return memory

    def embed_target(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.get_parameter(embedding_name(self.spec, "decoder")))

    @property
    def output_weight(self) -> Tensor:
        return self.get_parameter(output_name(self.spec))

    def logits(self, states: Tensor) -> Tensor:
        """[tokens, vocabulary]. Padding is never a choice, here as in the engine."""
        logits = functional.linear(states, self.output_weight, self.output.bias)
        logits[:, self.spec.pad_id] = -torch.inf
        return logits

    @property
    def device(self) -> torch.device:
        return self.source_embedding.weight.device

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        """A bundle's model, ready to evaluate."""
        model = cls(bundle.spec)
        model.load_weights(bundle.read_weights())
        return model.eval()

    def load_weights(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def freeze(self, encoder_layers: int) -> None:
        """Stop training the source's embedding and positions, and the encoder's lowest layers."""
        self.source_embedding.requires_grad_(False)
        for name, parameter in self.encoder.named_parameters():
            parameter.requires_grad_(name.startswith("final_norm"))
        self.encoder.layers[encoder_layers:].requires_grad_(True)

    def weights(self) -> Weights:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def _initialise(self, module: nn.Module) -> None:
        """Initialise as the authors do: scaled by sqrt(d_model), embeddings have unit variance."""
        if isinstance(module, nn.Linear):
            nn.init.xavier_uniform_(module.weight)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding | _UntiedOutput) and module.weight is not None:
            nn.init.normal_(module.weight, std=self.spec.d_model**-0.5)


class _UntiedOutput(nn.Module):
    """The parts of the output projection that aren't an embedding. The paper's model has none."""

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__()
        size = spec.target_vocabulary_size
        self.weight = None if spec.tied_output else nn.Parameter(torch.empty(size, spec.d_model))
        self.bias = nn.Parameter(torch.zeros(size)) if spec.output_bias else None
