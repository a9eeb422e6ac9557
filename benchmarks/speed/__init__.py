"""Throughput, latency and memory, beside CTranslate2."""
