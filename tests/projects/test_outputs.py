"""Which files a project takes, and where they go."""

import json
import os
from pathlib import Path

import pytest

from dragoman.cli.main import run


def test_pictures_follow_their_source_but_a_person_s_own_stays(project):
    project.write("en/a.md", "One.\n")
    for name in ("logo", "screen"):
        project.write(f"en/img/{name}.png", "old")
    project.run()
    project.write("de/img/screen.png", "in German")
    project.run("--check")
    for name in ("logo", "screen"):
        project.write(f"en/img/{name}.png", "new")
    project.run("--check", expect=1)
    project.run()
    assert [project.read(f"de/img/{name}.png") for name in ("logo", "screen")] == [
        "new",
        "in German",
    ]
    assert "de/img/screen.png stays" in project.errors
    project.run("--check")


def test_paths_can_be_left_out_or_copied(project):
    for name in ("a.md", "drafts/deep/b.md", "news/log.md", "mkdocs.yml"):
        project.write(f"en/{name}", "site: Hello\n")
    project.run("--exclude", "drafts", "--exclude", "*.yml", "--copy", "news/*.md")
    assert {path.as_posix(): data for path, data in project.snapshot("docs/de").items()} == {
        "docs/de/a.md": b"SITE: HELLO\n",
        "docs/de/news/log.md": b"site: Hello\n",
    }


def test_keys_can_be_left_out_and_then_follow_their_source(project):
    project.write("en/a.json", '{"theme": {"primary": "blue"}, "hi": "Hello"}')
    project.run()
    project.run("--check", "--exclude-key", "theme.*", expect=1)
    assert project.output == "docs/de/a.json: key theme.primary is now left out\n"
    for colour in ("blue", "light green"):
        project.edit("en/a.json", "blue", colour)
        assert project.run("--strict", "--exclude-key", "theme.*") == []
        assert json.loads(project.read("de/a.json")) == {
            "theme": {"primary": colour},
            "hi": "HELLO",
        }


@pytest.mark.parametrize(
    ("target", "folder"),
    [
        ("de", "values-de"),
        ("pt-BR", "values-pt-rBR"),
        ("pt-rBR", "values-pt-rBR"),
        ("zh-Hant", "values-b+zh+Hant"),
        ("es-419", "values-b+es+419"),
    ],
)
def test_android_s_folders_are_spelt_as_android_does(project, target, folder):
    project.write("values/strings.xml", '<resources><string name="a">Hi</string></resources>')
    project.write("values/dimens.xml", '<resources><dimen name="a">4dp</dimen></resources>')
    command = ["translate", "docs/values", "--from", "en", "-o", "docs/values-{lang}"]
    assert run([*command, "--to", target]) == 0
    assert [path.name for path in Path("docs", folder).iterdir()] == ["strings.xml"]


def test_linked_folders_and_names_that_are_no_unicode_are_translated(project):
    name = os.fsdecode(b"caf\xe9.md")
    project.write(f"elsewhere/{name}", "One.\n")
    project.write("en/a.md", "Two.\n")
    Path("docs/en/linked").symlink_to("../elsewhere")
    Path("docs/en/loop").symlink_to(".")
    project.run("--report", "report.json")
    assert project.read(f"de/linked/{name}") == "ONE.\n"
    assert project.run() == []
