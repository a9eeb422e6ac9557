"""A release's project goes on where it was, with the corrections that people made."""

from pathlib import Path

import docx
import pytest
from babel.messages.pofile import read_po

from dragoman.cli.main import run

FIRST_RELEASE = 2

SOURCE, TARGET = Path("project/en"), Path("project/de")
NEW, NEW_IN_GERMAN = "eight one two", "zwei eins acht"


@pytest.fixture
def project(recorded):
    return recorded["project"]


def paragraphs(path):
    return path.read_text("utf-8").strip().split("\n\n")


def test_it_is_up_to_date_and_a_run_changes_no_translation(project):
    before = {path: path.read_bytes() for path in TARGET.iterdir()}
    assert run([*project["command"], "--check"]) == 0
    assert run(project["command"]) == 0
    assert {path: path.read_bytes() for path in TARGET.iterdir()} == before


@pytest.mark.parametrize("options", [[], ["--retranslate"]], ids=["plain", "retranslate"])
def test_corrections_outlive_a_change_to_each_source(project, options):
    with (SOURCE / "app.pot").open("a") as file:
        file.write(f'\nmsgid "{NEW}"\nmsgstr ""\n')
    (SOURCE / "guide.md").write_text("\n\n".join([*project["passages"], NEW]) + "\n")
    letter = docx.Document(SOURCE / "letter.docx")
    letter.add_paragraph(NEW)
    letter.save(SOURCE / "letter.docx")

    assert run([*project["command"], *options]) == 0

    expected = [*project["translations"], NEW_IN_GERMAN]
    with (TARGET / "app.po").open("rb") as file:
        assert [message.string for message in read_po(file) if message.id] == expected
    assert paragraphs(TARGET / "guide.md") == expected
    assert [each.text for each in docx.Document(TARGET / "letter.docx").paragraphs] == expected
    assert {path.name for path in TARGET.iterdir()} == {"app.po", "guide.md", "letter.docx"}


def test_a_correction_that_was_set_aside_comes_back_with_its_source(project):
    aside = project["set_aside"]
    (SOURCE / "guide.md").write_text("\n\n".join([*project["passages"], aside["source"]]) + "\n")
    assert run(project["command"]) == 0
    assert paragraphs(TARGET / "guide.md") == [*project["translations"], aside["correction"]]
