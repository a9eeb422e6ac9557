"""Reads `pytorch_model.bin` without torch, and without letting the file run code.

The file is a pickle in which each tensor is a view of a *storage*, a flat array kept outside the
pickle: in a member of a zip archive (torch 1.6 and later), or after the pickle (the older layout).
"""

import math
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from dragoman.errors import ModelError

_OLD_LAYOUT_MAGIC = 0x1950A86A20F9469CFC6C
_STORAGE_TYPES: dict[str, DTypeLike] = {
    "FloatStorage": "<f4",
    "HalfStorage": "<f2",
    "BFloat16Storage": ml_dtypes.bfloat16,
    "DoubleStorage": "<f8",
    "LongStorage": "<i8",
}


class _Storage(NamedTuple):
    key: str
    type_name: str


class _View(NamedTuple):
    storage: _Storage
    offset: int  # this and the strides count elements, not bytes
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def _rebuild_tensor(
    storage: _Storage, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: object
) -> _View:
    return _View(storage, offset, shape, strides)


def _rebuild_parameter(tensor: _View, *_: object) -> _View:
    return tensor


# A pickle can call only what `find_class` hands it, so this table is all that a file can do.
_ALLOWED_GLOBALS: dict[tuple[str, str], object] = {
    ("collections", "OrderedDict"): OrderedDict,
    ("torch._utils", "_rebuild_tensor_v2"): _rebuild_tensor,
    ("torch._utils", "_rebuild_parameter"): _rebuild_parameter,
    **{("torch", name): name for name in _STORAGE_TYPES},
}


class _TensorUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        if (module, name) not in _ALLOWED_GLOBALS:
            wanted = f"{module}.{name}"
            raise ModelError(f"it asks for {wanted!r}, and only plain tensors are loaded")
        return _ALLOWED_GLOBALS[module, name]

    def persistent_load(self, reference: tuple[Any, ...]) -> _Storage:
        _kind, type_name, key, _device, _size, *window = reference
        if any(window):
            raise ModelError("it holds partial storages, which torch stopped writing in 0.4")
        return _Storage(key, type_name)


def read_torch_file(path: Path) -> dict[str, NDArray[Any]]:
    with path.open("rb") as file:
        zipped = file.read(4) == b"PK\x03\x04"
        file.seek(0)
        try:
            views, storages = _read_zip_layout(file) if zipped else _read_old_layout(file)
            return {name: _resolve(view, storages) for name, view in views.items()}
        except ModelError:
            raise
        except Exception as error:  # a malformed pickle can raise almost anything
            raise ModelError("it is cut short, or is not a PyTorch checkpoint") from error


def _read_zip_layout(file: IO[bytes]) -> tuple[dict[str, _View], dict[str, bytes]]:
    with zipfile.ZipFile(file) as archive:
        root = archive.namelist()[0].partition("/")[0]
        order = f"{root}/byteorder"
        _check_little_endian(order not in archive.namelist() or archive.read(order) == b"little")
        with archive.open(f"{root}/data.pkl") as pickled:
            views = _unpickle_views(pickled)
        keys = {view.storage.key for view in views.values()}
        return views, {key: archive.read(f"{root}/data/{key}") for key in keys}


def _read_old_layout(file: IO[bytes]) -> tuple[dict[str, _View], dict[str, bytes]]:
    magic, _protocol, system = (_TensorUnpickler(file).load() for _ in range(3))
    if magic != _OLD_LAYOUT_MAGIC:
        raise ValueError("wrong magic number")
    _check_little_endian(system["little_endian"])
    views = _unpickle_views(file)
    types = {view.storage.key: _dtype(view.storage) for view in views.values()}
    storages = {}
    for key in _TensorUnpickler(file).load():  # the order in which the storages follow
        elements = int.from_bytes(file.read(8), "little")
        storages[key] = file.read(elements * types[key].itemsize)
    return views, storages


def _unpickle_views(file: IO[bytes]) -> dict[str, _View]:
    state = _TensorUnpickler(file).load()
    if not all(isinstance(name, str) and isinstance(view, _View) for name, view in state.items()):
        raise ModelError("it holds more than a table of named tensors")
    return dict(state)


def _check_little_endian(little_endian: bool) -> None:
    if not little_endian:
        raise ModelError("it was saved on a big-endian machine")


def _dtype(storage: _Storage) -> np.dtype[Any]:
    return np.dtype(_STORAGE_TYPES[storage.type_name])


def _resolve(view: _View, storages: Mapping[str, bytes]) -> NDArray[Any]:
    data, dtype = storages[view.storage.key], _dtype(view.storage)
    # numpy checks that the view lies inside the buffer, but a stride of 0 would pass at any size.
    if math.prod(view.shape) * dtype.itemsize > len(data):
        raise ValueError("a tensor is larger than its storage")
    strides = [stride * dtype.itemsize for stride in view.strides]
    return np.ndarray(view.shape, dtype, data, view.offset * dtype.itemsize, strides)
