"""Weblate's connectors, LibreOffice Writer and a DeepLX library, unchanged, each in a process."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.server import PATIENCE_SECONDS

SCRIPTS = Path(__file__).with_name("applications")
CLIENTS = Path("/opt/dragoman-tools/clients")
WRITER = Path("/opt/dragoman-tools/writer")
ENGLISH = "The house is wonderful."
GERMAN = "Das Haus ist wunderbar."

DEEPLX = """
import sys
from deeplx_tr import deeplx_client
text, *urls = sys.argv[1:]
for url in urls:
    print(deeplx_client(text, target_lang="de", alternatives=True, url=url))
"""


def needs(folder):
    is_missing = not (folder / "installed").exists()
    return pytest.mark.skipif(is_missing, reason="run .ci/install-applications")


def run(folder, *command, **variables):
    """Passes on none of our variables, such as a proxy or the Python path."""
    variables |= {"HOME": str(folder), "PATH": os.defpath}
    return subprocess.check_output(
        command, cwd=folder, env=variables, text=True, timeout=PATIENCE_SECONDS
    )


@needs(CLIENTS)
def test_a_deeplx_library(server, key, tmp_path):
    urls = [f"{server.url}{path}?token={key}" for path in ("/deeplx", "/translate")]
    output = run(tmp_path, CLIENTS / "bin/python", "-c", DEEPLX, ENGLISH, *urls)
    assert output.splitlines() == [GERMAN, GERMAN]


@needs(CLIENTS)
def test_weblate(server, key, tmp_path):
    script = SCRIPTS / "weblate_connectors.py"
    message = "Hello %(name)s, you have {count} new messages."
    output = run(tmp_path, CLIENTS / "bin/python", script, server.url, key, "de", ENGLISH, message)
    results = json.loads(output)
    plain, with_glossary, with_changed_glossary = results["deepl"]
    for sentence, translated_message in (plain, results["libretranslate"]):
        assert sentence == GERMAN
        assert all(part in translated_message for part in ("%(name)s", "{count}", "Nachrichten"))
    assert "Palais" in with_glossary[0]
    assert "Villa" in with_changed_glossary[0]


@needs(WRITER)
def test_libreoffice_writer(server, key, tmp_path):
    (tmp_path / "en.html").write_text("<p>The <b>house</b> is wonderful.</p>")
    program = WRITER / "usr/lib/libreoffice/program"
    run(
        tmp_path,
        *("/usr/bin/python3", SCRIPTS / "libreoffice_translate.py", program / "soffice"),
        *(f"{server.url}/v2/translate", key, "DE", "en.html", "de.html"),
        PYTHONPATH=str(WRITER / "usr/lib/python3/dist-packages"),
        LD_LIBRARY_PATH=":".join(map(str, [program, *WRITER.glob("usr/lib/*-linux-gnu")])),
    )
    assert "Das <b>Haus</b> ist wunderbar." in " ".join((tmp_path / "de.html").read_text().split())
