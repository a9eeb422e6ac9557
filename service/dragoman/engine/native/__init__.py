"""The native runner: int8 on a CPU, in C, without the GIL.

`kernels/` has the arithmetic. `runner/` runs a graph of kernels, and has threads that decode greedy
sentences from start to end. Both are optional: without them, ONNX Runtime runs the model.
"""
