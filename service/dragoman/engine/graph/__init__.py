"""Writes a model's graphs from its spec and weights: for the native runner, or in ONNX."""
