"""The Transformer in PyTorch, built from a `ModelSpec`. Start reading at `transformer.py`."""
