"""Writes a graph to disk: its nodes as ONNX or as the native runner's JSON, and its weights apart.

Apart, they can be mapped into memory. A protobuf also holds only 2 GB, and is slow to parse.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from dragoman.engine.graph.writer import KERNEL, GraphWriter, Node

_ALIGNMENT = 64  # a cache line
_LARGEST_INLINE = 256  # bytes. ONNX Runtime must find shapes and axes in the graph itself.
_DOMAINS = {"": "", "ort": "com.microsoft"}


def save_graph(graph: GraphWriter, folder: Path) -> None:
    offsets = {}
    # Through Python's files: when NumPy writes to a full disk, its error gives no cause.
    with (folder / f"{graph.name}.data").open("wb") as file:
        for name, array in graph.constants.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            offsets[name] = file.tell()
            file.write(array.data)
    for name, array in graph.tables.items():
        save_table(folder, name, array)
    if graph.nodes[0].operator.startswith(KERNEL):
        (folder / f"{graph.name}.json").write_bytes(_as_program(graph, offsets))
    else:
        (folder / f"{graph.name}.onnx").write_bytes(_as_onnx(graph, offsets))


def save_table(folder: Path, name: str, array: NDArray[Any]) -> None:
    with (folder / f"{name}.npy").open("wb") as file:
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array))
        file.write(array.data)


def _as_program(graph: GraphWriter, offsets: Mapping[str, int]) -> bytes:
    """Serialise a graph of kernels for `native/program.py`."""
    nodes = [
        {
            "kernel": node.operator.removeprefix(KERNEL),
            "inputs": [value.name for value in node.inputs if value],
            "outputs": [value.name for value in node.outputs],
        }
        for node in graph.nodes
    ]
    constants = {
        name: {"offset": offsets[name], "shape": array.shape}
        for name, array in graph.constants.items()
    }
    program = {"nodes": nodes, "constants": constants, "tables": list(graph.tables)}
    return json.dumps(program | {"metadata": graph.metadata}, indent=1).encode()


def _as_onnx(graph: GraphWriter, offsets: Mapping[str, int]) -> bytes:
    from onnx import TensorProto, helper, numpy_helper  # slow to import, and seldom needed

    onnx_type = helper.np_dtype_to_tensor_dtype

    def tensor(name: str, array: NDArray[Any]) -> TensorProto:
        if array.nbytes <= _LARGEST_INLINE:
            return numpy_helper.from_array(array, name)
        place = {"location": f"{graph.name}.data", "offset": offsets[name], "length": array.nbytes}
        return TensorProto(
            name=name,
            data_type=onnx_type(array.dtype),
            dims=array.shape,
            data_location=TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
        )

    def node_proto(node: Node) -> Any:
        prefix, _, name = node.operator.rpartition(".")
        attributes: dict[str, Any] = {
            key: onnx_type(value) if isinstance(value, np.dtype) else value
            for key, value in node.attributes.items()
        }
        inputs = [value.name if value else "" for value in node.inputs]
        outputs = [value.name for value in node.outputs]
        return helper.make_node(name, inputs, outputs, domain=_DOMAINS[prefix], **attributes)

    def described(name: str, dtype: Any, shape: Any = None) -> Any:
        return helper.make_tensor_value_info(name, onnx_type(dtype), shape)

    proto = helper.make_graph(
        [node_proto(node) for node in graph.nodes],
        graph.name,
        [described(value.name, value.dtype, value.shape) for value in graph.inputs.values()],
        [described(value.name, value.dtype) for value in graph.outputs],
        [tensor(name, array) for name, array in graph.constants.items()],
    )
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid(_DOMAINS["ort"], 1)]
    model = helper.make_model(proto, ir_version=10, producer_name="dragoman", opset_imports=opsets)
    helper.set_model_props(model, graph.metadata)
    serialised: bytes = model.SerializeToString()
    return serialised
