"""Compiled operators for the parts of an int8 step where ONNX Runtime's own are slow.

They are written in C for AVX2, and ONNX Runtime loads them as custom operators. They are optional:
without them, the same graphs are built from standard operators.
"""
