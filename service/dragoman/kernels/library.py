"""Where the compiled library is, and how it is made. The package's build hook runs this too.

So it imports nothing but the standard library.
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
from functools import cache
from pathlib import Path

CPU_FEATURES = frozenset({"avx2", "fma", "f16c"})

_FOLDER = Path(__file__).parent
_FLAGS = ["-O3", "-std=gnu11", "-ffp-contract=fast", "-shared", "-fPIC", "-fvisibility=hidden"]


def suits_platform() -> bool:
    return sys.platform == "linux" and platform.machine() == "x86_64"


@cache
def library_path() -> Path:
    """The library's path. It is named after its sources, so an outdated one is never loaded."""
    sources = b"".join(file.read_bytes() for file in sorted(_FOLDER.glob("*.[ch]")))
    return _FOLDER / f"kernels-{hashlib.sha256(sources).hexdigest()[:10]}.so"


def is_loadable() -> bool:
    """Whether the library loads. Ask only on a CPU that has the features."""
    try:
        ctypes.CDLL(str(library_path()))
    except OSError:
        return False
    return True


def system_compiler() -> list[str] | None:
    """A C compiler that works. gcc is often installed without the C library's headers."""
    command = shlex.split(os.environ.get("CC", "")) or ["cc"]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "trial.c")
        source.write_text("#include <immintrin.h>\nint trial;\n")
        try:
            _compile(command, [source], Path(folder, "trial.so"))
        except (OSError, subprocess.CalledProcessError):
            return None
    return command


def compile_library(compiler: Sequence[str], folder: Path = _FOLDER) -> Path:
    path = folder / library_path().name
    unfinished = path.with_stem(f"{path.stem}-partial")
    _compile(compiler, sorted(_FOLDER.glob("*.c")), unfinished)
    unfinished.replace(path)
    for outdated in set(folder.glob("kernels-*.so")) - {path}:
        outdated.unlink()
    return path


def _compile(compiler: Sequence[str], sources: Sequence[Path], output: Path) -> None:
    features = [f"-m{feature}" for feature in sorted(CPU_FEATURES)]
    subprocess.run([*compiler, *_FLAGS, *features, *sources, "-o", output], check=True)
