"""Gives freed memory back to the system."""

import ctypes
import gc
import platform


def release_free_memory() -> None:
    """Call this after freeing a model's worth of memory, which glibc would otherwise keep."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
