"""What each way in loads, seen from a fresh process."""

import os
import subprocess
import sys

import pytest

from tests.support.bundles import parrot_bundle

# Reports the moment at which a library is first imported, and what the environment held then.
WATCH = """
import os, sys

class Watch:
    def find_spec(self, name, path=None, target=None):
        if name in ("onnxruntime", "torch", "huggingface_hub", "numpy"):
            print("loading", name, os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)

sys.meta_path.insert(0, Watch())
"""
COMMAND_LINE = "from dragoman.cli.main import main; main()"
PYTHON_API = """
from dragoman import Translator
Translator(sys.argv[1], precision="float32").translate("Hello", source="en", target="de")
"""
# Stops the server as an operator would, once it has loaded its model.
SERVER = f"""
import signal
from dragoman.server.gateway import Gateway

def open_and_stop(self, service, open=Gateway.open):
    open(self, service)
    os.kill(os.getpid(), signal.SIGTERM)

Gateway.open = open_and_stop
{COMMAND_LINE}
"""
WAYS_IN = {
    "python": (PYTHON_API, []),
    "command line": (
        COMMAND_LINE,
        ["translate", "--from=en", "--to=de", "--precision=float32", "--model"],
    ),
    "server": (SERVER, ["serve", "--port=0", "--precision=float32", "--model"]),
}


def loaded(program, *arguments):
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    command = [sys.executable, "-c", WATCH + program, *map(str, arguments)]
    done = subprocess.run(
        command, env=environment, input="Hello\n", capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    reports = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("loading")]
    return dict(reversed(reports))


@pytest.mark.parametrize("way", WAYS_IN)
def test_telemetry_is_off_before_onnx_runtime_loads_and_torch_never_does(way, tmp_path):
    program, arguments = WAYS_IN[way]
    libraries = loaded(program, *arguments, parrot_bundle(tmp_path / "parrot").path)
    assert libraries["onnxruntime"] == "1"
    assert not {"torch", "huggingface_hub"} & libraries.keys()


def test_help_loads_nothing_heavy():
    assert loaded(COMMAND_LINE, "--help") == {}
