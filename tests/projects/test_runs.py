import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from dragoman.cli.main import run
from dragoman.errors import EngineError
from dragoman.projects.state import locked


def test_a_folder_goes_into_several_languages_once(project):
    project.write("en/a.md", "One.\n")
    project.write("en/deep/b.html", "<p>Two.</p>")
    for name in ("en/logo.png", "en/.hidden.md", "en/build.sh", "en/old.rtf"):
        project.write(name, "x")
    assert sorted(project.run(to="de,pt-BR")) == ["One.", "One.", "Two.", "Two."]
    assert "docs/en/old.rtf: whole file: this is an RTF file" in project.errors
    made = {path.as_posix() for path in project.snapshot() if "en" not in path.parts}
    names = ["a.md", "deep/b.html", "logo.png", "build.sh", "old.rtf"]
    outputs = {f"docs/{language}/{name}" for language in ("de", "pt-BR") for name in names}
    assert made == {*outputs, "docs/.dragoman.json"}
    assert project.read("pt-BR/deep/b.html") == "<p>TWO.</p>"
    before = project.snapshot()
    assert project.run(to="de,pt-BR") == []
    assert project.snapshot() == before


def test_a_project_can_be_moved_and_have_its_line_ends_changed(project, monkeypatch):
    project.write("en/a.md", "One.\n\nTwo.\n")
    project.run()
    shutil.copytree("docs", "clone/docs")
    monkeypatch.chdir("clone")
    for name in ("en/a.md", "de/a.md", ".dragoman.json"):
        project.write(name, project.read(name).replace("\n", "\r\n"))
    project.run("--check")


def test_outputs_within_the_source_folder_are_no_sources(project):
    project.write("a.md", "One.\n")
    for target in ("de", "fr", "de"):
        assert run(["translate", "docs", "--from", "en", "--to", target, "-o", "docs/{lang}"]) == 0
    assert project.model.seen == ["One.", "One."]


def test_check_changes_nothing_and_names_what_is_out_of_date(project):
    project.write("en/a.md", "One.\n")
    project.write("en/b.md", "Two.\n")
    project.run()
    project.edit("de/a.md", "ONE", "Eins")
    project.run("--check")
    project.edit("en/b.md", "Two", "Three")
    before = project.snapshot()
    assert project.run("--check", to="de,fr", expect=1) == []
    assert project.output.splitlines() == [
        "docs/de/b.md: line 1 has changed",
        "docs/fr/a.md: it is missing",
        "docs/fr/b.md: it is missing",
    ]
    assert project.snapshot() == before


def test_a_broken_file_stops_only_itself(project):
    project.write("en/a.xml", "<a>")
    project.write("en/b.md", "Two.\n")
    project.run(expect=1)
    assert "en/a.xml: the XML is malformed" in project.errors
    assert project.read("de/b.md") == "TWO.\n"


def test_warnings_are_reported_and_strict_fails_until_a_person_has_looked(project):
    project.write("en/a.md", "One.\n\nWe lose it.\n")
    expected = {
        "file": "docs/en/a.md",
        "target": "de",
        "code": "lost",
        "message": "something was lost",
    }
    for place in ("line 3", "line 5"):
        for _ in range(2):
            project.run("--strict", "--report", "report.json", expect=1)
            assert json.loads(Path("report.json").read_text()) == [expected | {"place": place}]
        project.edit("en/a.md", "One.", "One.\n\nMore.")
    project.edit("de/a.md", "WE LOSE IT.", "Verloren.")
    project.run("--strict")


@pytest.mark.parametrize("first_options", [["--quality"], []], ids=["at once", "afterwards"])
def test_the_report_lists_doubtful_sentences_worst_first(project, first_options):
    def report():
        project.run("--quality", "--report", "report.json")
        entries = json.loads(Path("report.json").read_text())
        return [each.get("quality", each["code"]) for each in entries]

    project.write("en/a.md", "Hi.\n\nWe lose 0.4 now.\n\nIt is 0.1 now.\n")
    project.write("en/b.json", '{"a": "It is 0.3 now."}')
    project.run(*first_options)
    written = project.read("de/a.md")
    assert report() == [0.1, 0.3, 0.4, "lost", "too_short_to_judge"]
    assert project.read("de/a.md") == written
    project.edit("de/a.md", "IT IS 0.1", "Besser")
    assert report() == [0.3, 0.4, "lost", "too_short_to_judge"]
    assert project.model.seen == []
    project.edit("en/a.md", "Hi.", "It is 0.2 here.")
    project.run()
    assert report() == [0.2, 0.3, 0.4, "lost"]


def test_a_string_that_is_too_short_to_judge_does_not_fail_strict(project):
    project.write("en/a.md", "Hi.\n")
    project.run("--quality", "--strict")
    assert "warning" not in project.errors


def test_a_file_that_is_edited_during_the_run_is_left_alone(project):
    project.write("en/a.md", "One.\n\nOld.\n")
    project.run()
    project.edit("en/a.md", "Old.", "New.")
    project.model.before_each_call = lambda: project.edit("de/a.md", "ONE", "Eins")
    project.run(expect=1)
    assert "edited during the run" in project.errors
    project.model.before_each_call = lambda: None
    project.run()
    assert project.read("de/a.md") == "Eins.\n\nNEW.\n"


def test_a_failing_model_changes_nothing(project):
    def fail():
        raise EngineError("decoding failed")

    project.write("en/a.md", "Old.\n")
    project.run()
    project.edit("en/a.md", "Old.", "New.")
    before = project.snapshot()
    project.model.before_each_call = fail
    project.run(expect=1)
    assert project.snapshot() == before


@pytest.mark.parametrize("edits_afterwards", [False, True])
def test_a_kill_at_any_moment_loses_no_edit(project, monkeypatch, edits_afterwards):
    """Files change only by renaming, so a copy before each rename is all that a kill can leave."""
    project.write("en/a.md", "Keep.\n\nTo b.\n\nOld.\n")
    project.write("en/b.md", "To a.\n")
    project.run()
    project.write("de/a.md", "Bleib.\n\nNach b.\n\nOLD.\n")
    project.write("de/b.md", "Nach a.\n")
    project.write("en/a.md", "New.\n\nTo a.\n\nKeep.\n")
    project.write("en/b.md", "To b.\n")
    project.write("en/c.md", "Fresh.\n")
    moments, numbers, rename = [], count(), os.replace

    def copy_and_rename(*paths):
        moments.append(Path(shutil.copytree("docs", f"moment{next(numbers)}/docs")).parent)
        rename(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copy_and_rename)
        project.run()
    assert len(moments) >= 6
    for moment in [Path(each).absolute() for each in moments]:
        monkeypatch.chdir(moment)
        kept = "Bleib doch." if edits_afterwards else "Bleib."
        project.edit("de/a.md", "Bleib.", kept)
        project.run("--strict")
        assert not list(Path("docs").glob("*.partial"))
        assert [project.read(f"de/{name}.md") for name in "abc"] == [
            f"NEW.\n\nNach a.\n\n{kept}\n",
            "Nach b.\n",
            "FRESH.\n",
        ]


def test_a_second_run_is_kept_away(project):
    project.write("en/a.md", "One.\n")
    with locked(Path("docs/.dragoman.json")):
        project.run(expect=1)
    assert "another run" in project.errors


@pytest.mark.parametrize(
    ("state", "complaint"),
    [('{"version": 3}', "a newer Dragoman"), ("[]", "not a project's state")],
)
def test_a_state_that_cannot_be_read_stops_the_run(project, state, complaint):
    project.write("en/a.md", "One.\n")
    project.write(".dragoman.json", state)
    project.run(expect=1)
    assert complaint in project.errors
    assert project.read(".dragoman.json") == state


def test_a_state_of_version_1_still_opens(project):
    project.write("en/a.md", "New.\n\nKeep *this* one.\n\nSet aside.\n")
    project.write("de/a.md", "Behalte *diesen*.\n\nOLD.\n")
    project.write(".dragoman.json", (Path(__file__).parent / "state-1.json").read_text())
    assert project.run("--strict") == ["New."]
    assert project.read("de/a.md") == "NEW.\n\nBehalte *diesen*.\n\nBeiseite.\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["docs/en", "--to", "de,fr", "-o", "out"], "must hold {lang}"),
        (["docs/en", "--to", "de", "-o", "docs/en"], "would overwrite"),
        (["docs/en", "--to", "de"], "needs a file or folder to read, and -o"),
        (["docs/en", "--to", "../x", "-o", "{lang}"], "not a language code"),
        (["docs/en/a.md", "--to", "de", "--check"], "needs a project"),
    ],
)
def test_a_mistake_is_named(project, capsys, arguments, complaint):
    project.write("en/a.md", "One.\n")
    assert run(["translate", "--from", "en", *arguments]) == 1
    assert complaint in capsys.readouterr().err


def test_a_correction_stays_if_an_earlier_release_read_its_source_otherwise(project):
    project.write("en/a.md", "Keep *this* one.\n\nOld.\n")
    project.write("de/a.md", "Behalte *diesen*.\n\nOLD.\n")
    state = (Path(__file__).parent / "state-1.json").read_text()
    project.write(".dragoman.json", state.replace("8428c039c9fd", "000000000000"))
    assert project.run("--strict") == []
    assert project.read("de/a.md") == "Behalte *diesen*.\n\nOLD.\n"


def test_a_correction_outlives_an_empty_source(project):
    project.write("en/a.md", "One.\n")
    project.write("de/a.md", "Eins.\n")
    for source in ("One.\n", "", "One.\n"):
        project.write("en/a.md", source)
        project.run()
        project.run("--check")
    assert project.read("de/a.md") == "Eins.\n"
