"""Compiled operators for the int8 graphs, where ONNX Runtime's own are slow.

They are written in C and compiled for each instruction set, and ONNX Runtime loads them as custom
operators. They are optional: without them, the same graphs are built from standard operators.
"""
