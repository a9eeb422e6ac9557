"""From a bundle to a model that can decode: chooses the device, and builds and opens the graphs.

ONNX Runtime is imported only where it is used, since it takes time and memory to load.
"""
