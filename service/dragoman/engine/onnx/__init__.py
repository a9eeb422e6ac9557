"""Runs a model's graphs. No other folder imports ONNX Runtime."""
