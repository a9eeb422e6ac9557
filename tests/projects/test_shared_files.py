"""One file that holds all languages, translated in place or from a source beside it."""

import csv
import io
import json
from pathlib import Path

import pytest

from dragoman.cli.main import run

DELETE, KEEP = "Delete your account. Go on.", "Keep your account. Go on."


def spell_catalog(rows):
    def unit(text):
        return {"stringUnit": {"state": "needs_review", "value": text}}

    strings = {
        f"k{index}": {"localizations": {code: unit(text) for code, text in row.items()}}
        for index, row in enumerate(rows)
    }
    return json.dumps({"sourceLanguage": "en", "strings": strings}, indent=2, ensure_ascii=False)


def read_catalog(text):
    return [
        {code: each["stringUnit"]["value"] for code, each in message["localizations"].items()}
        for message in json.loads(text)["strings"].values()
    ]


def spell_table(rows):
    return "".join(",".join(each) + "\n" for each in (rows[0], *(row.values() for row in rows)))


def spell_keyed_table(rows):
    return spell_table([{"key": f"k{index}", **row} for index, row in enumerate(rows)])


def read_table(text):
    return list(csv.DictReader(io.StringIO(text)))


KINDS = {
    "keyed.xcstrings": (spell_catalog, read_catalog),
    "keyed.csv": (spell_keyed_table, read_table),
    "keyless.csv": (spell_table, read_table),
}


class SharedFile:
    def __init__(self, project, capsys, name):
        self.project, self.name, self._capsys = project, name, capsys
        self.spell, self._read = KINDS[name]
        self.write([{"en": DELETE}, {"en": "Open the door"}])

    def write(self, rows):
        self.project.write(self.name, self.spell(rows))

    def edit(self, old, new):
        self.project.edit(self.name, old, new)

    def texts(self, language):
        return [row[language] for row in self._read(self.project.read(self.name))]

    def run(self, *options, to="de,fr", source=None, expect=0):
        """Returns all that was printed."""
        files = [f"docs/{source or self.name}", "-o", f"docs/{self.name}"]
        code = run(["translate", *files, "--from", "en", "--to", to, *options])
        printed = "".join(self._capsys.readouterr())
        assert code == expect, printed
        return printed


@pytest.fixture(params=KINDS)
def file(request, project, capsys):
    return SharedFile(project, capsys, request.param)


@pytest.mark.parametrize("runs", [["de,fr"], ["de", "fr"]])
def test_machine_text_follows_its_source(file, project, runs):
    file.run()
    file.edit(DELETE, KEEP)
    assert f"{file.name} (fr): key" in file.run("--check", expect=1)
    for to in runs:
        count = len(to.split(","))
        summary = f"Files: 1 written, 0 up to date. Passages: {count} translated, {count} kept."
        assert summary in file.run("--strict", to=to)
    assert file.texts("de") == file.texts("fr") == [KEEP.upper(), "OPEN THE DOOR"]
    before = project.snapshot()
    file.run("--check", "--strict")
    assert "0 written, 1 up to date" in file.run()
    assert project.snapshot() == before and not list(Path().rglob("*.orig*"))


def test_a_persons_words_are_reported_and_return_with_their_source(file):
    file.write([{"en": DELETE, "de": (own := "Konto löschen. Weiter.")}])
    file.run()
    file.edit(DELETE, KEEP)
    assert "“Konto löschen.” was set aside" in file.run("--strict", expect=1)
    assert (file.texts("de"), file.texts("fr")) == (["KEEP YOUR ACCOUNT. Weiter."], [KEEP.upper()])
    file.edit(KEEP, DELETE)
    file.run("--strict")
    assert (file.texts("de"), file.texts("fr")) == ([own], [DELETE.upper()])


def test_an_unrecorded_correction_of_the_old_source_is_reported(file):
    file.run()
    file.edit("DELETE YOUR ACCOUNT.", "DELETE YOUR Konto.")
    file.edit(DELETE, KEEP)
    assert "“DELETE YOUR Konto.” was set aside" in file.run()
    assert file.texts("de")[0] == KEEP.upper()


def test_a_change_on_both_sides_stays(file):
    file.run()
    file.edit("DELETE YOUR ACCOUNT.", "KEEP YOUR Konto.")
    file.edit(DELETE, KEEP)
    file.run("--strict")
    assert (file.texts("de")[0], file.texts("fr")[0]) == ("KEEP YOUR Konto. GO ON.", KEEP.upper())


def test_force_redoes_one_language_and_keeps_a_copy(file, project):
    file.write([{"en": "Open it", "de": "Öffnen", "fr": "Ouvrir"}])
    before = project.read(file.name)
    file.run("--force", "--strict", to="de")
    assert (file.texts("de"), file.texts("fr")) == (["OPEN IT"], ["Ouvrir"])
    assert project.read(f"{file.name}.orig") == before


def test_each_language_is_reviewed_by_itself(file, project):
    file.run()
    assert run(["review", "docs", "--to", "de", "--approve", file.name]) == 0
    assert run(["review", "docs", "--json"]) == 0
    assert [each["target"] for each in json.loads(project.printed())] == ["fr", "fr"]


def test_a_renamed_file_keeps_the_state_of_every_language(file):
    file.run()
    Path("docs", file.name).rename(Path("docs", new := f"new-{file.name}"))
    file.name = new
    file.run(to="de")
    file.edit(DELETE, KEEP)
    file.run("--strict")
    assert file.texts("fr")[0] == KEEP.upper()


@pytest.mark.parametrize("name", ["keyed.xcstrings", "keyed.csv"])
def test_a_later_run_knows_what_its_language_translated(project, capsys, name):
    file, source = SharedFile(project, capsys, name), f"en-{name}"
    file.write([{"en": DELETE, "de": "Löschen. Weiter.", "pt-BR": "Excluir. Siga."}])
    project.write(source, file.spell([{"en": KEEP}]))
    file.run(to="de", source=source)
    assert (file.texts("en"), file.texts("pt-BR")) == ([KEEP], ["Excluir. Siga."])
    assert run(["review", "docs"]) == 0
    assert "“Excluir.” was set aside" in file.run(to="pt", source=source)
    assert file.texts("pt-BR") == ["KEEP YOUR ACCOUNT. Siga."]
    assert project.read(".dragoman.json").count('"output"') == 2


def test_a_stated_encoding_holds_until_the_table_is_rewritten(project, capsys):
    file = SharedFile(project, capsys, "keyed.csv")
    Path("docs/keyed.csv").write_bytes("key,en\na,The café\n".encode("cp1252"))
    for _ in range(2):
        file.run("--encoding", "cp1252", "--strict")
        assert project.read(file.name) == "\ufeffkey,en,de,fr\na,The café,THE CAFÉ,THE CAFÉ\n"


def test_a_table_that_lacks_room_for_one_language_is_refused(project, capsys):
    file = SharedFile(project, capsys, "keyed.csv")
    project.write(file.name, text := "key,source,de\na,Open it,\n")
    assert "must hold {lang}" in file.run(expect=1)
    assert project.read(file.name) == text


def plural(one, other):
    forms = {"one": one, "other": other}
    units = {name: {"stringUnit": {"state": "translated", "value": e}} for name, e in forms.items()}
    return {"variations": {"plural": units}}


def localize(project, name, language, localization=None):
    """Read the first message in a language, or set it."""
    catalog = json.loads(project.read(name))
    localizations = catalog["strings"]["k0"]["localizations"]
    if localization:
        localizations[language] = localization
        project.write(name, json.dumps(catalog, indent=2))
    return localizations[language]


@pytest.mark.parametrize("source", ["keyed.xcstrings", "en.xcstrings"])
def test_a_message_follows_its_source_into_a_plural_and_back(project, capsys, source):
    file = SharedFile(project, capsys, "keyed.xcstrings")
    for name in (file.name, source):
        project.write(name, file.spell([{"en": "Delete the files"}]))
    file.run(source=source)
    file.edit("DELETE", "Wirf")
    localize(project, source, "en", plural("Keep %lld file", "Keep %lld files"))
    assert "“Wirf THE FILES”" in file.run(source=source)
    for language in ("de", "fr"):
        [forms] = localize(project, file.name, language).values()
        assert forms["plural"]["one"]["stringUnit"]["value"] == "KEEP %lld FILE"
    localize(project, source, "en", {"stringUnit": {"state": "translated", "value": "Keep all"}})
    file.run("--strict", source=source)
    assert file.texts("de") == file.texts("fr") == ["KEEP ALL"]
    assert "variations" not in project.read(file.name)


def test_a_translators_own_plural_stays(project, capsys):
    file = SharedFile(project, capsys, "keyed.xcstrings")
    file.run()
    own = localize(project, file.name, "de", plural("Konto weg", "Konten weg"))
    for _ in range(2):
        file.run()
        assert localize(project, file.name, "de") == own
