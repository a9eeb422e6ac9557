"""The state under Git's own merges."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.projects.conftest import git

PAGE = "# Care\n\nTurn it off.\n\n```\none\n```\n\nClose the cover.\n\n- Wait.\n\nGo on.\n"
MESSAGES = '{\n"a": "Open",\n"b": "Two",\n"c": "Save"\n}\n'
ENTRIES = 'msgid "Open"\nmsgstr ""\n\nmsgid "Close"\nmsgstr ""\n'


def on_two_branches(project, theirs, ours, *, reads_attributes):
    """Returns the files that conflict."""
    git("init", "-b", "main")
    project.write("en/a.md", PAGE)
    project.write("en/b.json", MESSAGES)
    project.write("en/e.po", ENTRIES)
    for branch, edit in (("main", list), ("other", theirs), ("main", ours)):
        if edit is not list:
            git("checkout", branch)
        edit()
        project.run()
        git("add", "-A")
        git("commit", "-m", branch)
        if edit is list:
            git("branch", "other")
    if not reads_attributes:  # as on a hosting site
        Path(".git/info/attributes").write_text(".dragoman.json merge=text\n")
    with suppress(subprocess.CalledProcessError):
        git("merge", "other")
    return git("diff", "--name-only", "--diff-filter=U").split()


@pytest.mark.parametrize(
    ("name", "theirs", "ours"),
    [
        ("a.md", ("Close the cover", "Leave it open"), ("Wait", "Hurry")),
        ("a.md", ("one", "two"), ("Close the cover", "Leave it open")),
        ("a.md", ("# Care\n", "# Care\n\nWe lose it.\n"), ("Go on.", "Stop.\n\nWe lose more.")),
        ("b.json", ("Open", "Shut"), ("Save", "Save all")),
    ],
)
def test_the_state_merges_where_the_files_do(project, name, theirs, ours):
    edits = [lambda each=each: project.edit(f"en/{name}", *each) for each in (theirs, ours)]
    assert on_two_branches(project, *edits, reads_attributes=False) == []
    merged = project.snapshot("docs")
    project.run("--check")
    assert (project.run(), project.snapshot("docs")) == ([], merged)


def test_a_message_may_be_added_next_to_one_that_another_branch_corrects(project):
    def theirs():
        project.edit("en/e.po", 'msgid "Close"', 'msgid "New"\nmsgstr ""\n\nmsgid "Close"')

    def ours():
        project.edit("de/e.po", "CLOSE", "Zu")

    assert on_two_branches(project, theirs, ours, reads_attributes=False) == []
    assert project.run("--strict") == []


@pytest.mark.parametrize("reads_attributes", [True, False])
def test_two_branches_may_each_add_a_file(project, reads_attributes):
    edits = [lambda name=name: project.write(f"en/{name}.md", f"Page {name}.\n") for name in "cd"]
    assert on_two_branches(project, *edits, reads_attributes=reads_attributes) == []
    assert project.run("--strict") == []
    assert json.loads(project.read(".dragoman.json"))["version"] == 2
    assert {"Page c.", "Page d."} <= set(project.run("--retranslate"))


@pytest.mark.parametrize("state", ["ours", "lost", "damaged"])
def test_a_state_without_the_other_branch_duplicates_nothing(project, state):
    def theirs():
        project.edit("en/a.md", "Close the cover.", "Leave it open.\n\nCall us.")
        project.edit("en/b.json", "Open", "Signed out")
        project.edit("de/b.json", "OPEN", "Abgemeldet")

    on_two_branches(
        project, theirs, lambda: project.edit("en/a.md", "off", "on"), reads_attributes=True
    )
    merged = project.snapshot("docs/de")
    git("checkout", "HEAD^", "--", "docs/.dragoman.json")
    if state != "ours":
        project.write(".dragoman.json", project.read(".dragoman.json")[: 99 * (state == "damaged")])
    project.run()
    assert project.snapshot("docs/de") == merged
    assert Path("docs/.dragoman.json.orig").exists() == (state == "damaged")
    project.edit("en/a.md", "Leave it open", "Close the cover")
    project.run()
    assert "CLOSE THE COVER.\n\nCALL US." in project.read("de/a.md")
