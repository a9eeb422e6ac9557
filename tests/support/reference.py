"""The Transformer in plain NumPy, with no cache, no batch and no fused operator."""

import math

import numpy as np

from dragoman.models.positions import relative_buckets, sinusoids
from dragoman.models.weights import embedding_name, output_name

ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x / 2 * (1 + np.vectorize(math.erf)(x / 2**0.5)),
    "gelu_tanh": lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    "swish": lambda x: x / (1 + np.exp(-x)),
}

T5_STYLE = {
    "norm_place": "pre",
    "norm_kind": "rms",
    "positions": "relative",
    "linear_bias": False,
    "scale_embeddings": False,
    "scale_attention": False,
    "scale_output": True,
}
ARCHITECTURES = {
    "paper": {},
    "pre-norm": {"norm_place": "pre", "positions": "learned", "activation": "gelu"},
    "marian": {
        "positions": "sinusoidal_halves",
        "activation": "swish",
        "output_bias": True,
        "shared_embeddings": False,
    },
    "t5": T5_STYLE,
    "flan": T5_STYLE | {"gated": True, "activation": "gelu_tanh", "tied_output": False},
    "firefox": {
        "history": "ssru",
        "positions": "sinusoidal_marian",
        "embed_start": False,
        "output_bias": True,
        "alignment_layer": 1,
    },
    "paced": T5_STYLE | {"pace": 2},
    "odd-heads": {"heads": 3, "d_k": 5, "d_v": 11, "d_ff": 37, "decoder_layers": 3},
}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def log_softmax(x):
    x = x - x.max(axis=-1, keepdims=True)
    return x - np.log(np.exp(x).sum(axis=-1, keepdims=True))


class ReferenceModel:
    def __init__(self, bundle):
        self.spec = bundle.spec
        self.weights = {name: w.astype(np.float64) for name, w in bundle.read_weights().items()}
        self.attention = {}  # the latest weights of each block, [heads, query, key]

    def log_probs(self, source, target):
        """[len(target) + 1, vocabulary]"""
        memory = self.stack("encoder", source)
        states = self.stack("decoder", [self.spec.start_id, *target], memory)
        logits = states * self.spec.output_scale @ self.weights[output_name(self.spec)].T
        logits += self.weights.get("output.bias", 0)
        logits[:, self.spec.pad_id] = -1e30
        return log_softmax(logits)

    def stack(self, stack, tokens, memory=None):
        spec, length = self.spec, len(tokens)
        x = self.weights[embedding_name(spec, stack)][list(tokens)] * spec.embedding_scale
        if stack == "decoder" and not spec.embed_start:
            x[0] = 0
        bias = np.triu(np.full((length, length), -np.inf), 1) if stack == "decoder" else 0
        if spec.positions == "relative":
            table = self.weights[f"{stack}.relative_bias.weight"]
            bias = bias + table[relative_buckets(spec, stack, length)].transpose(2, 0, 1)
        elif spec.positions == "learned":
            x = x + self.weights[f"{stack}.positions.weight"][:length]
        else:
            x = x + sinusoids(spec, length)
        if spec.pace and stack == "decoder":
            x = self.with_token_numbers(x, np.arange(length) // spec.pace)
            memory = self.with_token_numbers(memory, np.arange(len(memory)))
        for index in range(spec.layers(stack)):
            layer = f"{stack}.layers.{index}"
            if stack == "decoder" and spec.history == "ssru":
                x = self.residual(x, f"{layer}.ssru", self.ssru)
            else:
                name = f"{layer}.self_attention"
                x = self.residual(x, name, lambda y, n: self.attend(y, n, y, bias))
            if memory is not None:
                name = f"{layer}.cross_attention"
                x = self.residual(x, name, lambda y, n: self.attend(y, n, memory, 0))
            x = self.residual(x, f"{layer}.feed_forward", self.feed_forward)
        return self.norm(x, f"{stack}.final_norm") if spec.norm_place == "pre" else x

    def with_token_numbers(self, x, numbers):
        angles = numbers[:, None] * np.geomspace(3, 0.03, self.spec.pace_width // 2)
        waves = 2**0.5 * np.sin(angles), 2**0.5 * np.cos(angles)
        return np.hstack([x[:, : -self.spec.pace_width], *waves])

    def residual(self, x, name, sublayer):
        if self.spec.norm_place == "pre":
            return x + sublayer(self.norm(x, f"{name}_norm"), name)
        return self.norm(x + sublayer(x, name), f"{name}_norm")

    def attend(self, x, name, keys, bias):
        def heads(states, part):
            projected = self.linear(states, f"{name}.{part}")
            return projected.reshape(len(states), self.spec.heads, -1).transpose(1, 0, 2)

        scores = heads(x, "query") @ heads(keys, "key").transpose(0, 2, 1)
        self.attention[name] = np.exp(log_softmax(scores * self.spec.attention_scale + bias))
        context = (self.attention[name] @ heads(keys, "value")).transpose(1, 0, 2)
        return self.linear(context.reshape(len(x), -1), f"{name}.output")

    def ssru(self, x, name):
        cells, cell = [], 0
        for row in x:
            forget = 1 / (1 + np.exp(-self.linear(row, f"{name}.forget")))
            cell = forget * cell + (1 - forget) * self.linear(row, f"{name}.input")
            cells.append(cell)
        return np.maximum(cells, 0)

    def feed_forward(self, x, name):
        activate, hidden = ACTIVATIONS[self.spec.activation], self.linear(x, f"{name}.expand")
        if self.spec.gated:
            return self.linear(
                activate(self.linear(x, f"{name}.gate")) * hidden, f"{name}.contract"
            )
        return self.linear(activate(hidden), f"{name}.contract")

    def norm(self, x, name):
        if self.spec.norm_kind == "layer":
            x = x - x.mean(axis=-1, keepdims=True)
        x = x / np.sqrt((x**2).mean(axis=-1, keepdims=True) + self.spec.norm_epsilon)
        return x * self.weights[f"{name}.weight"] + self.weights.get(f"{name}.bias", 0)

    def linear(self, x, name):
        return x @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)
