"""Lets the real onnxruntime-gpu wheel run without a GPU.

Placement, the test for capture, every kernel's checks of its inputs and all allocation are real.
No kernel computes anything.
"""

import mmap
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from dragoman.engine.onnx.runtime import ort

PROVIDER = Path(ort.__file__).parent / "capi" / "libonnxruntime_providers_cuda.so"
_FAT_BINARY = struct.pack("<I", 0xBA55ED50)


def build_stand_in(folder: Path) -> Path:
    """Fill `folder` with a stand-in for each NVIDIA library, to be put on LD_LIBRARY_PATH."""
    if not PROVIDER.exists() or not all(map(shutil.which, ("cc", "nm", "readelf"))):
        pytest.skip("needs the onnxruntime-gpu wheel, a C compiler and binutils")
    imports = _run("nm", "-D", "--undefined-only", PROVIDER)
    functions = re.findall(r" [Uw] ((?:__)?cu\w+)", imports)
    defaults = folder / "defaults.c"
    defaults.write_text(
        "".join(f"__attribute__((weak)) int {f}() {{ return 0; }}\n" for f in functions)
    )
    sources = [Path(__file__).with_suffix(".c"), defaults]
    objects = [folder / f"{source.stem}.o" for source in sources]
    for source, compiled in zip(sources, objects, strict=True):
        _run("cc", "-c", "-fPIC", source, "-o", compiled)
    for library in [
        *re.findall(r"\[(libcu\S+)\]", _run("readelf", "-d", PROVIDER)),
        "libcudnn.so.9",
    ]:
        _run(
            "cc",
            "-shared",
            f"-Wl,-soname,{library},--default-symver",
            *objects,
            "-o",
            folder / library,
        )
    return folder


def compiled_capabilities() -> set[tuple[int, int]]:
    """The generations of cards that the provider has machine code for, from its fat binaries."""
    if not PROVIDER.exists() or not shutil.which("readelf"):
        pytest.skip("needs the onnxruntime-gpu wheel and binutils")
    section = re.search(r"\.nv_fatbin +\w+ +\w+ (\w+) (\w+)", _run("readelf", "-SW", PROVIDER))
    start, size = (int(number, 16) for number in section.groups())
    end, found = start + size, set()
    with PROVIDER.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        while (start := data.find(_FAT_BINARY, start, end)) >= 0:
            header, size = struct.unpack_from("<HQ", data, start + 6)
            entry, start = start + header, start + header + size
            while entry < start:
                header, size = struct.unpack_from("<IQ", data, entry + 4)
                found.add(divmod(struct.unpack_from("<I", data, entry + 28)[0], 10))
                entry += header + size
    return found


def _run(*command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
