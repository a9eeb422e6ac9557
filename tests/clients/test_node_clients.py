"""The published npm clients, unchanged, run by the scripts in node/."""

import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.server import PATIENCE_SECONDS

SCRIPTS = Path(__file__).with_name("node")
ENGLISH = "The house is wonderful."
GERMAN = "Das Haus ist wunderbar."

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (SCRIPTS / "node_modules").is_dir()),
    reason="needs Node.js and the npm clients: run .ci/install-clients",
)


def run(script, server, key):
    command = ["node", SCRIPTS / script, server.url, key]
    with TemporaryDirectory() as folder:
        return json.loads(subprocess.check_output(command, cwd=folder, timeout=PATIENCE_SECONDS))


def test_deepl_node(server, key):
    results = run("deepl.js", server, key)
    assert [(each["text"], each["detectedSourceLang"]) for each in results["list"]] == [
        (GERMAN, "en"),
        ("Das ist schon Deutsch.", "de"),
    ]
    assert results["xml"] == f"<a><b>{GERMAN}</b><x>{ENGLISH}</x><y>{ENGLISH}</y></a>"
    assert results["targets"] == ["de", "fr", "ro"]
    assert results["limitReached"] is False
    assert "formality=more needs a large model" in results["refused"]
    assert results["pairs"] == ["de", "fr", "ro"]
    glossary, document = results["glossary"], results["document"]
    assert "Palais" in glossary["text"]
    assert glossary["entries"] == {"house": "Palais", "=a": '"b"'}
    assert glossary["gone"].startswith("GlossaryNotFoundError")
    assert document["text"] == f"# {glossary['text']}\n"
    assert document["entries"] == {"house": "Palais", "cat": "Katze"}
    assert document["left"] == [{"sourceLangCode": "en", "targetLangCode": "de", "entryCount": 2}]
    assert results["wrongKey"].startswith("AuthorizationError")


def test_translate(server, key):
    results = run("translate.js", server, key)
    assert results["text"] == GERMAN
    assert "Japanese" in results["refused"]
