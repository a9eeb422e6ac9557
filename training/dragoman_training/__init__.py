"""Trains the Transformer in PyTorch and exports it as a bundle. Internal: use the command line."""
