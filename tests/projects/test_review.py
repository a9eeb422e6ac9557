"""What CI and reviewers are told: `--check --strict`, and `dragoman review`."""

import json
from pathlib import Path

import pytest

from dragoman.cli.main import run
from dragoman.translating.memory.importing import read_entries


def listed(capsys):
    capsys.readouterr()
    assert run(["review", "docs", "--json"]) == 0
    return [
        (Path(e["file"]).name, e["place"], e["by"]) for e in json.loads(capsys.readouterr().out)
    ]


@pytest.mark.parametrize(
    ("source", "translation", "complaint"),
    [
        ("Hello, {{name}}", "Hallo, {{nome}}", "lacks {{name}} and adds {{nome}}"),
        ("Copy %s to %s", "Kopiere %s", "lacks %s"),
        ("Copy %s to %d", "Nach %2$d: %1$s", None),
        ("Hello, {{ name }}", "{{name}}, hallo {{name}}", None),
        ("{n, plural, one {A file} other {# files}}", "{n, plural, other {Dateien}}", None),
        ("Save 50% now", "Spare 50 % dabei", None),
        ("Your cart is empty", "Your cart is empty", "is still in English"),
        ("Google Drive", "Google Drive", None),
        ("httpx-socks", "httpx-socks", None),
        ("OK", "OK", None),
        ("Let's Encrypt", "Let's Encrypt", None),
        ("Flask REST framework", "Flask REST framework", None),
    ],
)
def test_a_strict_check_reads_people_s_messages(project, source, translation, complaint):
    project.write("en/a.json", json.dumps({"greet": source}))
    project.run()
    project.write("de/a.json", json.dumps({"greet": translation}))
    project.run("--check")
    project.run("--check", "--strict", expect=int(bool(complaint)))
    assert not complaint or ("key greet: " in project.errors and complaint in project.errors)


def test_a_plural_form_may_spell_its_count_out(project):
    project.write("en/a.json", '{"f_one": "{{count}} file", "f_other": "{{count}} files"}')
    project.write("de/a.json", '{"f_one": "Eine Datei", "f_other": "{{count}} Dateien"}')
    project.run("--strict")


def test_text_in_the_source_language_can_be_translated_or_approved(project):
    project.write("en/a.json", '{"a": "Your cart is empty", "b": "Just do it today"}')
    project.write("de/a.json", project.read("en/a.json"))
    project.run("--strict", expect=1)
    assert run(["review", "docs", "--approve", "docs/de/a.json:b"]) == 0
    assert project.run("--retranslate", "--strict") == ["Your cart is empty"]


def test_machine_text_is_listed_until_it_is_corrected_or_approved(project, capsys):
    project.write("en/a.md", "One.\n\nWe lose it.\n\nThree.\n")
    project.write("en/b.json", '{"menu": {"open": "Open", "quit": "Quit"}, "id": "x-y"}')
    project.run("--exclude-key", "id")
    project.edit("de/a.md", "ONE", "Eins")
    assert run(["review", "docs", "--strict"]) == 1
    assert "docs/de/a.md:3 (machine)\n    We lose it.\n    WE LOSE IT.\n" in capsys.readouterr().out
    assert run(["review", "docs", "--approve", "a.md:3", "--approve", "*.json:menu.o*"]) == 0
    assert listed(capsys) == [("a.md", "5", "machine"), ("b.json", "menu.quit", "machine")]
    assert set(project.run("--retranslate", "--strict", "--exclude-key", "id")) == {
        "Three.",
        "Quit",
    }
    assert run(["review", "docs", "--approve", "c.md"]) == 1
    assert run(["review", "docs", "--approve", "docs/de"]) == 0
    assert run(["review", "docs", "--strict"]) == 0


def test_what_is_out_of_date_cannot_be_approved(project, capsys):
    project.write("en/a.md", "One.\n")
    project.run()
    project.write("en/a.md", "Two.\n")
    assert run(["review", "docs", "--approve", "*"]) == 1
    assert "de/a.md is out of date" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("header", "unit", "approved"),
    [
        ('version="1.2"><file', '<body><trans-unit id="a">{}</trans-unit></body>', "translated"),
        ('version="2.0"><file', '<unit id="a"><segment>{}</segment></unit>', "reviewed"),
    ],
)
def test_approving_sets_an_xliff_file_s_state(project, capsys, header, unit, approved):
    project.write(
        "en/a.xlf", f"<xliff {header}>{unit.format('<source>Hi</source>')}</file></xliff>"
    )
    project.run()
    assert listed(capsys) == [("a.xlf", "//a/1" if "2.0" in header else "//a", "machine")]
    assert run(["review", "docs", "--approve", "*"]) == 0
    assert f'state="{approved}"' in project.read("de/a.xlf")
    assert listed(capsys) == []


def test_people_s_passages_become_a_memory(project):
    project.write("en/a.md", "Press **Start** in `app`. Then wait.\n\nBy the model.\n")
    project.write("en/b.json", '{"a": "Hello, {name}", "b": "Bye, {name}"}')
    project.write("de/b.json", '{"a": "Hallo, {name}", "b": "Tschüss, {nome}"}')
    project.run()
    project.edit(
        "de/a.md", "PRESS **START** IN `app`. THEN WAIT.", "In `app` **Los** drücken. Warte."
    )
    assert run(["review", "docs", "--export", "ours.tmx"]) == 0
    with Path("ours.tmx").open("rb") as file:
        assert [entry[2:] for entry in read_entries(file, "ours.tmx")] == [
            ("Press <g1>Start</g1> in `app`.", "In `app` <g1>Los</g1> drücken."),
            ("Then wait.", "Warte."),
            ("Hello, {name}", "Hallo, {name}"),
        ]
