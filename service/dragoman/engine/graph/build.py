"""Writes all the graphs that the engine needs for one model."""

from pathlib import Path

from dragoman.engine.graph.attention_weights import build_attention_weights
from dragoman.engine.graph.balancing import Balance, fit_balance
from dragoman.engine.graph.cache_updates import build_cache_copy, build_cache_write
from dragoman.engine.graph.decoder import add_decoder
from dragoman.engine.graph.encoder import build_encoder
from dragoman.engine.graph.layers import Layers
from dragoman.engine.graph.layout import Calibration, Layout
from dragoman.engine.graph.output import add_output, output_projection
from dragoman.engine.graph.rescaling import rescale_for_cache
from dragoman.engine.graph.saving import save_graph
from dragoman.engine.graph.shortlist import Shortlist, fit_shortlist
from dragoman.engine.graph.writer import GraphWriter
from dragoman.models.weights import Weights


def write_graphs(
    folder: Path, layout: Layout, weights: Weights, calibration: Calibration | None = None
) -> None:
    """Write the graphs into `folder`. An int8 cache or a shortlist needs a calibration."""
    if calibration and layout.int8_cache:
        weights = rescale_for_cache(layout.spec, weights, calibration.scales)
    shortlist, balance = _fit_output(layout, weights, calibration) if calibration else (None, None)

    save_graph(build_encoder(layout, weights), folder)
    step = Layers(GraphWriter("decoder"), layout, weights)
    add_output(step, add_decoder(step), shortlist, balance)
    save_graph(step.graph, folder)
    if not layout.kernels:
        copies = [build_cache_copy(side, shape) for side, shape in layout.caches.items()]
        for graph in (*copies, build_cache_write(layout), build_attention_weights(layout)):
            save_graph(graph, folder)


def _fit_output(
    layout: Layout, weights: Weights, calibration: Calibration
) -> tuple[Shortlist | None, Balance]:
    projection = output_projection(layout.spec, weights)
    weight, bias = projection.floats, projection.bias_or_zeros
    shortlist = fit_shortlist(weight, bias, calibration.states) if layout.shortlist else None
    return shortlist, fit_balance(calibration.states, weight)
