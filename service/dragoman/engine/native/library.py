"""Where the compiled libraries are, and how they are made: one for each instruction set.

The package's build hook runs this too, so it imports nothing but the standard library.
"""

import ctypes
import hashlib
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple


class InstructionSet(NamedTuple):
    machine: str
    features: set[str]  # as /proc/cpuinfo names them
    flags: list[str]


_AVX2 = InstructionSet("x86_64", {"avx2", "fma", "f16c"}, ["-mavx2", "-mfma", "-mf16c"])

# Each machine's fastest comes first.
INSTRUCTION_SETS = {
    "avx512-vnni": InstructionSet(
        "x86_64",
        _AVX2.features | {"avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512_vnni"},
        [*_AVX2.flags, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni"],
    ),
    "avx-vnni": InstructionSet(
        "x86_64", _AVX2.features | {"avx_vnni"}, [*_AVX2.flags, "-mavxvnni"]
    ),
    "avx2": _AVX2,
    "neon-dotprod": InstructionSet("aarch64", {"asimddp"}, ["-march=armv8.2-a+dotprod"]),
}

FOLDER = Path(__file__).parent
FLAGS = ["-O2", "-std=gnu11", "-ffp-contract=fast", "-fno-math-errno", "-fno-strict-aliasing"]


def native_sets() -> list[str]:
    """The instruction sets that a CPU of this machine's kind may have."""
    machine = platform.machine() if sys.platform == "linux" else None
    return [name for name, each in INSTRUCTION_SETS.items() if each.machine == machine]


def library_path(instruction_set: str | None = None) -> Path:
    """A set's library, by default the most basic one's. Its name changes with the sources."""
    return FOLDER / f"runner-{_sources_digest()}-{instruction_set or native_sets()[-1]}.so"


def is_loadable(instruction_set: str) -> bool:
    """Whether a set's library loads. Ask only on a CPU that has the set."""
    try:
        ctypes.CDLL(str(library_path(instruction_set)))
    except OSError:
        return False
    return True


def system_compiler() -> list[str] | None:
    """A C compiler that works. gcc is often installed without the C library's headers."""
    command = shlex.split(os.environ.get("CC", "")) or ["cc"]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "trial.c")
        source.write_text("#include <stdlib.h>\nint trial;\n")
        try:
            _compile(command, [source], Path(folder, "trial.so"))
        except (OSError, subprocess.CalledProcessError):
            return None
    return command


def compile_library(compiler: Sequence[str], folder: Path = FOLDER) -> list[Path]:
    """Compile for all of this machine's sets. An old compiler may lack any but the most basic."""
    *optional, basic = native_sets()
    paths = [_compile_for(basic, compiler, folder)]
    for name in optional:
        with suppress(subprocess.CalledProcessError):
            paths.append(_compile_for(name, compiler, folder))
    for outdated in set(folder.glob("runner-*.so")) - set(paths):
        outdated.unlink()
    return paths


def _compile_for(instruction_set: str, compiler: Sequence[str], folder: Path) -> Path:
    path = folder / library_path(instruction_set).name
    unfinished = path.with_stem(f"{path.stem}-partial")
    flags = INSTRUCTION_SETS[instruction_set].flags
    _compile([*compiler, *flags], sorted(FOLDER.rglob("*.c")), unfinished)
    return unfinished.replace(path)


def _compile(compiler: Sequence[str], sources: Sequence[Path], output: Path) -> None:
    shared = ["-shared", "-fPIC", "-fvisibility=hidden"]
    subprocess.run(
        [*compiler, *FLAGS, *shared, *sources, "-lm", "-pthread", "-o", output], check=True
    )


@cache
def _sources_digest() -> str:
    sources = b"".join(file.read_bytes() for file in sorted(FOLDER.rglob("*.[ch]")))
    return hashlib.sha256(sources).hexdigest()[:10]
