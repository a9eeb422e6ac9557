"""Tables, notebooks and files that hold all languages, through the command."""

import json
from pathlib import Path

import pytest

from dragoman.cli.main import run

CATALOG = json.dumps({"sourceLanguage": "en", "strings": {"open": {}, "close": {}}}, indent=2)


@pytest.mark.parametrize(
    ("name", "text"), [("a.xcstrings", CATALOG), ("a.csv", "key,en\na,open\nb,close\n")]
)
def test_several_languages_go_into_the_file_itself_and_corrections_stay(project, name, text):
    command = ["translate", f"docs/{name}", "--from", "en", "--to", "de,fr", "-o", f"docs/{name}"]
    project.write(name, text)
    assert run(command) == 0
    assert project.read(name).count("OPEN") == 2
    project.edit(name, "OPEN", "Öffnen")
    before = project.snapshot()
    assert run(command) == 0
    assert project.snapshot() == before
    assert list(before) == [Path("docs", name)]


def test_several_languages_cannot_share_a_file_of_one_language(project, capsys):
    project.write("a.csv", "Open,Close\n")
    assert run(["translate", "docs/a.csv", "--from", "en", "--to", "de,fr", "-o", "b.csv"]) != 0
    assert "-o must hold {lang}" in capsys.readouterr().err


def test_typescript_in_a_folder_is_passed_over(project):
    project.write("en/app.ts", "export const greeting = 'hello';")
    project.write("en/qt.ts", "<TS><message><source>open</source></message></TS>")
    assert project.run() == ["open"]
