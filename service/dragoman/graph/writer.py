"""Builds an ONNX graph, one node to a call, and saves it."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

Value = ir.Value
Operand = Value | NDArray[Any] | np.generic | None  # arrays become constants; None skips an input

_DOMAINS = {"": "", "ort": "com.microsoft", "dragoman": "dragoman"}
_LARGEST_INLINE = 256  # bytes. Larger constants go to the file of weights.
_ALIGNMENT = 64  # a cache line


class GraphWriter:
    def __init__(self, name: str) -> None:
        self.name = name
        self.metadata: dict[str, str] = {}
        self._tables: dict[str, NDArray[Any]] = {}
        self._weights: list[tuple[int, NDArray[Any]]] = []  # each with its offset in the file
        self._weight_bytes = 0
        self._graph = ir.Graph([], [], nodes=[], name=name, opset_imports={"": 23})

    @property
    def nodes(self) -> Sequence[ir.Node]:
        return self._graph

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> Value:
        """The input of this name, which is added if it is new."""
        if known := [value for value in self._graph.inputs if value.name == name]:
            return known[0]
        value = Value(name=name, type=ir.TensorType(_onnx_type(dtype)), shape=ir.Shape(shape))
        self._graph.inputs.append(value)
        return value

    def output(self, name: str, value: Value, dtype: DTypeLike) -> None:
        value.name = name
        value.dtype = _onnx_type(dtype)
        self._graph.outputs.append(value)

    def constant(self, array: NDArray[Any] | np.generic, *, inline: bool = False) -> Value:
        """A large one goes to the file of weights, unless it is to be `inline`."""
        array = np.asarray(array, order="C")
        inline = inline or array.nbytes <= _LARGEST_INLINE
        return self._initializer(ir.tensor(array) if inline else self._add_weights(array))

    def borrow(self, value: Value) -> Value:
        """Another graph's input or constant. The weights stay in that graph's file."""
        if value.const_value is not None:
            return self._initializer(copy.copy(value.const_value))
        twin = Value(name=value.name, type=value.type, shape=value.shape)
        self._graph.inputs.append(twin)
        return twin

    def table(self, name: str, array: NDArray[Any]) -> Value:
        """A large matrix to look rows up in. As an input, it is loaded once for all graphs."""
        self._tables[name] = np.ascontiguousarray(array)
        return self.input(name, array.dtype, array.shape)

    def op(self, operator: str, *inputs: Operand, **attributes: Any) -> Value:
        return self.ops(operator, 1, *inputs, **attributes)[0]

    def ops(
        self, operator: str, outputs: int, *inputs: Operand, **attributes: Any
    ) -> Sequence[Value]:
        """A node with several outputs.

        `ort.Name` is one of ONNX Runtime's own operators, and `dragoman.Name` a compiled kernel.
        """
        operands = [x if x is None or isinstance(x, Value) else self.constant(x) for x in inputs]
        prefix, _, name = operator.rpartition(".")
        node = ir.node(name, operands, attributes, domain=_DOMAINS[prefix], num_outputs=outputs)
        self._graph.opset_imports.setdefault(node.domain, 1)
        self._graph.append(node)
        return node.outputs

    def reshape(self, value: Value, *shape: int) -> Value:
        """Reshape to a constant shape. Arithmetic on shapes would run on the host, not a GPU."""
        return self.op("Reshape", value, integers(*shape))

    def cast(self, value: Value, dtype: DTypeLike) -> Value:
        return self.op("Cast", value, to=int(_onnx_type(dtype)))

    def save(self, folder: Path) -> None:
        """Write the graph, and its weights apart: a protobuf holds 2 GB, and is slow to parse."""
        model = ir.Model(
            self._graph, ir_version=10, producer_name="dragoman", metadata_props=self.metadata
        )
        ir.save(model, folder / f"{self.name}.onnx")
        # Through Python's files: when NumPy writes to a full disk, its error gives no cause.
        with (folder / f"{self.name}.data").open("wb") as file:
            for offset, array in self._weights:
                file.seek(offset)
                file.write(array.data)
        for name, array in self._tables.items():
            save_table(folder, name, array)

    def _initializer(self, tensor: ir.TensorProtocol) -> Value:
        tensor.name = name = f"constant_{len(self._graph.initializers)}"
        value = Value(
            name=name,
            const_value=tensor,
            type=ir.TensorType(tensor.dtype),
            shape=ir.Shape(tensor.shape.numpy()),
        )
        self._graph.register_initializer(value)
        return value

    def _add_weights(self, array: NDArray[Any]) -> ir.TensorProtocol:
        offset = -(-self._weight_bytes // _ALIGNMENT) * _ALIGNMENT
        self._weights.append((offset, array))
        self._weight_bytes = offset + array.nbytes
        place = (f"{self.name}.data", offset, array.nbytes)
        return ir.ExternalTensor(
            *place, _onnx_type(array.dtype), shape=ir.Shape(array.shape), name=""
        )


def save_table(folder: Path, name: str, array: NDArray[Any]) -> None:
    with (folder / f"{name}.npy").open("wb") as file:
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array))
        file.write(array.data)


def integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


def _onnx_type(dtype: DTypeLike) -> ir.DataType:
    return ir.DataType.from_numpy(np.dtype(dtype))
