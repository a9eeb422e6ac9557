"""Whether ONNX Runtime can use a GPU, and what it lacks if not."""

import contextlib
import io
import os
from importlib.util import find_spec
from pathlib import Path

import onnxruntime as ort

from dragoman.engine.machine.cuda import Gpu, UnusableGpuError, can_load, dotted, free_memory
from dragoman.engine.onnx.runtime import CUDA_PROVIDER, available_providers
from dragoman.errors import DeviceError

# ONNX Runtime's wheel has machine code for these, and none that a driver could compile. Each also
# runs on later minor versions. A newer wheel than this one is left to the self-check.
COMPILED_CAPABILITIES = ((7, 5), (8, 0), (8, 6), (8, 9), (9, 0), (12, 0))
KNOWN_RUNTIME = (1, 32)
OLDEST_CAPABILITY = COMPILED_CAPABILITIES[0]


def prepare_runtime(gpu: Gpu) -> None:
    """Load NVIDIA's libraries and open the card, or raise an error that names what is missing."""
    if CUDA_PROVIDER not in available_providers():
        raise UnusableGpuError(
            "this ONNX Runtime has no CUDA provider: uninstall both onnxruntime and "
            "onnxruntime-gpu, then install onnxruntime-gpu"
        )
    if gpu.capability < OLDEST_CAPABILITY:
        raise UnusableGpuError(
            f"{gpu.name} is too old: it has compute capability {dotted(gpu.capability)}, "
            f"and {dotted(OLDEST_CAPABILITY)} is the least"
        )
    is_known = tuple(map(int, ort.__version__.split(".")[:2])) <= KNOWN_RUNTIME
    if is_known and gpu.capability[0] not in {major for major, _ in COMPILED_CAPABILITIES}:
        raise UnusableGpuError(
            f"ONNX Runtime {ort.__version__} has no code for {gpu.name}, "
            f"which has compute capability {dotted(gpu.capability)}"
        )
    needed = int(ort.cuda_version.split(".")[0])
    if gpu.driver_cuda[0] < needed:
        raise UnusableGpuError(
            f"the NVIDIA driver is too old: it supports CUDA {dotted(gpu.driver_cuda)}, "
            f"and CUDA {needed} is needed"
        )
    if missing := missing_libraries():
        raise UnusableGpuError(
            f"NVIDIA's libraries are missing ({', '.join(missing)}): "
            'install Dragoman with its cuda extra, as in pip install ".[cuda]"'
        )
    try:
        free_memory()  # the first call that needs a context on the card
    except (DeviceError, MemoryError) as error:
        cause = str(error) or "its memory is full"
        raise UnusableGpuError(f"{gpu.name} cannot be opened: {cause}") from None
    # From capability 9.0 on, attention would build a cuDNN graph for each new shape of batch, and
    # keep them all. The provider option for this would also fix the choice among other kernels.
    os.environ.setdefault("ORT_ENABLE_CUDNN_FLASH_ATTENTION", "0")


def missing_libraries() -> list[str]:
    """Loads the libraries that the CUDA provider needs, from pip's packages or the system."""
    major, package = ort.cuda_version.split(".")[0], find_spec("nvidia")
    # Left to itself, ONNX Runtime would look only in the folder where it is installed.
    for root in (package and package.submodule_search_locations) or ():
        for name in (f"cu{major}", "cudnn"):
            if (folder := Path(root, name, "lib").absolute()).is_dir():
                is_cudnn = name == "cudnn"
                with contextlib.redirect_stdout(io.StringIO()):  # it prints what it does not find
                    ort.preload_dlls(cuda=not is_cudnn, cudnn=is_cudnn, directory=str(folder))
    names = [f"lib{name}.so.{major}" for name in ("cudart", "cublas", "cublasLt")]
    return [name for name in (*names, "libcurand.so.10", "libcudnn.so.9") if not can_load(name)]
