"""Writes ONNX graphs straight from a spec and its weights, for a device and a precision."""
