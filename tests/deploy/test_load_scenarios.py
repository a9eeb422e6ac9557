"""Locust runs in processes of its own here, since importing it patches the standard library."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

from dragoman.errors import EngineError
from tests.support.scripted_service import ScriptedService
from tests.support.server import running_server

LOADTEST = Path(__file__).parents[2] / "loadtest"

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("locust"), reason="needs Locust")


def run_locust(url: str, *options: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "locust", "-f", LOADTEST / "locustfile.py", "--host", url]
    command += ["--headless", "--users", "20", "--spawn-rate", "20", "--run-time", "2", *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_locust_passes_a_server_that_works_and_fails_one_that_does_not():
    service = ScriptedService()
    with running_server(service, api_key="k") as server:
        result = run_locust(server.url, "--api-key", "k", "--max-p95", "100")
        assert result.returncode == 0, result.stdout + result.stderr
        texts = [text for call in service.calls for text in call["texts"]]
        assert max(map(len, texts)) >= 3_000
        assert len(set(texts)) > 0.9 * len(texts)

        service.error = EngineError("a step failed")
        result = run_locust(server.url, "--api-key", "k")
        assert result.returncode == 1
        assert "MISSED wrong or failed replies" in result.stdout
