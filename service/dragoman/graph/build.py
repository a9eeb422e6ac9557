"""Writes all the graphs that the engine needs for one model."""

from pathlib import Path

from dragoman.graph.alignment import build_alignment
from dragoman.graph.cache import build_cache_copy, build_cache_write
from dragoman.graph.decoder import build_decoder
from dragoman.graph.encoder import build_encoder
from dragoman.graph.layout import CacheScales, Layout
from dragoman.graph.output import build_output
from dragoman.model.weights import Weights


def write_graphs(
    folder: Path, layout: Layout, weights: Weights, scales: CacheScales | None = None
) -> None:
    build_encoder(layout, weights).save(folder)
    build_decoder(layout, weights, scales).save(folder)
    build_output(layout, weights).save(folder)
    build_alignment(layout, weights).save(folder)
    build_cache_write(layout, scales.source if scales else None).save(folder)
    build_cache_copy(layout).save(folder)
