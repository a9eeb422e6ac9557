"""Prepares a model for an int8 cache, which stores keys and values rounded to whole numbers."""

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.graph.layout import CacheScales
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import Weights


def rescale_for_cache(spec: ModelSpec, weights: Weights, scales: CacheScales) -> Weights:
    """Rescale the weights so that each channel of the keys and values spans ±127.

    What a key channel gains, the query's channel loses. What a value channel gains, the output
    projection takes back. So the cache needs no scales at run time.
    """
    rescaled = dict(weights)

    def scale_outputs(projection: str, factors: NDArray[np.float32]) -> None:
        rescaled[f"{projection}.weight"] = weights[f"{projection}.weight"] * factors[:, None]
        if spec.linear_bias:
            rescaled[f"{projection}.bias"] = weights[f"{projection}.bias"] * factors

    for kind, planes in (("self_attention", scales.target), ("cross_attention", scales.source)):
        for index in range(spec.decoder_layers):
            name = f"decoder.layers.{index}.{kind}"
            if f"{name}.key.weight" not in weights:
                continue
            key_steps = planes[2 * index, :, : spec.d_k].ravel()
            value_steps = planes[2 * index + 1, :, : spec.d_v].ravel()
            scale_outputs(f"{name}.key", np.reciprocal(key_steps))
            scale_outputs(f"{name}.query", key_steps)
            scale_outputs(f"{name}.value", np.reciprocal(value_steps))
            rescaled[f"{name}.output.weight"] = weights[f"{name}.output.weight"] * value_steps
    return rescaled
