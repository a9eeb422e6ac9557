"""Compiles the kernels as the package is built. If that fails, the package works without them."""

import platform
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_KERNELS = Path(__file__).parent / "service/dragoman/engine/native"

# Run, not imported: importing the package needs dependencies that a build does not have.
library = SimpleNamespace(**runpy.run_path(str(_KERNELS / "library.py")))


class KernelsHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        """Zig's wheel is a C compiler that pip can fetch, for a machine that has none."""
        lacks_compiler = library.native_sets() and not library.system_compiler()
        return ["ziglang~=0.17.1"] if lacks_compiler else []

    def initialize(self, version: str, build_data: dict) -> None:
        if not library.native_sets():
            return
        machine = platform.machine()
        zig = [sys.executable, "-m", "ziglang", "cc", "-target", f"{machine}-linux-gnu"]
        # An editable installation reads the checkout. Otherwise that may well be read-only.
        self._scratch = tempfile.TemporaryDirectory()
        folder = _KERNELS if version == "editable" else Path(self._scratch.name)
        try:
            paths = library.compile_library(library.system_compiler() or zig, folder)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"The kernels did not compile, so int8 is slow: {error}")
            return
        if version != "editable":
            build_data["force_include"] |= {
                str(p): f"dragoman/engine/native/{p.name}" for p in paths
            }
            build_data.update(pure_python=False, tag=f"py3-none-linux_{machine}")
