"""Continuous batching: the queue, the workers and their batches. See `policy.py` first."""
