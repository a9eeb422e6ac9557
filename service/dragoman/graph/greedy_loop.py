"""Turns a step that is all kernels into one node that takes several: see kernels/greedy_loop.c."""

import numpy as np

from dragoman.graph.layout import GREEDY_LOOP
from dragoman.graph.writer import GraphWriter, Value

_NODE = np.dtype([("name", "S24"), ("inputs", np.int32, 10), ("outputs", np.int32, 3)])
_OWN_INPUTS = 2  # the program, and the most steps
_CANDIDATES = 2


def can_loop(step: GraphWriter) -> bool:
    return all(node.domain == "dragoman" for node in step.nodes)


def build_greedy_loop(step: GraphWriter, end_id: int) -> GraphWriter:
    """The loop has the step's inputs, and reads the step's file of weights."""
    loop = GraphWriter(GREEDY_LOOP)
    read = dict.fromkeys(value for node in step.nodes for value in node.inputs if value)
    given = [value for value in read if value.producer() is None]
    numbers = {value.name: number for number, value in enumerate(given, _OWN_INPUTS)}
    tensors = first_made = _OWN_INPUTS + len(given)

    nodes = np.zeros(len(step.nodes), _NODE)
    for entry, node in zip(nodes, step.nodes, strict=True):
        for value in node.outputs:
            if (cache := str(value.name).removesuffix("_after")) in numbers:
                numbers[value.name] = numbers[cache]
            else:
                numbers[value.name], tensors = tensors, tensors + 1
        entry["name"] = node.op_type
        entry["inputs"][: len(node.inputs)] = [numbers[each.name] for each in node.inputs if each]
        entry["outputs"][: len(node.outputs)] = [numbers[each.name] for each in node.outputs]

    named = [numbers[name] for name in ("tokens", "positions", "log_probs", "best_tokens")]
    head = np.array([first_made, tensors, len(nodes), end_id, *named], np.int32)
    program = loop.constant(np.frombuffer(head.tobytes() + nodes.tobytes(), np.uint8), inline=True)

    def operand(value: Value) -> Value:
        if value.name == "count":
            return loop.constant(np.array([_CANDIDATES], np.int64))
        return loop.borrow(value)

    most_steps = loop.input("most_steps", np.int32, [1])
    log_probs, tokens = loop.ops(
        "dragoman.GreedyLoop", 2, program, most_steps, *map(operand, given)
    )
    loop.output("log_probs", log_probs, np.float32)
    loop.output("best_tokens", tokens, np.int64)
    return loop
