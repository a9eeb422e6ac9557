"""Tables, notebooks and files that hold all languages, through the command."""

import json
import plistlib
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
    before = project.read(name)
    assert run(command) == 0
    assert project.read(name) == before
    assert {each.name for each in project.snapshot()} == {name, ".dragoman.json"}


def test_several_languages_cannot_share_a_file_of_one_language(project, capsys):
    project.write("a.csv", "Open,Close\n")
    assert run(["translate", "docs/a.csv", "--from", "en", "--to", "de,fr", "-o", "b.csv"]) != 0
    assert "-o must hold {lang}" in capsys.readouterr().err


def test_typescript_in_a_folder_is_passed_over(project):
    project.write("en/app.ts", "export const greeting = 'hello';")
    project.write("en/qt.ts", "<TS><message><source>open</source></message></TS>")
    assert project.run() == ["open"]


def test_only_the_chosen_columns_are_translated(project):
    project.write("en/a.csv", "List,,\nName,Text,Note\nann,hello,hello\n")
    project.run("--exclude-column", "!Text")
    assert project.read("de/a.csv") == "LIST,,\nName,Text,Note\nann,HELLO,hello\n"
    project.run("--exclude-column", "!Txet", expect=1)
    assert "no column has the heading or letter Txet" in project.errors


def test_a_table_s_ids_stay_in_their_cells_when_a_row_is_added(project):
    project.write("en/a.csv", "Slug,Name\nred-hat,open\nblue-hat,close\n")
    project.run()
    project.edit("de/a.csv", "SLUG", "Kürzel")
    project.edit("de/a.csv", "CLOSE", "Zumachen")
    project.edit("en/a.csv", "red-hat", "old-hat,shut it\nred-hat")
    assert project.run() == ["shut it"]
    expected = "Kürzel,NAME\nold-hat,SHUT IT\nred-hat,OPEN\nblue-hat,Zumachen\n"
    assert project.read("de/a.csv") == expected


NOTEBOOK = json.dumps(
    {"cells": [{"cell_type": "markdown", "source": t} for t in ("open", "close")]}
)
QT = "<message id='{0}'><source>{1}</source><translation type='unfinished'/></message>"
PLIST = plistlib.dumps({"a": "open", "b": "close"}).decode()
RESX = "<data name='{0}'><value>{1}</value></data>"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xcstrings", CATALOG),
        ("a.stringsdict", PLIST),
        ("a.resx", f"<root>{RESX.format('a', 'open')}{RESX.format('b', 'close')}</root>"),
        ("a.properties", "a=open\nb=close\n"),
        ("a.ts", f"<TS>{QT.format('a', 'open')}{QT.format('b', 'close')}</TS>"),
        ("languages.csv", "key,en\na,open\nb,close\n"),
        ("cells.tsv", "1\topen\n2\tclose\n"),
        ("a.ipynb", NOTEBOOK),
    ],
)
def test_a_correction_outlasts_a_change_to_another_message(project, name, text):
    project.write(f"en/{name}", text)
    assert project.run() == ["open", "close"]
    project.edit(f"de/{name}", "OPEN", "Aufmachen")
    assert project.run() == []
    project.edit(f"en/{name}", "close", "shut it")
    assert project.run() == ["shut it"]
    result = project.read(f"de/{name}")
    assert "Aufmachen" in result and "SHUT IT" in result
    assert name == "a.xcstrings" or "close" not in result.lower()  # there, the key is another
    assert project.run("--check") == []
    assert not list(Path("docs").rglob("*.orig"))
