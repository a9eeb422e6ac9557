"""The device that this process trains on, and its place among the others under `torchrun`."""

import ctypes
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from importlib.util import find_spec

import torch
from torch import Tensor, distributed

from dragoman.errors import DeviceError
from dragoman.models.spec import ModelSpec
from dragoman_training.settings import Recipe

# The other processes wait while the first encodes the corpus, which can take hours.
_LONGEST_WAIT = timedelta(hours=12)
_CPU_MICRO_BATCH_TOKENS = 2048  # larger passes are no faster there
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the first process, which alone prepares, validates and saves."""
        return self.rank == 0

    def wait_for_all(self) -> None:
        if self.processes > 1:
            distributed.barrier()

    def sum_over_processes(self, values: Tensor) -> list[float]:
        if self.processes > 1:
            distributed.all_reduce(values)
        return values.tolist()

    def uses_bfloat16(self, recipe: Recipe) -> bool:
        if recipe.precision != "auto":
            return recipe.precision == "bfloat16"
        return self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)

    def autocast(self, recipe: Recipe) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bfloat16(recipe))

    def compiles(self, recipe: Recipe) -> bool:
        """Whether to compile the layers. It doesn't speed up a CPU's matrix products."""
        if recipe.compile is not None:
            return recipe.compile
        if self.device.type != "cuda":
            return False
        # Compiling for a GPU takes Triton, a C compiler, and a Volta or later.
        has_tools = bool(find_spec("triton") and (shutil.which("gcc") or shutil.which("clang")))
        return has_tools and torch.cuda.get_device_capability(self.device) >= (7, 0)

    def micro_batch_tokens(self, recipe: Recipe, spec: ModelSpec) -> int:
        """A cautious guess at how many tokens fit in one pass."""
        if recipe.micro_batch_tokens:
            return recipe.micro_batch_tokens
        if self.device.type != "cuda":
            return _CPU_MICRO_BATCH_TOKENS
        torch.cuda.empty_cache()  # what an earlier run of this process left would count as in use
        free_bytes, _ = torch.cuda.mem_get_info(self.device)
        # A layer keeps about this many float32 activations a token for the backward pass.
        activations = 16 * spec.d_model + 2 * spec.d_ff
        token_bytes = 4 * activations * (spec.encoder_layers + spec.decoder_layers)
        return max(free_bytes // 2 // token_bytes, recipe.max_length)


def local_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    index = int(os.environ.get("LOCAL_RANK", "0"))
    if index >= torch.cuda.device_count():
        raise DeviceError(f"there are more processes than GPUs ({torch.cuda.device_count()})")
    return torch.device("cuda", index)


def hide_other_gpus() -> None:
    """Make this process's GPU the only one, before any use of CUDA: the engine takes the first."""
    # Unlike `is_available`, counting leaves CUDA uninitialised.
    if "LOCAL_RANK" not in os.environ or not (count := torch.cuda.device_count()):
        return
    if (index := int(os.environ["LOCAL_RANK"])) >= count:
        raise DeviceError(f"there are more processes than GPUs ({count})")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    own = visible.split(",")[index] if visible else str(index)
    os.environ.update(CUDA_VISIBLE_DEVICES=own, LOCAL_RANK="0")


@contextmanager
def join_processes() -> Iterator[Hardware]:
    """Join the group that `torchrun` describes in the environment, if there is one."""
    device = local_device()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Hardware(device)
        return
    if device.type == "cuda":
        distributed.init_process_group("nccl", timeout=_LONGEST_WAIT, device_id=device)
    else:
        distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
    yield Hardware(device, distributed.get_rank(), distributed.get_world_size())
    # Not after an error: that would wait for the others, which are waiting for this process.
    distributed.destroy_process_group()


def tune_process(threads: int | None = None) -> None:
    """Settings that speed up training, and hold for the whole process."""
    if threads:
        torch.set_num_threads(threads)
    # cuDNN's attention builds a plan for each new shape, and nearly every batch has one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # Unlikely tokens have denormal probabilities, on which a processor is many times slower.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # glibc hands large blocks back to the kernel, so each step would fault its pages in anew.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
