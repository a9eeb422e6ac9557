"""The canonical names and shapes of a model's weights. Projections are [outputs, inputs]."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.errors import ModelError
from dragoman.models.spec import ModelSpec, Stack

Weights = Mapping[str, NDArray[Any]]  # float32, or int8 with a step: see `step_name`
Shapes = dict[str, tuple[int, ...]]


def embedding_name(spec: ModelSpec, stack: Stack) -> str:
    """The name of a stack's embedding. A tied matrix has the name of its first use."""
    if stack == "encoder" or spec.shared_embeddings:
        return "source_embedding.weight"
    return "target_embedding.weight"


def output_name(spec: ModelSpec) -> str:
    return embedding_name(spec, "decoder") if spec.tied_output else "output.weight"


def step_name(matrix: str) -> str:
    """The name of the one float that says what 1 stands for in an int8 matrix."""
    return f"{matrix}.step"


def as_floats(weights: Weights) -> Weights:
    steps = {name: weights[step_name(name)] for name in weights if step_name(name) in weights}
    return {
        name: tensor * steps[name] if name in steps else tensor
        for name, tensor in weights.items()
        if not name.endswith(step_name(""))
    }


def weight_shapes(spec: ModelSpec) -> Shapes:
    """Every tensor that a model of this architecture has."""
    shapes: Shapes = {
        embedding_name(spec, "encoder"): (spec.source_vocabulary_size, spec.d_model),
        embedding_name(spec, "decoder"): (spec.target_vocabulary_size, spec.d_model),
        output_name(spec): (spec.target_vocabulary_size, spec.d_model),
    }
    if spec.output_bias:
        shapes["output.bias"] = (spec.target_vocabulary_size,)
    return shapes | _stack_shapes(spec, "encoder") | _stack_shapes(spec, "decoder")


def check_weights(spec: ModelSpec, found: Mapping[str, tuple[int, ...]]) -> None:
    """Report every missing, unexpected and misshapen tensor at once."""
    expected = weight_shapes(spec)
    matrices = [name for name, shape in expected.items() if len(shape) == 2]
    expected |= {step_name(name): (1,) for name in matrices if step_name(name) in found}
    faults = {
        "missing": [name for name in expected if name not in found],
        "unexpected": [name for name in found if name not in expected],
        "wrong shape": [
            f"{name} is {list(found[name])}, not {list(shape)}"
            for name, shape in expected.items()
            if name in found and tuple(found[name]) != shape
        ],
    }
    report = "; ".join(f"{fault}: {', '.join(names)}" for fault, names in faults.items() if names)
    if report:
        raise ModelError(f"the weights do not fit the architecture ({report})")


def check_finite(weights: Weights) -> None:
    """Refuse NaN and infinity, which rounding to int8 would turn into ordinary numbers."""
    if broken := [name for name, tensor in weights.items() if not np.isfinite(tensor).all()]:
        raise ModelError(f"some weights are not finite, first in {broken[0]}")


def random_weights(spec: ModelSpec, seed: int = 0) -> Weights:
    """Untrained weights of a sane size, for tests and for benchmarks that need no download."""
    generator = np.random.default_rng(seed)
    weights = {}
    for name, shape in weight_shapes(spec).items():
        noise = generator.standard_normal(shape, dtype=np.float32)
        if name.endswith("norm.weight"):
            weights[name] = 1 + 0.1 * noise
        else:
            weights[name] = noise * (0.1 if len(shape) == 1 else shape[-1] ** -0.5)
    return weights


def _stack_shapes(spec: ModelSpec, stack: Stack) -> Shapes:
    shapes: Shapes = {}

    def linear(name: str, outputs: int, inputs: int) -> None:
        shapes[f"{name}.weight"] = (outputs, inputs)
        if spec.linear_bias:
            shapes[f"{name}.bias"] = (outputs,)

    def norm(name: str) -> None:
        shapes[f"{name}.weight"] = (spec.d_model,)
        if spec.norm_kind == "layer":
            shapes[f"{name}.bias"] = (spec.d_model,)

    def attention(name: str) -> None:
        linear(f"{name}.query", spec.heads * spec.d_k, spec.d_model)
        linear(f"{name}.key", spec.heads * spec.d_k, spec.d_model)
        linear(f"{name}.value", spec.heads * spec.d_v, spec.d_model)
        linear(f"{name}.output", spec.d_model, spec.heads * spec.d_v)
        norm(f"{name}_norm")

    def ssru(name: str) -> None:
        shapes[f"{name}.input.weight"] = (spec.d_model, spec.d_model)
        linear(f"{name}.forget", spec.d_model, spec.d_model)
        norm(f"{name}_norm")

    if spec.positions == "learned":
        shapes[f"{stack}.positions.weight"] = (spec.learned_positions, spec.d_model)
    if spec.positions == "relative":
        shapes[f"{stack}.relative_bias.weight"] = (spec.relative_buckets, spec.heads)
    for index in range(spec.layers(stack)):
        layer = f"{stack}.layers.{index}"
        first = spec.history if stack == "decoder" else "self_attention"
        {"self_attention": attention, "ssru": ssru}[first](f"{layer}.{first}")
        if stack == "decoder":
            attention(f"{layer}.cross_attention")
        if spec.gated:
            linear(f"{layer}.feed_forward.gate", spec.d_ff, spec.d_model)
        linear(f"{layer}.feed_forward.expand", spec.d_ff, spec.d_model)
        linear(f"{layer}.feed_forward.contract", spec.d_model, spec.d_ff)
        norm(f"{layer}.feed_forward_norm")
    if spec.norm_place == "pre":
        norm(f"{stack}.final_norm")
    return shapes
