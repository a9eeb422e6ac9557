"""The KV cache on ONNX Runtime, allocated once and changed in place."""

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.backend import Copies, Indices
from dragoman.engine.graph.layout import CacheShape
from dragoman.engine.onnx.runtime import Binding, Buffer, LargeCudaBuffer, Session
from dragoman.engine.settings import Device

Cells = NDArray[np.int64]  # [cells, 1]


class DecoderCache:
    """One side's cache: the slots' keys and values, or the rows' histories."""

    def __init__(self, device: Device, shape: CacheShape, entries: int) -> None:
        self._entry_shape = shape.entry
        self._planes = shape.planes
        self._positions = positions = shape.positions
        self._copy_bindings: dict[Session, Binding] = {}
        kind = LargeCudaBuffer if device == "cuda" else Buffer
        self.buffer = kind(device, (shape.planes, entries, *shape.entry), shape.dtype)

        # Seen as a flat list of head vectors, which is how the graphs that change it see it.
        self._entry_vectors = shape.heads * positions
        self._plane_vectors = entries * self._entry_vectors
        self._flat_shape = (shape.planes * self._plane_vectors, shape.size)
        plane_offsets = np.arange(shape.planes, dtype=np.int64) * self._plane_vectors
        self._offsets = np.add.outer(plane_offsets, np.arange(shape.heads) * positions).ravel()

    def bind(self, binding: Binding, side: str, entries: int) -> None:
        """Give the decoder the first `entries` of each plane."""
        for plane in range(self._planes):
            self.buffer.bind_in_place(binding, f"{side}_cache_{plane}", *self.part(plane, entries))

    def part(self, plane: int, entries: int) -> tuple[tuple[int, ...], int]:
        """Return the shape and the offset of a plane's first entries."""
        return (entries, *self._entry_shape), plane * self._plane_vectors * self._entry_shape[-1]

    def write(self, session: Session, memory: object, entries: Indices, positions: Indices) -> None:
        """Store the encoder's output, which is on the device already."""
        binding = self._bind_flat(session)
        binding.bind_ortvalue_input("memory", memory)
        binding.bind_cpu_input("targets", _column(entries * self._entry_vectors + positions))
        session.run_with_iobinding(binding)

    def cells_of(self, copies: Copies) -> tuple[Cells, Cells]:
        """The cells to copy from and to. A state that does not grow has one for all positions."""
        starts = np.minimum(copies.starts, self._positions - 1)
        stops = np.minimum(copies.stops, self._positions)
        lengths = stops - starts
        cells = np.array([copies.sources, copies.targets], np.int64) * self._entry_vectors
        cells += stops - lengths.cumsum()  # less the cells of earlier copies, which come back below
        cells = cells.repeat(lengths, axis=1)
        cells += np.arange(cells.shape[1])
        return cells[0, :, None], cells[1, :, None]

    def copy(self, session: Session, sources: Cells, targets: Cells, cells_at_once: int) -> None:
        if session not in self._copy_bindings:
            self._copy_bindings[session] = self._bind_flat(session)
        binding = self._copy_bindings[session]
        for start in range(0, len(sources), cells_at_once):
            binding.bind_cpu_input("sources", sources[start : start + cells_at_once])
            binding.bind_cpu_input("targets", targets[start : start + cells_at_once])
            session.run_with_iobinding(binding)

    def _bind_flat(self, session: Session) -> Binding:
        binding = session.io_binding()
        binding.bind_cpu_input("offsets", self._offsets)
        self.buffer.bind_in_place(binding, "cache", self._flat_shape)
        return binding


def _column(cells: Indices) -> Cells:
    return cells.astype(np.int64, copy=False)[:, None]


def spread(lengths: Indices) -> tuple[Indices, Indices]:
    """For runs of these lengths laid end to end: each item's run, and its offset in that run."""
    runs = np.arange(len(lengths)).repeat(lengths)
    return runs, np.arange(len(runs)) - (lengths.cumsum() - lengths).take(runs)
