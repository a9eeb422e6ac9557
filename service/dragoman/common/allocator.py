"""Gives freed memory back to the system."""

import ctypes
import gc
import platform


def release_free_memory(*, collect: bool = True) -> None:
    """Return free heap to the system. glibc would keep a freed model's worth."""
    if collect:  # needed for objects in cycles, but it stops every thread
        gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
