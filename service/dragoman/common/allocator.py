"""Gives freed memory back to the system."""

import ctypes
import gc
import platform


def release_free_memory(*, collect: bool = True) -> None:
    """Call this after freeing a model's worth of memory, which glibc would otherwise keep."""
    if collect:  # needed for objects in cycles, but it stops every thread
        gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
