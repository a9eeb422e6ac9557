"""The real CUDA provider, on stand-ins for NVIDIA's libraries. They load in a new process."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from dragoman.engine.machine import cuda
from dragoman.engine.onnx import gpu_support
from dragoman.errors import DeviceError
from tests.support.bundles import tiny_bundle
from tests.support.cuda_stand_in import build_stand_in, compiled_capabilities
from tests.support.reference import ARCHITECTURES

# A session on CUDA refuses to open if a node would run on the CPU, or if a step cannot be captured.
RUN_EVERY_GRAPH = """
import sys
from pathlib import Path
from dragoman.engine import engine, self_check, settings
from dragoman.engine.tasks import SearchOptions
from dragoman.models.bundle import open_bundle

self_check._STRAYS = 99  # the stand-in's kernels compute nothing
for path in sys.argv[1:]:
    bundle = open_bundle(Path(path))
    with engine.Engine([bundle], settings.EngineSettings(memory_mb=450)) as started:
        handle = started.handle(bundle, bundle.manifest.directions[0])
        print("stand-in: started", file=sys.stderr)
        for beam_size in (4, 1, 8, 21):
            sentences = [[5] * length for length in range(1, 9)]
            handle.decode(sentences, SearchOptions(beam_size=beam_size, attention=True))
        print("stand-in: stopped", file=sys.stderr)
        print(started.info.device, started.info.precision, started.info.cuda_graphs)
"""
START_ONLY = RUN_EVERY_GRAPH[: RUN_EVERY_GRAPH.index("        handle =")] + "        pass"
COME_AND_GO = """
import asyncio, gc, sys
from pathlib import Path
from dragoman.engine import engine, self_check, settings
from dragoman.engine.tasks import SearchOptions
from dragoman.engine.machine.cuda import free_memory
from dragoman.models.bundle import open_bundle

async def keep_busy(handle):
    handle.submit([[5] * 20] * 400, SearchOptions(), bulk=True)

self_check._STRAYS = 99
gc.disable()  # the next model cannot wait for a collection
bundles = [open_bundle(Path(path)) for path in sys.argv[1:]]
empty = free_memory()
with engine.Engine([], settings.EngineSettings(device="cuda", memory_mb=450)) as started:
    for bundle in bundles:
        started.load(bundle)
        handle = started.handle(bundle, bundle.manifest.directions[0])
        handle.decode([[5] * 20] * 40, SearchOptions(attention=True), bulk=True)
        in_use = empty - free_memory()
        asyncio.run(keep_busy(handle))
        started.unload(bundle)
        print(in_use / 2**20, (empty - free_memory()) / 2**20)
"""


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("stand-in"))


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return tiny_bundle(tmp_path_factory.mktemp("cuda") / "tiny")


@pytest.fixture(scope="module")
def bundle_64(tmp_path_factory):
    """With heads of the usual size, for which the fused kernels are chosen."""
    return tiny_bundle(tmp_path_factory.mktemp("cuda") / "wide-heads", d_k=64, d_v=64)


def python(libraries, *arguments, **settings):
    environment = os.environ | {f"STAND_IN_{name}": str(value) for name, value in settings.items()}
    # These kernels are loaded through the driver, which the stand-in cannot do.
    environment |= {"LD_LIBRARY_PATH": str(libraries), "ORT_DISABLE_FUSED_ATTENTION": "1"}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, input="Hi", capture_output=True, text=True)


def translate_on_gpu(libraries, bundle, **settings):
    options = ["--from", "en", "--to", "de", "--model", bundle.path, "--device", "cuda"]
    result = python(libraries, "-m", "dragoman", "translate", "-", *options, **settings)
    assert result.returncode == 1 and not result.stdout and "Traceback" not in result.stderr
    return [line for line in result.stderr.splitlines() if not line.startswith("stand-in")]


def test_every_node_runs_on_cuda_and_steps_are_captured_at_the_start(libraries, tmp_path):
    paths = [tiny_bundle(tmp_path / name, **spec).path for name, spec in ARCHITECTURES.items()]
    result = python(libraries, "-c", RUN_EVERY_GRAPH, *paths)
    assert result.stdout == "cuda float16 True\n" * len(paths), result.stderr[-3000:]
    for run in result.stderr.split("stand-in: stopped")[:-1]:
        starting, serving = run.split("stand-in: started")
        assert "captured" in starting
        assert "replayed" in serving and "captured" not in serving


@pytest.mark.parametrize("capability", [75, 86, 90, 120])
def test_no_generation_of_card_builds_a_cudnn_graph(libraries, bundle_64, capability, monkeypatch):
    monkeypatch.setenv("ORT_ENABLE_ATTENTION_KERNEL_DEBUG_INFO", "1")
    result = python(libraries, "-c", START_ONLY, bundle_64.path, CAPABILITY=capability)
    assert result.returncode == 0, result.stderr[-3000:]
    assert "SdpaKernel=" in result.stdout and "SdpaKernel=CUDNN" not in result.stdout


def test_the_stand_in_would_notice_cudnn(libraries, bundle_64, monkeypatch):
    monkeypatch.setenv("ORT_ENABLE_ATTENTION_KERNEL_DEBUG_INFO", "1")
    monkeypatch.setenv("ORT_ENABLE_CUDNN_FLASH_ATTENTION", "1")
    result = python(libraries, "-c", START_ONLY, bundle_64.path, CAPABILITY=90)
    assert "SdpaKernel=CUDNN" in result.stdout


def test_the_cards_that_are_accepted_are_those_that_the_wheel_has_code_for():
    assert compiled_capabilities() == set(gpu_support.COMPILED_CAPABILITIES)


def test_auto_leaves_a_gpu_that_computes_nonsense(libraries, bundle):
    options = ["--from", "en", "--to", "de", "--model", bundle.path]
    result = python(libraries, "-m", "dragoman", "translate", "-", *options)
    assert result.returncode == 0 and result.stdout
    assert "decoding on the CPU, because the GPU failed its self-check" in result.stderr


def test_caches_take_only_the_memory_planned_for_them(libraries):
    script = """
from dragoman.engine.onnx.runtime import LargeCudaBuffer
for _ in range(3):
    buffer = LargeCudaBuffer("cuda", (130, 2**20), "int8")
    del buffer
"""
    assert python(libraries, "-c", script, ALLOCATABLE_MB=131).returncode == 0
    assert "MemoryError" in python(libraries, "-c", script, ALLOCATABLE_MB=129).stderr


def test_models_that_come_and_go_keep_to_the_plan(libraries, bundle, bundle_64):
    result = python(libraries, "-c", COME_AND_GO, bundle.path, bundle_64.path, bundle.path)
    assert result.returncode == 0, result.stderr[-3000:]
    loaded, unloaded = np.loadtxt(result.stdout.splitlines()).T  # megabytes
    assert loaded.min() > 10 and loaded.max() < 450
    # ONNX Runtime keeps one arena for the process, and the next model uses it again.
    assert unloaded.max() < 4 and unloaded[-1] == unloaded[-2]


def test_nvidias_packages_are_found_in_another_folder_than_onnx_runtime(
    libraries, tmp_path, monkeypatch
):
    shutil.copytree(libraries, tmp_path / "nvidia/cu13/lib", ignore=lambda *_: ["libcudnn.so.9"])
    (tmp_path / "nvidia/cudnn/lib").mkdir(parents=True)
    shutil.copy(libraries / "libcudnn.so.9", tmp_path / "nvidia/cudnn/lib")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    script = "from dragoman.engine.onnx import gpu_support; print(gpu_support.missing_libraries())"
    assert python(tmp_path, "-c", script).stdout == "[]\n"


def test_a_gpu_that_computes_nonsense_is_refused(libraries, bundle):
    *_, fallback, refusal = translate_on_gpu(libraries, bundle)
    assert "CUDA graphs are switched off" in fallback
    assert "failed its self-check" in refusal


def test_running_out_of_memory_names_the_setting(libraries, bundle):
    assert "lower --memory-mb" in translate_on_gpu(libraries, bundle, ALLOCATABLE_MB=20)[-1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"CAPABILITY": 70}, "too old: it has compute capability 7.0"),
        ({"CAPABILITY": 100}, "no code for Stand-in, which has compute capability 10.0"),
        ({"DRIVER": 12040}, "driver is too old: it supports CUDA 12.4"),
        ({"INIT_STATUS": 100}, "sees no GPU"),
        ({"CONTEXT_STATUS": 2}, "cannot be opened: its memory is full"),
    ],
)
def test_an_unusable_gpu_is_refused_in_one_line(libraries, bundle, settings, cause):
    (line,) = translate_on_gpu(libraries, bundle, **settings)
    assert cause in line


def test_doctor_reports_the_gpu(libraries):
    report = python(libraries, "-m", "dragoman", "doctor").stdout
    assert "Stand-in, compute capability 8.0, driver for CUDA 13.0" in report
    assert report.endswith("Stand-in, in float16\n")


def test_missing_libraries_are_named(monkeypatch):
    monkeypatch.setattr(gpu_support, "available_providers", lambda: [gpu_support.CUDA_PROVIDER])
    monkeypatch.setattr(gpu_support.ort, "cuda_version", "13.0")
    monkeypatch.setattr(gpu_support, "can_load", lambda name: "cudnn" not in name)
    with pytest.raises(DeviceError, match=r"missing \(libcudnn.so.9\).*\[cuda\]"):
        gpu_support.prepare_runtime(cuda.Gpu("Card", (8, 0), (13, 0)))
