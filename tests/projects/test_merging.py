"""Changes to a source under a person's translation, with it, or before the project."""

import json
import re
from pathlib import Path

import pytest

from dragoman.cli.main import run

SPELLINGS = {"a.json": lambda text: f'{{"dose": "{text}"}}', "a.md": lambda text: text + "\n"}


def report():
    return [(each["place"], each["code"]) for each in json.loads(Path("r.json").read_text())]


def review(project):
    assert run(["review", "docs"]) == 0
    return project.printed()


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_change_on_both_sides_stays_under_the_new_source(project, name):
    spell = SPELLINGS[name]
    project.write(f"en/{name}", spell("Take one tablet."))
    project.run()
    project.write(f"en/{name}", spell("Take two tablets."))
    project.write(f"de/{name}", spell("Nimm TWO Tabletten."))
    project.run("--strict")
    assert project.read(f"de/{name}") == spell("Nimm TWO Tabletten.")
    project.write(f"en/{name}", spell("Take one tablet."))
    project.run()
    assert project.read(f"de/{name}") == spell("TAKE ONE TABLET.")
    assert "“Nimm TWO Tabletten.” was set aside" in project.errors
    project.write(f"en/{name}", spell("Take two tablets."))
    assert project.run("--strict") == []
    assert project.read(f"de/{name}") == spell("Nimm TWO Tabletten.")


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_correction_that_no_run_has_seen_belongs_to_the_old_source(project, name):
    spell = SPELLINGS[name]
    project.write(f"en/{name}", spell("Take one tablet."))
    project.run()
    project.edit(f"de/{name}", "TAKE", "Nimm")
    project.write(f"en/{name}", spell("Take two tablets."))
    project.run("--strict", expect=1)
    assert project.read(f"de/{name}") == spell("TAKE TWO TABLETS.")
    assert "“Nimm ONE TABLET.” was set aside" in project.errors


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("Do not shake it. Do not chill it.", "Nie rütteln. DO NOT CHILL IT."),
        ("Do not shake it. Stir well.", "Nie rütteln. STIR WELL."),
        ("Do not shake it. Chill it. Stir.", "Nie rütteln. Stell es kalt. STIR."),
        ("Do not shake it.", "Nie rütteln."),
    ],
)
def test_a_correction_to_one_sentence_does_not_answer_a_change_to_another(
    project, name, new, expected
):
    spell = SPELLINGS[name]
    project.write(f"en/{name}", spell("Do not shake it. Chill it."))
    project.run()
    project.write(f"de/{name}", spell("Nie schütteln. Stell es kalt."))
    project.run()
    project.edit(f"de/{name}", "schütteln", "rütteln")
    project.write(f"en/{name}", spell(new))
    project.run()
    assert project.read(f"de/{name}") == spell(expected)
    assert ("“Stell es kalt.” was set aside" in project.errors) == ("kalt" not in expected)


@pytest.mark.parametrize(("text", "listed"), [("Den work start", 0), ("Ende der work", 1)])
def test_a_change_on_both_sides_awaits_review_unless_it_is_clear(project, text, listed):
    project.write("en/a.json", '{"a": "Leave"}')
    project.run()
    project.write("en/a.json", '{"a": "Start work"}')
    project.write("de/a.json", json.dumps({"a": text}))
    project.run("--strict")
    assert text in project.read("de/a.json")
    assert ("(mixed)" in review(project)) == listed


@pytest.mark.parametrize("first", [[], ["Stecker raus"]], ids=["in the source", "on both sides"])
def test_corrections_follow_the_items_of_a_list_that_gains_one(project, first):
    steps, corrected = ["Open the lid", "Pour water"], ["Deckel auf", "Gieße ein"]
    project.write("en/a.json", json.dumps({"steps": steps}))
    project.run()
    if first:
        project.write("de/a.json", json.dumps({"steps": corrected}))
        project.run()
    project.write("en/a.json", json.dumps({"steps": ["Unplug it", *steps]}))
    project.write("de/a.json", json.dumps({"steps": first + corrected}))
    project.run("--strict")
    assert json.loads(project.read("de/a.json"))["steps"] == (first or ["UNPLUG IT"]) + corrected
    assert "(mixed)" not in review(project)


def test_a_correction_is_named_if_it_cannot_follow_its_source_to_another_file(project):
    project.write("en/a.json", '{"a": "Take one tablet."}')
    project.run()
    project.edit("de/a.json", "TAKE", "Nimm")
    project.write("en/a.json", '{"a": "Rest."}')
    project.write("en/b.json", '{"b": "Take one tablet."}')
    project.run()
    assert "“Nimm ONE TABLET.” was set aside" in project.errors


def test_a_catalogue_s_settings_follow_the_source_unless_a_person_has_set_them(project):
    project.write("en/a.json", '{"a": "Open", "date": "YYYY-MM-DD", "ratio": "0.75"}')
    assert project.run() == ["Open"]
    project.edit("de/a.json", "YYYY-MM-DD", "DD.MM.YYYY")
    project.edit("en/a.json", "0.75", "0.5")
    project.run("--check", expect=1)
    assert project.run("--strict") == []
    assert project.read("de/a.json") == '{"a": "OPEN", "date": "DD.MM.YYYY", "ratio": "0.5"}'
    project.edit("en/a.json", "YYYY-MM-DD", "MMMM Do YYYY")
    project.run("--strict", expect=1)
    assert "“DD.MM.YYYY” was set aside" in project.errors


def test_lines_that_only_their_order_pairs_are_reported_where_passages_come_and_go(project):
    project.write("en/a.md", "- Yes\n- No\n- Cancel\n- Save\n")
    project.run()
    project.write("de/a.md", "- Klar\n- Niemals\n- Abbruch\n- Sichern\n")
    project.write("en/a.md", "- Yes\n- Cancel\n- Save\n- Delete\n")
    project.run()
    assert project.read("de/a.md") == "- Klar\n- Abbruch\n- Sichern\n- DELETE\n"
    assert "“Abbruch” stays, but may not be" in project.errors


def test_a_remark_is_not_taken_for_a_new_paragraph_s_translation_unreported(project):
    project.write("en/a.md", "Open it.\n\nPour.\n")
    project.run()
    project.edit("de/a.md", "POUR", "Hierzulande gelten 230 V.\n\nPOUR")
    project.edit("en/a.md", "Pour", "Never touch the plate.\n\nPour")
    project.run()
    assert "“Hierzulande gelten 230 V.” stays, but may not be" in project.errors


def test_a_paragraph_that_moves_to_another_file_does_not_take_its_successor_s_text(project):
    project.write("en/a.md", "Open the lid.\n")
    project.run()
    project.write("en/a.md", "Call us today.\n")
    project.write("de/a.md", "Ruf us today an.\n")
    project.write("en/b.md", "Open the lid.\n")
    project.run()
    assert project.read("de/a.md") == "Ruf us today an.\n"
    assert project.read("de/b.md") == "OPEN THE LID.\n"


def test_sentences_that_were_split_and_joined_are_not_paired_by_their_number(project):
    project.write("en/a.md", "Open it and wait a minute. Do not touch. Call us.\n")
    project.run()
    project.write("de/a.md", "Bitte open it. Dann wait a minute. Do not touch, und call us.\n")
    project.run()
    project.edit("en/a.md", "touch", "drink")
    project.run()
    assert project.read("de/a.md") == "OPEN IT AND WAIT A MINUTE. DO NOT DRINK. CALL US.\n"


def test_a_change_to_a_paragraph_that_a_person_merged_into_another_is_reported(project):
    project.write("en/a.md", "Open it.\n\nPour the cold water.\n")
    project.run()
    project.write("de/a.md", "OPEN, POUR THE COLD WATER.\n")
    project.run()
    project.edit("en/a.md", "Open", "Shut")
    project.run()
    assert "a neighbour may hold its old translation" in project.errors


def test_a_person_s_own_word_for_a_new_one_stays(project):
    project.write("en/a.json", '{"a": "Lock a door"}')
    project.run()
    project.write("en/a.json", '{"a": "Lock the gate"}')
    project.edit("de/a.json", "DOOR", "Tor")
    project.run()
    assert project.read("de/a.json") == '{"a": "LOCK A Tor"}'


def test_a_spare_key_of_an_adopted_catalogue_is_doubted_when_the_source_uses_it(project):
    project.write("en/a.json", '{"a": "Open"}')
    project.write("de/a.json", '{"a": "Auf", "b": "Konto löschen"}')
    project.run("--strict")
    project.write("en/a.json", '{"a": "Open", "b": "Keep account"}')
    project.run("--strict", expect=1)
    assert "“Konto löschen” stays, but may not be" in project.errors


def test_a_link_that_a_person_has_changed_is_not_lost_unreported(project):
    project.write("en/a.md", "See [this](en/one) now.\n\nRead [that](en/two).\n")
    project.run()
    project.edit("de/a.md", "en/one", "de/eins")
    project.edit("en/a.md", "en/two", "en/three")
    project.run("--strict")
    project.edit("en/a.md", "now", "later")
    project.run()
    assert "could not be kept: the link to de/eins (edit_not_kept)" in project.errors


def test_a_paragraph_that_was_added_on_both_sides_comes_once(project):
    project.write("en/a.md", "Close the cover.\n")
    project.run()
    project.write("en/a.md", "# Care\n\nClose the cover.\n\nKeep it dry.\n\nCall us today.\n")
    project.write("de/a.md", "# Pflege\n\nCLOSE THE COVER.\n\nBitte dry halten.\n")
    project.run("--strict")
    expected = "# Pflege\n\nCLOSE THE COVER.\n\nBitte dry halten.\n\nCALL US TODAY.\n"
    assert project.read("de/a.md") == expected


@pytest.mark.parametrize(("name", "place"), [("a.json", "key dose"), ("a.md", "line 1")])
def test_unchanged_sentences_stay_and_the_displaced_one_is_named(project, name, place):
    spell = SPELLINGS[name]
    project.write(f"en/{name}", spell("Open the box. Take one tablet. Drink some water."))
    project.write(f"de/{name}", spell("Öffne die Dose. Nimm eine Tablette. Trink etwas Wasser."))
    project.run()
    project.edit(f"en/{name}", "one tablet", "two")
    for _ in range(2):
        project.run("--strict", "--report", "r.json", expect=1)
        assert project.read(f"de/{name}") == spell("Öffne die Dose. TAKE TWO. Trink etwas Wasser.")
        assert report() == [(place, "correction_displaced")]
        assert "“Nimm eine Tablette.”" in Path("r.json").read_text()
    assert project.run("--retranslate") == []


def test_sentences_keep_their_links_when_a_paragraph_is_split(project):
    project.write("en/a.md", "Read [this](a) first. Then *stop* and see [that](b).\n")
    project.write("de/a.md", "Lies [dies](a) zuerst. Dann *halt*. Sieh [das](b).\n")
    project.run()
    project.write("en/a.md", "Read [this](c) first.\n\nNew. Then *stop* and see [that](b).\n")
    project.run("--strict")
    assert project.read("de/a.md") == "Lies [dies](c) zuerst.\n\nNEW. Dann *halt*. Sieh [das](b).\n"


@pytest.mark.parametrize(
    ("new", "stays"),
    [
        ("Wait 1.5 hours, {name}.", True),
        ("wait 1.5 Hours — {name}!", True),
        ("Wait 15 hours, {name}", False),
        ("Wait -1.5 hours, {name}", False),
        ("Wait 1.5 hours, {Name}", False),
        ("Wait 1.5% hours, {name}", False),
    ],
)
def test_a_change_of_case_or_punctuation_alone_keeps_the_translation(project, new, stays):
    project.write("en/a.json", '{"a": "Wait 1.5 hours, {name}"}')
    project.write("de/a.json", '{"a": "Warte 1,5 Stunden, {name}"}')
    project.run()
    project.write("en/a.json", json.dumps({"a": new}))
    project.run("--strict", expect=int(not stays))
    assert ("Warte" in project.read("de/a.json")) == stays


def test_a_string_that_becomes_a_plural_keeps_its_translation(project):
    project.write("en/a.yml", 'en:\n  inbox: "%{count} messages"\n  old: Bin\n')
    project.write("de/a.yml", 'de:\n  inbox: "%{count} Briefe"\n  old: Korb\n')
    project.run()
    plural = '\n    one: "One {0}"\n    other: "%{{count}} {0}s"\n'.format
    project.write("en/a.yml", f"en:\n  inbox:{plural('message')}  old:{plural('bin')}")
    project.run()
    assert 'other: "%{count} Briefe"' in project.read("de/a.yml")
    assert "could not be kept: “Korb” under old (edit_not_kept)" in project.errors
    assert "Korb" in project.read("de/a.yml.orig")


def test_a_string_from_before_the_project_serves_a_plural(project):
    project.write("en/a.yml", 'en:\n  inbox:\n    one: One\n    other: "%{count} messages"\n')
    project.write("de/a.yml", 'de:\n  inbox: "Briefe: %{count}"\n')
    project.run("--strict")
    assert 'other: "Briefe: %{count}"' in project.read("de/a.yml")


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_file_and_its_translation_may_be_renamed(project, name):
    project.write(f"en/{name}", SPELLINGS[name]("Stay here."))
    project.run()
    for language in ("en", "de"):
        Path("docs", language, name).rename(Path("docs", language, f"new-{name}"))
    project.run("--check")
    project.run()
    assert f'"de/{name}"' not in project.read(".dragoman.json")
    assert project.run("--retranslate") == ["Stay here."]  # it is still known to be the model's


def test_a_long_file_that_was_corrected_throughout_still_pairs(project):
    project.write("en/a.md", "".join(f"Step {n} is done.\n\n" for n in range(520)))
    project.run()
    reviewed = [f"STEP {n} IS DONE (gut).\n\n" for n in range(520)]
    reviewed.insert(1, "Eine Anmerkung.\n\n")
    project.write("de/a.md", "".join(reviewed))
    project.edit("en/a.md", "Step 300 is done", "Step 300 is forbidden")
    project.run()
    reviewed[301] = "STEP 300 IS FORBIDDEN.\n\n"
    assert project.read("de/a.md") == "".join(reviewed)


def test_a_translated_folder_is_adopted_and_gains_what_it_lacks(project):
    project.write("en/a.md", "# Setup\n\nInstall `tool` now.\n\n## Extras\n\nCall 555 for help.\n")
    project.write("de/a.md", "# Aufbau\n\nNimm jetzt `tool`.\n\nHilfe gibt es unter 555.\n")
    project.write("en/b.md", "Whole.\n\n```\n# a comment\n```\n")
    project.write("de/b.md", whole := "Ganz.\n\n\n```\n# ein Kommentar\n```")
    project.run("--check", expect=1)
    project.run("--strict")
    expected = "# Aufbau\n\nNimm jetzt `tool`.\n\n## EXTRAS\n\nHilfe gibt es unter 555.\n"
    assert (project.read("de/a.md"), project.read("de/b.md")) == (expected, whole)
    assert project.run("--retranslate") == ["Extras"]


def test_force_replaces_a_foreign_file_and_keeps_a_copy(project):
    project.write("en/a.md", "One.\n")
    project.write("de/a.md", "Von Hand.\n")
    project.run("--force")
    assert (project.read("de/a.md"), project.read("de/a.md.orig")) == ("ONE.\n", "Von Hand.\n")


def test_a_translated_block_of_code_stays_until_the_source_s_changes(project):
    project.write("en/a.md", "One.\n\n```\n# add\nx + 1\n```\n\nOld.\n")
    project.run()
    project.edit("de/a.md", "# add", "# addiere")
    project.run("--check")
    for old, new in (("Old.", "New."), ("One.", "One.\n\nTwo.")):
        project.edit("en/a.md", old, new)
        project.run("--strict")
        assert "# addiere" in project.read("de/a.md")
    project.edit("en/a.md", "x + 1", "x + 2")
    project.run()
    assert "x + 2" in project.read("de/a.md")
    assert "could not be kept: “# addiere”" in project.errors


def test_a_block_of_code_does_not_move_with_the_heading_that_follows_it(project):
    tabs = [f"## Version {n}\n\n```\nrun {n}\n```\n\n" for n in (1, 2)]
    project.write("en/a.md", "".join(["Pick.\n\n", *tabs, "Old.\n"]))
    project.run()
    first, *sections, last = re.split(r"(?=## |OLD)", project.read("de/a.md"))
    project.write("de/a.md", "".join([first, *reversed(sections), last]))
    project.edit("en/a.md", "Old", "New")
    project.run()
    assert project.read("de/a.md") == "".join([first, *sections, "NEW.\n"])
    assert "edit_not_kept" in project.errors


def test_an_output_that_is_put_back_to_an_earlier_source_s_is_reported(project):
    project.write("en/a.md", "Close the cover.\n")
    project.run()
    project.write("en/a.md", "Open the cover.\n")
    project.run()
    project.write("de/a.md", "CLOSE THE COVER.\n")
    project.run("--check", "--strict", expect=1)
    assert "(uncertain_pairing)" in project.errors


def test_a_folder_is_not_taken_for_another_language_s(project, capsys):
    project.write("en/a.json", '{"a": "Save"}')
    command = ["translate", "docs/en", "--from", "en", "-o", "out", "--to"]
    assert (run([*command, "de"]), run([*command, "fr"])) == (0, 1)
    assert "out/a.json is in German" in capsys.readouterr().err


def test_one_catalogue_follows_a_source_that_changes_under_its_key(project):
    command = ["translate", "docs/en.json", "--from", "en", "--to", "de", "-o", "docs/de.json"]
    project.write("en.json", '{"a": "Delete your account", "b": "Save"}')
    assert run(command) == 0
    project.edit("de.json", "SAVE", "Sichern")
    project.edit("en.json", "Delete", "Keep")
    assert run([*command, "--check"]) == 1
    assert "key a has changed" in project.printed()
    for option in ([], ["--check"], ["--retranslate"]):
        assert run([*command, *option]) == 0
        assert json.loads(project.read("de.json")) == {"a": "KEEP YOUR ACCOUNT", "b": "Sichern"}


def test_a_notebook_follows_its_source_s_code(project):
    cells = [{"cell_type": "markdown", "source": "Add."}, {"cell_type": "code", "source": "x + 1"}]
    project.write("en/a.ipynb", json.dumps({"cells": cells}, indent=1))
    project.run()
    project.edit("de/a.ipynb", "ADD", "Addiere")
    project.edit("en/a.ipynb", "x + 1", "x + 2")
    project.run("--strict")
    assert all(text in project.read("de/a.ipynb") for text in ("Addiere.", "x + 2"))


def test_text_that_writing_escapes_stays_the_model_s(project):
    project.write("en/a.pot", '#, python-format\nmsgid "Hi %(name)s"\nmsgstr ""\n')
    project.run()
    assert "%%(NAME)S" in project.read("de/a.po")
    for _ in range(2):
        assert project.run("--retranslate") == ["Hi %(name)s"]
