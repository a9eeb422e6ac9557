"""The OpenAPI description, tried against the real server by schemathesis."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
# Without real languages, hardly any generated request would get as far as the translator.
HOOKS = """
import schemathesis

@schemathesis.hook
def map_body(context, body):
    if isinstance(body, dict) and len(str(body)) % 4:
        real = {"source": "en", "target": "de", "source_lang": "EN", "target_lang": "DE"}
        return {name: real.get(name, value) for name, value in body.items() if name != "model"}
    return body
"""


@pytest.mark.skipif(not importlib.util.find_spec("schemathesis"), reason="needs schemathesis")
def test_replies_are_as_described_and_never_5xx(parrots, tmp_path, monkeypatch):
    (tmp_path / "hooks.py").write_text(HOOKS)
    monkeypatch.setenv("SCHEMATHESIS_HOOKS", "hooks")
    translated = parrots.metric("dragoman_requests_total", route="/translate", status="200")
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{parrots.url}/openapi.json"),
        *("--checks", ",".join(CHECKS), "--phases", "examples,fuzzing", "--max-examples", "30"),
        *("--generation-deterministic", "--suppress-health-check", "all", "--no-color"),
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout
    assert parrots.metric("dragoman_requests_total", route="/translate", status="200") > translated
