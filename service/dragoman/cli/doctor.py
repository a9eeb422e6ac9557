"""`dragoman doctor`: shows what this machine offers."""

import platform
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version

from dragoman.errors import DeviceError

_RUNTIMES = ("onnxruntime", "onnxruntime-gpu")


def doctor() -> None:
    """Show what this machine offers for decoding, and what to install."""
    for label, finding in _findings():
        print(f"{label:<14}{finding}")


def _findings() -> Iterator[tuple[str, str]]:
    from dragoman.engine.loading.devices import usable_gpu
    from dragoman.engine.machine import cuda, hardware
    from dragoman.engine.onnx.gpu_support import missing_libraries
    from dragoman.engine.onnx.runtime import available_providers
    from dragoman.models.store import own_folder, store_folder

    yield "Dragoman", f"{version('dragoman')} on Python {platform.python_version()}"
    yield "Store", str(store_folder())
    yield "Data folder", str(own_folder())
    yield "CPU", f"{hardware.cpu_name()}, {hardware.usable_cores()} usable cores"
    yield "CPU features", ", ".join(hardware.cpu_features()) or "none found that speed up decoding"
    yield "Kernels", _kernels()
    if memory := hardware.usable_memory():
        yield "Memory", f"{memory / 2**30:.1f} GB"

    runtimes = [f"{name} {found}" for name in _RUNTIMES if (found := _installed(name))]
    yield "ONNX Runtime", ", ".join(runtimes)
    if len(runtimes) > 1:
        yield "", "these overwrite each other: uninstall both, then install onnxruntime-gpu"
    yield "Providers", f"{', '.join(available_providers())} (built in, not necessarily usable)"

    try:
        yield "GPU", str(cuda.find_gpu())
    except DeviceError as error:
        yield "GPU", str(error)
    if "CUDAExecutionProvider" in available_providers():
        missing = ", ".join(missing_libraries())
        advice = f'missing {missing}; a GPU needs pip install ".[cuda]"'
        yield "Libraries", advice if missing else "all that CUDA needs are present"

    torch = _installed("torch")
    yield "Training", f"torch {torch}" if torch else 'needs pip install ".[train]"'
    try:
        yield "Decodes on", f"{usable_gpu().name}, in float16"
    except DeviceError as error:
        yield "Decodes on", f"the CPU, in int8, because {error}"


def _kernels() -> str:
    from dragoman.engine.machine.hardware import instruction_sets, kernel_set

    if not instruction_sets():
        return "not for this machine: they need Linux, and AVX2 or Arm's dot product"
    if not kernel_set():
        return "missing or damaged, so int8 is slow; install again with pip --verbose to see why"
    return f"compiled, for {kernel_set()}"


def _installed(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
