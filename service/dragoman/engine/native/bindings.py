"""The runner's structures and functions, as `runner/*.h` declare them."""

import ctypes
from ctypes import Structure, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p
from functools import cache
from types import SimpleNamespace

from dragoman.engine.native.library import library_path

MOST_INPUTS, MOST_OUTPUTS, MOST_DIMENSIONS = 10, 3, 3
MOST_FEEDS, REGISTERS, MOST_RESULTS = 16, 16, 4


class Tensor(Structure):
    _fields_ = (("data", c_void_p), ("shape", c_int64 * MOST_DIMENSIONS))


class Node(Structure):
    _fields_ = (
        ("kernel", c_void_p),
        ("input_count", c_int32),
        ("inputs", c_int32 * MOST_INPUTS),
        ("outputs", c_int32 * MOST_OUTPUTS),
    )


class Program(Structure):
    _fields_ = (
        ("nodes", ctypes.POINTER(Node)),
        ("constants", ctypes.POINTER(Tensor)),
        ("node_count", c_int32),
        ("results", c_int32 * MOST_RESULTS),
    )


class Model(Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("encoder", "decoder", "allowed")),
        *((name, c_void_p) for name in ("every_token", "commonest")),
        *((name, c_int32) for name in ("allowed_width", "always_allowed")),
        *((name, c_int32) for name in ("target_vocabulary", "start_id", "end_id")),
        *((name, c_int64) for name in ("source_token_bytes", "target_cache_bytes")),
    )


class Step(Structure):
    _fields_ = (
        *((name, c_int32) for name in ("rows", "candidates")),
        *((name, c_void_p) for name in ("sources", "target_caches", "tokens", "positions")),
        *((name, c_void_p) for name in ("log_probs", "best_tokens")),
    )


class Sentences(Structure):
    _fields_ = (("first", c_void_p), ("last", c_void_p), ("count", c_int32))


class Status(Structure):
    _fields_ = (("waiting", c_int64), ("running", c_int64), ("stalled_seconds", c_double))


# Each function's result, and then its arguments.
_SLOW = {
    "start_runner": (c_void_p, c_int32, c_int32),
    "stop_runner": (None, c_void_p),
    "remove_model": (None, c_void_p, c_void_p),
    "run_encoder": (c_char_p, c_void_p, c_int32, c_void_p, c_void_p, c_int32),
    "run_step": (c_char_p, c_void_p, c_int32, c_void_p, c_void_p),
    "run_graph": (c_char_p, c_void_p, c_int32, c_void_p, c_void_p),
}
_QUICK = {
    "kernel_named": (c_void_p, c_char_p),
    "copy_result": (None, c_void_p, c_int32, c_void_p),
    "copy_attention": (None, c_void_p, c_void_p, c_void_p, c_int32),
    "new_source": (c_void_p, c_void_p, c_int32, c_int32),
    "free_source": (None, c_void_p),
    "host_model": (c_void_p, c_void_p, c_void_p, c_void_p, c_int32, c_int32),
    "submit": (c_int32, c_void_p, c_void_p, c_void_p, c_void_p),
    "cancel": (None, c_void_p, c_void_p),
    "take_finished": (c_size_t, c_void_p, c_void_p),
    "collect": (None, c_void_p, c_void_p),
    "read_status": (None, c_void_p, c_void_p),
}

Library = SimpleNamespace


@cache
def open_library(instruction_set: str) -> Library:
    """Load a set's library. Only its slow functions release the GIL, which is costly to regain."""
    path, functions = str(library_path(instruction_set)), {}
    for loaded, signatures in ((ctypes.CDLL(path), _SLOW), (ctypes.PyDLL(path), _QUICK)):
        for name, (result, *arguments) in signatures.items():
            functions[name] = function = loaded[name]
            function.restype, function.argtypes = result, list(filter(None, arguments))
    return Library(**functions)


def check(error: bytes | None) -> None:
    """Raise the error that a run has returned, if any."""
    if error:
        raise RuntimeError(error.decode())
