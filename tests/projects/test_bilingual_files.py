"""Outputs that repeat their sources, and so say what each message translates."""

import json

import pytest


def xliff(source, target=None):
    translated = f'<target state="final">{target}</target>' if target else ""
    unit = f'<trans-unit id="a"><source>{source}</source>{translated}</trans-unit>'
    return f'<xliff version="1.2"><file source-language="en"><body>{unit}</body></file></xliff>'


def xcstrings(source, target=None):
    texts = {"en": source} | ({"de": target} if target else {})
    units = {name: {"stringUnit": {"state": "translated", "value": e}} for name, e in texts.items()}
    return json.dumps({"sourceLanguage": "en", "strings": {"a": {"localizations": units}}})


def table(source, target=None):
    return f"key,en,de\na,{source},{target}\n" if target else f"key,en\na,{source}\n"


pytestmark = pytest.mark.parametrize(
    ("name", "spell"), [("a.xlf", xliff), ("a.xcstrings", xcstrings), ("a.csv", table)]
)


def test_a_translation_of_an_earlier_source_is_not_adopted_for_the_new(project, name, spell):
    project.write(f"en/{name}", spell("Keep it. Go on."))
    project.write(f"de/{name}", spell("Delete it. Go on.", "Wirf es weg. Weiter."))
    project.run()
    assert "KEEP IT. Weiter." in project.read(f"de/{name}")
    assert "“Wirf es weg.” was set aside" in project.errors
    project.edit(f"en/{name}", "Keep", "Delete")
    project.run("--strict")
    assert "Wirf es weg. Weiter." in project.read(f"de/{name}")


def test_a_change_on_both_sides_stands_beside_the_new_source(project, name, spell):
    project.write(f"en/{name}", spell("Take one"))
    project.run()
    project.edit(f"en/{name}", "one", "two")
    project.edit(f"de/{name}", "TAKE ONE", "Nimm two")
    project.run("--strict")
    result = project.read(f"de/{name}")
    assert "Take two" in result and "Nimm two" in result and "Take one" not in result


def test_a_doubt_outlasts_a_mark_of_approval_that_was_there_before(project, name, spell):
    project.write(f"en/{name}", spell("Lock it"))
    project.run()
    project.write(f"en/{name}", spell("Never lock it"))
    project.write(f"de/{name}", spell("Never lock it", "Sperr ab"))
    for _ in range(2):
        project.run("--strict", expect=1)
        assert "(uncertain_pairing)" in project.errors
