"""Loads a graph of kernels, as `graph/saving.py` wrote it, into the runner's structures."""

import ctypes
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dragoman.engine.native import bindings
from dragoman.engine.native.bindings import MOST_FEEDS, REGISTERS, Library, Node, Tensor

Tables = Mapping[str, NDArray[Any]]


class Program:
    """A graph, ready to run. Its weights are mapped, so processes share them."""

    def __init__(
        self,
        library: Library,
        path: Path,
        tables: Tables,
        feeds: Sequence[str],
        results: Sequence[str],
    ) -> None:
        """`feeds` and `results` name the inputs and outputs, in the order that the caller uses."""
        graph = json.loads(path.read_bytes())
        self.metadata: dict[str, str] = graph["metadata"]
        self._library = library
        self._results = list(results)
        self._tables = tables
        self._weights = np.memmap(path.with_suffix(".data"), mode="r")
        constants = {
            name: Tensor(self._weights.ctypes.data + place["offset"], tuple(place["shape"]))
            for name, place in graph["constants"].items()
        } | {name: tensor_of(tables[name]) for name in graph["tables"]}

        registers = _assign_registers(graph["nodes"], kept=results)
        operands = {name: number for number, name in enumerate(feeds)}
        operands |= {name: MOST_FEEDS + number for name, number in registers.items()}
        operands |= {name: MOST_FEEDS + REGISTERS + n for n, name in enumerate(constants)}
        nodes = [
            Node(
                library.kernel_named(node["kernel"].encode()),
                len(node["inputs"]),
                tuple(operands[name] for name in node["inputs"]),
                tuple(registers[name] for name in node["outputs"]),
            )
            for node in graph["nodes"]
        ]
        self._program = bindings.Program(
            (Node * len(nodes))(*nodes),
            (Tensor * len(constants))(*constants.values()),
            len(nodes),
            tuple(registers[name] for name in results),
        )
        self.address = ctypes.addressof(self._program)

    def result(self, name: str, rows: int, columns: int) -> NDArray[np.float32]:
        """Copy an output of this thread's latest run, whose shape the caller knows."""
        copy = np.empty((rows, columns), np.float32)
        self._library.copy_result(self.address, self._results.index(name), copy.ctypes.data)
        return copy


def tensor_of(array: NDArray[Any]) -> Tensor:
    """Describe a contiguous array, which must outlive the tensor."""
    return Tensor(array.ctypes.data, array.shape)


def _assign_registers(nodes: Sequence[Mapping[str, Any]], kept: Sequence[str]) -> dict[str, int]:
    """Give each value a register, which is used again after the value's last reader.

    The one that was freed last is taken first, since it is still in the processor's cache.
    """
    last_use = {
        name: index for index, node in enumerate(nodes) for name in node["outputs"] + node["inputs"]
    }
    free, registers = list(range(REGISTERS)), dict[str, int]()
    for index, node in enumerate(nodes):
        registers |= {name: free.pop() for name in node["outputs"]}
        for name in dict.fromkeys(node["outputs"] + node["inputs"]):
            if name in registers and last_use[name] == index and name not in kept:
                free.append(registers[name])
    return registers
