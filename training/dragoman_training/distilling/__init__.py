"""Sequence-level distillation (Kim and Rush 2016). Start reading at `distil.py`."""
