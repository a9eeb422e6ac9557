"""Writes all the graphs that the engine needs for one model."""

from pathlib import Path

from dragoman.graph.alignment import build_alignment
from dragoman.graph.balancing import Balance, fit_balance
from dragoman.graph.cache_updates import build_cache_copy, build_cache_write
from dragoman.graph.decoder import add_decoder
from dragoman.graph.encoder import build_encoder
from dragoman.graph.greedy_loop import build_greedy_loop, can_loop
from dragoman.graph.layers import Layers
from dragoman.graph.layout import Calibration, Layout
from dragoman.graph.output import add_output, build_output, output_projection
from dragoman.graph.rescaling import rescale_for_cache
from dragoman.graph.shortlist import Shortlist, fit_shortlist
from dragoman.graph.writer import GraphWriter
from dragoman.model.weights import Weights


def write_graphs(
    folder: Path, layout: Layout, weights: Weights, calibration: Calibration | None = None
) -> None:
    """Write the graphs into `folder`. An int8 cache or a shortlist needs a calibration."""
    if calibration and layout.int8_cache:
        weights = rescale_for_cache(layout.spec, weights, calibration.scales)
    shortlist, balance = _fit_output(layout, weights, calibration) if calibration else (None, None)

    build_encoder(layout, weights).save(folder)
    decoder = Layers(GraphWriter("decoder"), layout, weights)
    states = add_decoder(decoder)
    if layout.kernels:  # one run a step, since each run has to win the GIL back
        add_output(decoder, states, shortlist, balance)
        if can_loop(decoder.graph):
            build_greedy_loop(decoder.graph, layout.spec.end_id).save(folder)
    else:
        build_output(layout, weights, shortlist, balance).save(folder)
        for side, shape in layout.caches.items():
            build_cache_copy(side, shape).save(folder)
    decoder.graph.save(folder)
    build_alignment(layout, weights).save(folder)
    build_cache_write(layout).save(folder)


def _fit_output(
    layout: Layout, weights: Weights, calibration: Calibration
) -> tuple[Shortlist | None, Balance]:
    projection = output_projection(layout.spec, weights)
    weight, bias = projection.floats, projection.bias_or_zeros
    shortlist = fit_shortlist(weight, bias, calibration.states) if layout.shortlist else None
    return shortlist, fit_balance(calibration.states, weight)
