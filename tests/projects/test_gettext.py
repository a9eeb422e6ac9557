"""A catalogue that gettext's own tools update between runs."""

import shutil
import subprocess

import pytest

from dragoman.cli.main import run

pytestmark = pytest.mark.skipif(not shutil.which("msgmerge"), reason="needs gettext")

HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
DELETE, KEEP = "Delete your account", "Keep your account"


def extract(project, *messages, options=("--previous",)):
    project.write("en/a.pot", HEADER + "".join(f'\nmsgid "{m}"\nmsgstr ""\n' for m in messages))
    command = ["msgmerge", "-qU", "--backup=none", *options, "docs/de/a.po", "docs/en/a.pot"]
    subprocess.run(command, check=True)


@pytest.fixture(autouse=True)
def translated(project):
    project.write("de/a.po", f'{HEADER}\nmsgid "{DELETE}"\nmsgstr "Lösche dein Konto"\n')
    extract(project, DELETE)
    project.run()


@pytest.mark.parametrize("options", [["--previous"], []])
@pytest.mark.parametrize("messages", [[DELETE, KEEP], [KEEP]], ids=["added", "changed"])
def test_a_guess_is_translated(project, messages, options):
    extract(project, *messages, options=options)
    assert f'msgid "{KEEP}"\nmsgstr "Lösche dein Konto"' in project.read("de/a.po")
    project.run("--check", expect=1)
    assert f"key “{KEEP}”" in project.output
    assert project.run() == [KEEP]
    assert f'#, fuzzy\nmsgid "{KEEP}"\nmsgstr "{KEEP.upper()}"' in project.read("de/a.po")
    assert ("“Lösche dein Konto” was set aside" in project.errors) == (DELETE not in messages)
    assert "edit_not_kept" not in project.errors


@pytest.mark.parametrize("messages", [[DELETE, KEEP], [KEEP]], ids=["added", "changed"])
def test_a_guess_that_a_person_has_worked_on_stays(project, messages):
    extract(project, *messages)
    project.edit("de/a.po", f'{KEEP}"\nmsgstr "Lösche', f'{KEEP}"\nmsgstr "Behalte')
    project.run("--retranslate")
    assert "Behalte dein Konto" in project.read("de/a.po")


def test_a_guess_from_an_obsolete_entry_is_translated(project):
    for messages in (["Other"], [KEEP]):
        extract(project, *messages)
        assert project.run() == messages


def test_a_changed_message_is_followed_without_msgmerge(project):
    project.edit("en/a.pot", "Delete", "Keep")
    assert project.run() == [KEEP]
    assert f"key “{KEEP}”: the source has changed, and a person's “Lösche dein" in project.errors


def test_a_message_that_gains_a_context_keeps_its_translation(project):
    project.edit("en/a.pot", 'msgid "Delete', 'msgctxt "menu"\nmsgid "Delete')
    assert project.run() == []
    assert f'msgctxt "menu"\nmsgid "{DELETE}"\nmsgstr "Lösche dein Konto"' in project.read(
        "de/a.po"
    )


def test_a_comment_that_came_with_a_guess_is_no_loss(project):
    project.edit("de/a.po", 'msgid "Delete', '# Agreed with sales\nmsgid "Delete')
    extract(project, DELETE, KEEP)
    assert project.run("--strict") == [KEEP]


def test_a_full_stop_keeps_a_person_s_translation(project):
    extract(project, f"{DELETE}.")
    assert project.run("--strict") == []
    assert f'msgid "{DELETE}."\nmsgstr "Lösche dein Konto"' in project.read("de/a.po")


def test_a_fuzzy_entry_from_before_the_project_is_translated_and_leaves_a_copy(project):
    project.write(".dragoman.json", "")
    extract(project, KEEP)
    assert project.run() == [KEEP]
    assert "Lösche dein Konto" in project.read("de/a.po.orig")


def test_approving_takes_the_fuzzy_flag_off(project):
    extract(project, DELETE, "Open", "Close")
    project.run()
    assert run(["review", "docs", "--approve", "a.po:Open"]) == 0
    command = ["msgfmt", "-o", "-", "docs/de/a.po"]
    compiled = subprocess.run(command, check=True, capture_output=True).stdout
    assert b"OPEN" in compiled and b"CLOSE" not in compiled
    assert project.run("--retranslate") == ["Close"]
