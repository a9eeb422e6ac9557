"""A source file with its translation, as a memory."""

import io
import json
import zipfile
from pathlib import Path

import pytest

from dragoman.errors import InputError
from dragoman.translating.memory.file_memory import FileMemories
from dragoman.translating.memory.memory_names import MemoryFiles
from dragoman.translating.memory.paired_files import PairedFiles
from tests.support.capitals import with_memory

ANDROID = '<resources><string name="a">{}</string>{}</resources>'
PLURALS = '<plurals name="n">{}</plurals>'
GUIDE = "# Set-up\n\nOpen [the guide](en.md) and run `make`. It takes **two** minutes.\n"
ANLEITUNG = (
    "# Einrichtung\n\nStarte `make` und öffne [die Hilfe](de.md). Es dauert **zwei** Minuten.\n"
)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def entries(source, translation, target="de"):
    found = MemoryFiles(Path(source), Path(translation)).entries("en", [target])
    return {entry.source: entry.target for entry in found}


def items(**forms):
    return "".join(f'<item quantity="{form}">{text}</item>' for form, text in forms.items())


@pytest.mark.parametrize(
    ("suffix", "source", "translation", "expected"),
    [
        (
            "json",
            json.dumps({"a": "Hi, {name}!", "b": {"c": "Save"}, "d": "New", "e": "Not done"}),
            json.dumps({"e": "Not done", "b": {"c": "Sichern"}, "a": "Hallo, {name}!", "x": "y"}),
            {"Hi, {name}!": "Hallo, {name}!", "Save": "Sichern"},
        ),
        ("yml", "en:\n  a: Save\n", "de:\n  a: Sichern\n", {"Save": "Sichern"}),
        ("strings", '"a" = "Save %@";', '"a" = "%@ sichern";', {"Save %@": "%@ sichern"}),
        (
            "xml",
            ANDROID.format("Don\\'t <b>tap</b> <i>%1$s</i>", ""),
            ANDROID.format("<i>%1$s</i> nicht <b>antippen</b>", ""),
            {"Don't <g1>tap</g1> <g2>%1$s</g2>": "<g2>%1$s</g2> nicht <g1>antippen</g1>"},
        ),
        (
            "md",
            GUIDE,
            ANLEITUNG,
            {
                "Set-up": "Einrichtung",
                "Open <g1>the guide</g1> and run `make`.": (
                    "Starte `make` und öffne <g1>die Hilfe</g1>."
                ),
                "It takes <g1>two</g1> minutes.": "Es dauert <g1>zwei</g1> Minuten.",
            },
        ),
    ],
)
def test_each_format_gives_its_pairs(suffix, source, translation, expected):
    write({f"en.{suffix}": source, f"de.{suffix}": translation})
    assert entries(f"en.{suffix}", f"de.{suffix}") == expected


def test_a_plural_with_several_translations_is_left_out():
    english = PLURALS.format(items(one="%d file", other="%d files"))
    polish = PLURALS.format(
        items(one="%d plik", few="%d pliki", many="%d plików", other="%d pliku")
    )
    write({"en.xml": ANDROID.format("Save", english), "pl.xml": ANDROID.format("Zapisz", polish)})
    assert entries("en.xml", "pl.xml", "pl") == {"Save": "Zapisz", "%d file": "%d plik"}


def test_a_folders_sentences_serve_another_format_and_follow_their_files():
    write({"en/a/b.md": GUIDE, "de/a/b.md": ANLEITUNG, "en/new.md": "New.", "en/x.png": ""})
    memories = FileMemories()

    def translate():
        html = "<p>It takes <em>two</em> minutes. Really.</p>"
        return with_memory(memories.get(["en", "{lang}"], "en", "de"), html, format="html").text

    assert translate() == "<p>Es dauert <em>zwei</em> Minuten. REALLY.</p>"
    write({"de/a/b.md": ANLEITUNG.replace("Es dauert", "Das braucht")})
    assert translate().startswith("<p>Das braucht")


def test_archives_pair_whatever_folders_wrap_their_files():
    def archive(files):
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as made:
            for name, text in files.items():
                made.writestr(name, text)
        return stream

    english = archive({"docs/en/a/b.md": GUIDE, "docs/en/c.md": "New.", "__MACOSX/._c.md": ""})
    found = PairedFiles("en", "de").read(
        "en.zip", "de.zip", english, archive({"de/a/b.md": ANLEITUNG})
    )
    assert len(list(found)) == 3


@pytest.mark.parametrize(
    ("names", "source", "complaint"),
    [
        (["en/a.json"], "en", "name its translation after it"),
        (["en/a.json", "de/b.json"], "auto", "named source"),
        (["en", "de"], "en", "no file of .*en has a translation"),
        (["en/a.json", "de/c.json"], "en", "cannot read .*c.json"),
    ],
)
def test_what_is_no_pair_is_refused(names, source, complaint):
    write({"en/a.json": "{}", "de/b.json": "{}"})
    with pytest.raises(InputError, match=complaint):
        FileMemories().get(names, source, "de").pairs()
