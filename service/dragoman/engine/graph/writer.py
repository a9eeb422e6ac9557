"""Records a graph, one node to a call. `saving.py` writes it to disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass(eq=False)
class Value:
    name: str
    dtype: np.dtype[Any] | None = None  # known for a graph's inputs and outputs
    shape: Sequence[int | str] = ()


Operand = Value | NDArray[Any] | np.generic | None  # arrays become constants; None skips an input

KERNEL = "kernel."  # the prefix of the native runner's operators


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: Sequence[Value | None]
    outputs: Sequence[Value]
    attributes: dict[str, Any]


class GraphWriter:
    def __init__(self, name: str) -> None:
        self.name = name
        self.metadata: dict[str, str] = {}
        self.nodes: list[Node] = []
        self.inputs: dict[str, Value] = {}
        self.outputs: list[Value] = []
        self.constants: dict[str, NDArray[Any]] = {}
        self.tables: dict[str, NDArray[Any]] = {}
        self._numbers = count()

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> Value:
        """Return the input of this name, which is added if it is new."""
        return self.inputs.setdefault(name, Value(name, np.dtype(dtype), shape))

    def output(self, name: str, value: Value, dtype: DTypeLike) -> None:
        value.name, value.dtype = name, np.dtype(dtype)
        self.outputs.append(value)

    def constant(self, array: NDArray[Any] | np.generic) -> Value:
        value = Value(f"constant_{next(self._numbers)}")
        self.constants[value.name] = np.asarray(array, order="C")
        return value

    def table(self, name: str, array: NDArray[Any]) -> Value:
        """Add a large matrix to look rows up in. As an input, it is loaded once for all graphs."""
        self.tables[name] = np.ascontiguousarray(array)
        return self.input(name, array.dtype, array.shape)

    def op(self, operator: str, *inputs: Operand, **attributes: Any) -> Value:
        return self.ops(operator, 1, *inputs, **attributes)[0]

    def ops(
        self, operator: str, outputs: int, *inputs: Operand, **attributes: Any
    ) -> Sequence[Value]:
        """Add a node with several outputs.

        `Name` is a standard operator, `ort.Name` one of ONNX Runtime's own, and `kernel.name` one
        of the native runner's. A graph has only kernels, or none.
        """
        operands = [x if x is None or isinstance(x, Value) else self.constant(x) for x in inputs]
        results = [Value(f"value_{next(self._numbers)}") for _ in range(outputs)]
        self.nodes.append(Node(operator, operands, results, attributes))
        return results

    def reshape(self, value: Value, *shape: int) -> Value:
        """Reshape to a constant shape. Arithmetic on shapes would run on the host, not a GPU."""
        return self.op("Reshape", value, integers(*shape))

    def cast(self, value: Value, dtype: DTypeLike) -> Value:
        return self.op("Cast", value, to=np.dtype(dtype))


def integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)
