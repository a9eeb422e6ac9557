"""Token ids in, token ids out: the native runner, the beam search and ONNX Runtime."""
