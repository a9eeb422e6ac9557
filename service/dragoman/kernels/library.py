"""Where the compiled library is, and how it is made. The package's build hook runs this too.

So it imports nothing but the standard library.
"""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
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
    """Named after its sources, so that a library left from an older checkout is never loaded."""
    sources = b"".join(file.read_bytes() for file in sorted(_FOLDER.glob("*.[ch]")))
    return _FOLDER / f"kernels-{hashlib.sha256(sources).hexdigest()[:10]}.so"


def system_compiler() -> list[str] | None:
    command = shlex.split(os.environ.get("CC") or "cc")
    return command if shutil.which(command[0]) else None


def compile_library(compiler: Sequence[str]) -> Path:
    features = [f"-m{feature}" for feature in sorted(CPU_FEATURES)]
    sources = sorted(_FOLDER.glob("*.c"))
    subprocess.run([*compiler, *_FLAGS, *features, *sources, "-o", library_path()], check=True)
    for outdated in set(_FOLDER.glob("kernels-*.so")) - {library_path()}:
        outdated.unlink()
    return library_path()
