"""What the machine offers, and how large the batches can be on it."""
