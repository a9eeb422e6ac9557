"""Lets the real onnxruntime-gpu wheel run without a GPU.

Placement, the test for capture, every kernel's checks of its inputs and all allocation are real.
No kernel computes anything.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from dragoman.engine.onnx.runtime import ort

PROVIDER = Path(ort.__file__).parent / "capi" / "libonnxruntime_providers_cuda.so"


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


def _run(*command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
