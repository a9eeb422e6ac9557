"""Runs a kernel on every instruction set: natively, or else as near as can be."""

import hashlib
import io
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from dragoman.engine.machine import hardware
from dragoman.engine.native import library
from tests.support.kernels import Rows

DRIVER = Path(__file__).with_name("driver.c")
# QEMU has neither AVX-512 nor VNNI. SIMDe has their intrinsics in plain C.
SIMDE = Path("/opt/dragoman-tools/simde/include")
_WITH_SIMDE = [
    "cc",
    *library.INSTRUCTION_SETS["avx2"].flags,
    f"-I{SIMDE}",
    f"-I{DRIVER.parent}",
    "-Wno-psabi",
]
_SIMULATING = {
    "avx512-vnni": [*_WITH_SIMDE, "-DSIMULATED_AVX512BW"],
    "avx-vnni": [*_WITH_SIMDE, "-DSIMULATED_AVX512VNNI"],
}


@pytest.fixture(scope="session", params=library.INSTRUCTION_SETS)
def kernels(request):
    """Has `run(kernel, inputs, outputs)`, where the outputs are given as their types."""
    name, flags = request.param, library.INSTRUCTION_SETS
    compile_driver = partial(_compile_driver, request.config.cache.mkdir("kernels"))
    if name in hardware.instruction_sets():
        return Kernels(name, partial(_in_driver, [compile_driver(["cc", *flags[name].flags])]))
    if name == "avx-vnni" and "avx512-vnni" in hardware.instruction_sets():
        # QEMU lacks it. This is the same code, with the instruction in AVX-512's encoding.
        compiler = ["cc", *flags["avx2"].flags, "-mavx512vl", "-mavx512vnni"]
        return Kernels(name, partial(_in_driver, [compile_driver(compiler)]))
    if name.endswith("vnni") and "avx2" in hardware.instruction_sets() and SIMDE.exists():
        return Kernels(name, partial(_in_driver, [compile_driver(_SIMULATING[name], _in_simde)]))
    if name == "neon-dotprod" and all(map(shutil.which, ["aarch64-linux-gnu-gcc", "qemu-aarch64"])):
        driver = compile_driver(["aarch64-linux-gnu-gcc", "-static", *flags[name].flags])
        return Kernels(name, partial(_in_driver, ["qemu-aarch64", "-cpu", "neoverse-n1", driver]))
    pytest.skip(f"this machine can neither run nor emulate {name}")


class Kernels:
    def __init__(self, name, run):
        self.saturating = name == "avx2"
        self.run = run


def _in_driver(command, kernel, inputs, outputs):
    def serialised(operand):
        array = operand.array if isinstance(operand, Rows) else operand
        header = [*(*array.shape, 0, 0, 0)[:3], array.nbytes, isinstance(operand, Rows)]
        return np.int64(header).tobytes() + array.tobytes()

    sent = b"".join(map(serialised, inputs))
    done = subprocess.run([*command, kernel, str(len(outputs))], input=sent, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode() or done.returncode)
    written = io.BytesIO(done.stdout)

    def read(dtype):
        rows, _, _, length, _ = np.frombuffer(written.read(40), np.int64)
        return np.frombuffer(written.read(length), dtype).reshape(rows, -1)

    results = [read(dtype) for dtype in outputs]
    for cache in (operand.array for operand in inputs if isinstance(operand, Rows)):
        cache[:] = read(cache.dtype).reshape(cache.shape)
    return results


def _compile_driver(folder, compiler, rewrite=str):
    key = repr((compiler, library.library_path("avx2").name, DRIVER.read_text()))
    path = folder / hashlib.sha256(key.encode()).hexdigest()[:10]
    with FileLock(path.with_suffix(".lock")):  # the tests run in two processes
        if path.exists():
            return path
        copy = path.with_suffix(".sources")
        for file in library.FOLDER.rglob("*.[ch]"):
            place = copy / file.relative_to(library.FOLDER)
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_text(rewrite(file.read_text()))
        sources = [*copy.glob("kernels/*.c"), copy / "runner/program.c", copy / "runner/team.c"]
        flags = [*library.FLAGS, *(["-O0"] if rewrite is _in_simde else []), "-I", copy]
        subprocess.run([*compiler, *flags, DRIVER, *sources, "-lm", "-o", path], check=True)
    return path


def _in_simde(source):
    """The same source, with intrinsics in place of assembly."""
    source = source.replace("<immintrin.h>", "<simulated.h>")
    source = re.sub(r"__(AVX512BW|AVX512VNNI)__", r"SIMULATED_\1", source)
    width, vector = ("512", "__m512i") if "_mm512_" in source else ("256", "__m256i")
    product = f"(Ints)_mm{width}_dpbusd_epi32(({vector})sum, ({vector})bytes, ({vector})weights)"
    source = re.sub(r'__asm__\(".*vpdpbusd.*', f"sum = {product};", source)
    return re.sub(r'__asm__\("" .*', "", source)
