"""Whole files, memories and `--server`, through the real command, service and server."""

import json
from pathlib import Path

import pytest

from dragoman import DragomanError, Translator
from dragoman.cli.main import run
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.tmx import write_tmx
from tests.support.server import running_server

PAGE = "# The house\n\nClose <b>door</b> 7. The house is **wonderful**.\n\nThank you.\n"
PAIR = ("--from", "en", "--to", "de")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("en").mkdir()
    Path("en/a.md").write_text(PAGE)
    Path("en/b.json").write_text('{"hi": "Hello, {name}!"}')
    write_memory("<g1>Tor</g1> 1 zu!")


@pytest.fixture(scope="module")
def translator(t5_small):
    with Translator(t5_small.path, device="cpu", threads=1) as translator:
        yield translator


def write_memory(translation):
    entry = Entry("en", "de", "Close <g1>door</g1> 1.", translation)
    Path("m.tmx").write_bytes(b"".join(write_tmx([entry])))


def test_python_translates_a_file_with_a_memory(translator):
    progress = []
    result = translator.translate_file(
        "en/a.md",
        Path("a.de.md"),
        source="auto",
        target="de",
        memory="m.tmx",
        on_progress=lambda *counts: progress.append(counts),
    )
    assert "<b>Tor</b> 7 zu! Das Haus ist **wunderbar**." in Path("a.de.md").read_text()
    assert (result.source, result.format, result.warnings) == ("en", "markdown", ())
    assert progress[-1] == (result.characters, result.characters)


def test_details_say_what_came_from_the_memory_which_is_read_again_when_it_changes(translator):
    asked = {"source": "en", "target": "de", "memory": ["m.tmx"], "details": True}
    result = translator.translate("Thank you. Close <i>door</i> 2.", **asked)
    assert [segment.from_memory for segment in result.segments] == [False, True]
    assert result.text.endswith(" <i>Tor</i> 2 zu!")
    write_memory("Mach <g1>Pforte</g1> 1 zu.")
    assert translator.translate("Close <i>door</i> 2.", **asked).text == "Mach <i>Pforte</i> 2 zu."


@pytest.mark.parametrize(
    ("path", "output", "options", "complaint"),
    [
        ("none.md", "out", {}, "cannot read none.md"),
        ("m.tmx", "out", {}, "m.tmx is a translation memory"),
        ("en/a.md", "none/out", {}, "cannot write none/out"),
        ("en/a.md", "out", {"format": "inline"}, "format must be one of"),
        ("en/a.md", "out", {"details": True}, "unknown option 'details'"),
        ("en/a.md", "out", {"memory": "none.tmx"}, "cannot read none.tmx"),
        ("en/a.md", "out", {"memory": "en/a.md"}, "is no memory"),
        (b"text", "out", {}, "must be the names of files"),
    ],
)
def test_a_mistake_in_python_leaves_no_output(translator, path, output, options, complaint):
    with pytest.raises(DragomanError, match=complaint):
        translator.translate_file(path, output, source="en", target="de", **options)
    assert sorted(each.name for each in Path().iterdir()) == ["en", "m.tmx"]


def test_a_server_gives_what_a_local_model_gives(t5_small, translator, capsys):
    for name in ("a.md", "b.json"):
        translator.translate_file(f"en/{name}", name, source="en", target="de", memory="m.tmx")
    command = ["translate", "en", *PAIR, "-o", "{lang}", "--memory", "m.tmx"]
    with running_server([t5_small], api_key=["secret"], max_items=2) as server:
        assert run([*command, "--server", server.url, "--api-key", "wrong"]) == 1
        assert "the server refused" in capsys.readouterr().err
        assert run([*command, "--server", server.url, "--api-key", "secret"]) == 0
    for name in ("a.md", "b.json"):
        in_project = Path("de", name).read_text().replace('<a id="the-house"></a>', "")
        assert in_project == Path(name).read_text()
    assert "{name}" in json.loads(Path("de/b.json").read_text())["hi"]
    assert run(["translate", "en/a.md", *PAIR, "--server", server.url]) == 1
    assert "cannot reach the server" in capsys.readouterr().err


def test_a_memory_for_other_languages_is_warned_of(t5_small, capsys):
    command = ["translate", "en/b.json", "--from", "en", "--to", "fr", "--memory", "m.tmx"]
    assert run([*command, "--model", str(t5_small.path), "--strict", "--report", "r.json"]) == 1
    assert "it holds en-de" in capsys.readouterr().err
    assert [each["code"] for each in json.loads(Path("r.json").read_text())] == ["memory_unused"]
