"""Runs a compiled operator on every instruction set: natively, or else as near as can be."""

import hashlib
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from dragoman.engine.machine import hardware
from dragoman.engine.onnx import runtime
from dragoman.graph.writer import GraphWriter
from dragoman.kernels import library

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
def kernels(request, tmp_path_factory):
    """Has `run(operator, inputs, outputs)`. An output is a type, or an input to overwrite."""
    name = request.param
    if name in hardware.instruction_sets():
        return Kernels(name, partial(_in_onnx_runtime, name, tmp_path_factory.mktemp("graphs")))
    compile_driver = partial(_compile_driver, request.config.cache.mkdir("kernels"))
    flags = library.INSTRUCTION_SETS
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


def _in_onnx_runtime(instruction_set, folder, operator, inputs, outputs, threads=3):
    graph = GraphWriter("test")
    arrays = {f"input_{n}": np.asarray(array, order="C") for n, array in enumerate(inputs)}
    values = [graph.input(name, array.dtype, array.shape) for name, array in arrays.items()]
    results = graph.ops(f"dragoman.{operator}", len(outputs), *values)
    for number, (result, output) in enumerate(zip(results, outputs, strict=True)):
        graph.output(f"output_{number}", result, _type_of(output, inputs))
    graph.save(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "kernel_set", lambda: instruction_set)
        settings = runtime.SessionSettings(kernels=True, threads=threads)
        session = runtime.open_session(folder / "test.onnx", settings)

    binding = session.io_binding()
    for name, array in arrays.items():
        binding.bind_ortvalue_input(name, runtime.to_device(array, "cpu"))
    for number, output in enumerate(outputs):
        if isinstance(output, int):
            place = runtime.to_device(arrays[f"input_{output}"], "cpu")
            binding.bind_ortvalue_output(f"output_{number}", place)
        else:
            binding.bind_output(f"output_{number}")
    session.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()


def _in_driver(command, operator, inputs, outputs):
    sent = b"".join(
        np.int64([array.ndim, *(*array.shape, 0, 0, 0, 0)[:4], array.nbytes]).tobytes()
        + array.tobytes()
        for array in inputs
    )
    shared = [str(output if isinstance(output, int) else -1) for output in outputs]
    done = subprocess.run([*command, operator, *shared], input=sent, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode() or done.returncode)
    results, rest = [], done.stdout
    for output in outputs:
        dimensions, *shape, length = np.frombuffer(rest, np.int64, 6)
        data, rest = rest[48 : 48 + length], rest[48 + length :]
        results.append(np.frombuffer(data, _type_of(output, inputs)).reshape(shape[:dimensions]))
    return results


def _type_of(output, inputs):
    return inputs[output].dtype if isinstance(output, int) else output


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
        sources = [file for file in copy.glob("*.c") if file.name != "registration.c"]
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
