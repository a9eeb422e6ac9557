"""What becomes of a file that is already where a translation goes."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from dragoman import Translator
from dragoman.cli.main import run
from dragoman.translating.as_strings import translate_as_strings
from tests.support.bundles import parrot_bundle
from tests.support.capitals import Capitals

PO = 'msgid ""\nmsgstr "Language: {}\\n"\n\n'
XLIFF = '<xliff version="1.2"><file source-language="en"{}><body>\n{}\n</body></file></xliff>'
UNIT = '<trans-unit id="{0}"><source>{0}</source>{1}</trans-unit>'
# The source, and a person's translation of its first message.
CATALOGUES = {
    "po": (
        'msgid "open"\nmsgstr ""\n\nmsgid "close"\nmsgstr ""\n',
        PO.format("de") + 'msgid "open"\nmsgstr "Öffnen"\n',
    ),
    "xlf": (
        XLIFF.format("", UNIT.format("open", "") + UNIT.format("close", "")),
        XLIFF.format(' target-language="de"', UNIT.format("open", "<target>Öffnen</target>")),
    ),
    "json": ('{"a": "open", "b": "close"}', '{"a": "Öffnen"}'),
    "yml": ("en:\n  a: open\n  b: close\n", "de:\n  a: Öffnen\n"),
    "xml": (
        '<resources><string name="a">open</string><string name="b">close</string></resources>',
        '<resources><string name="a">Öffnen</string></resources>',
    ),
    "strings": ('"a" = "open";\n"b" = "close";\n', '"a" = "Öffnen";\n'),
    "properties": ("a=open\nb=close\n", "a=Öffnen\n"),
    "csv": ("key,en\na,open\nb,close\n", "key,en,de\na,open,Öffnen\n"),
}


@pytest.fixture(autouse=True)
def capitals(store, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    parrot_bundle(store / "parrot", name="parrot")
    model = Capitals()

    async def translate(translator, cache, texts, options, *_):
        return await translate_as_strings(texts, options, model.documents)

    monkeypatch.setattr("dragoman.translating.service.translate_texts", translate)
    return model


def command(source, output, *more):
    pair = ("--from", "en", "--to", "de", "--device", "cpu", "--threads", "1")
    assert run(["translate", source, "-o", output, *pair, *more]) == 0


def write(**files):
    for name, text in files.items():
        Path(name.replace("_", ".")).write_text(text)


def copies():
    return {path.name: path.read_text() for path in Path().glob("*.orig*")}


@pytest.mark.parametrize("kind", CATALOGUES)
def test_a_catalogue_gains_only_what_it_lacks(kind, capitals, capsys):
    write(**dict(zip((f"en_{kind}", f"de_{kind}"), CATALOGUES[kind], strict=True)))
    command(f"en.{kind}", f"de.{kind}", "--strict")
    merged = Path(f"de.{kind}").read_text()
    assert "Öffnen" in merged and "CLOSE" in merged and "OPEN" not in merged
    assert "1 translated, 1 kept" in capsys.readouterr().err
    command(f"en.{kind}", f"de.{kind}")
    assert (Path(f"de.{kind}").read_text(), capitals.seen, copies()) == (merged, ["close"], {})


def test_force_translates_a_catalogue_anew_and_keeps_the_old_one():
    write(en_json='{"a": "open"}', de_json='{"a": "Öffnen"}')
    command("en.json", "de.json", "--force")
    assert json.loads(Path("de.json").read_text()) == {"a": "OPEN"}
    assert copies() == {"de.json.orig": '{"a": "Öffnen"}'}


@pytest.mark.parametrize(
    ("kind", "old"),
    [
        ("json", '{"a": "Öffnen" <<<<<<<'),
        ("po", PO.format("fr") + 'msgid "open"\nmsgstr "Ouvrir"\n'),
        ("yml", "fr:\n  a: Ouvrir\n"),
    ],
)
def test_a_catalogue_that_cannot_be_merged_is_kept_as_a_copy(kind, old, capsys):
    write(**{f"en_{kind}": CATALOGUES[kind][0], f"de_{kind}": old})
    command(f"en.{kind}", f"de.{kind}")
    assert "OPEN" in Path(f"de.{kind}").read_text()
    assert copies() == {f"de.{kind}.orig": old}
    assert "cannot be merged" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "source", "old"),
    [
        ("po", CATALOGUES["po"][0], PO.format("de") + '# Ask Ada\nmsgid "open"\nmsgstr ""\n'),
        ("json", '{"a": {"b": "open"}}', '{"a": "Öffnen"}'),
    ],
)
def test_a_merge_that_drops_a_persons_words_leaves_a_copy(kind, source, old):
    write(**{f"en_{kind}": source, f"de_{kind}": old})
    command(f"en.{kind}", f"de.{kind}")
    assert copies() == {f"de.{kind}.orig": old}


def test_a_catalogue_that_is_edited_during_a_merge_is_left_alone(capitals):
    write(en_json=CATALOGUES["json"][0], de_json='{"a": "Öffnen"}')
    capitals.before_each_call = lambda: write(de_json='{"a": "Aufmachen"}')
    assert run(["translate", "en.json", "-o", "de.json", "--from", "en", "--to", "de"]) == 1
    assert Path("de.json").read_text() == '{"a": "Aufmachen"}'


def test_kept_messages_in_a_third_language_are_reported(capsys):
    french = (
        "Nous avons bien reçu votre commande et nous la préparons dans notre entrepôt pour que "
        "vous puissiez la recevoir chez vous avant la fin de cette semaine sans aucun frais"
    )
    write(en_json=CATALOGUES["json"][0], de_json=json.dumps({"a": french}))
    command("en.json", "de.json")
    assert "seem to be in French" in capsys.readouterr().err


@pytest.mark.parametrize("more", [(), ("--lines",)])
def test_any_other_file_is_kept_and_so_is_each_earlier_copy(more, capsys):
    write(en_txt="open\n", de_txt="first")
    command("en.txt", "de.txt", "--strict", *more)
    assert "the old file is now de.txt.orig" in capsys.readouterr().err
    command("en.txt", "de.txt", *more)  # which changes nothing
    for edit in ("second", "first"):
        write(de_txt=edit)
        command("en.txt", "de.txt", *more)
    assert copies() == {"de.txt.orig": "first", "de.txt.orig1": "second"}
    assert Path("de.txt").read_text() == "OPEN\n"


def test_a_copy_is_as_private_as_its_file():
    write(en_txt="open", de_txt="secret")
    Path("de.txt").chmod(0o600)
    command("en.txt", "de.txt")
    assert Path("de.txt.orig").stat().st_mode & 0o777 == 0o600


def test_a_catalogue_that_is_translated_in_place_keeps_its_source():
    write(a_json='{"a": "open"}')
    command("a.json", "a.json")
    assert json.loads(Path("a.json").read_text()) == {"a": "OPEN"}
    assert copies() == {"a.json.orig": '{"a": "open"}'}


def test_reports_and_evaluations_keep_what_they_replace():
    write(en_txt="open\n", report_json="notes", out_txt="more notes")
    command("en.txt", "de.txt", "--report", "report.json")
    pair = ("--from", "en", "--to", "de", "--device", "cpu")
    assert run(["evaluate", *pair, "en.txt", "de.txt", "-o", "out.txt"]) == 0
    assert copies() == {"report.json.orig": "notes", "out.txt.orig": "more notes"}


def test_python_merges_and_keeps_copies():
    write(en_json=CATALOGUES["json"][0], de_json='{"a": "Öffnen"}')
    with Translator("parrot", device="cpu", threads=1) as translator:
        pair = {"source": "en", "target": "de"}
        result = translator.translate_file("en.json", "de.json", **pair)
        assert (result.kept, result.characters, result.copy) == (1, len("close"), None)
        result = translator.translate_file("en.json", "de.json", merge=False, **pair)
        assert json.loads(result.copy.read_text()) == {"a": "Öffnen", "b": "CLOSE"}
        with pytest.raises(ValueError, match="has 9 characters and the limit is 8"):
            translator.translate_file("en.json", "de.json", max_file_characters=8, **pair)


@pytest.mark.parametrize("source", ["en", "auto"])
def test_python_follows_changed_sources_and_shares_the_commands_state(source):
    texts = {"a": "delete your account", "b": "close the window", "c": "open the door"}
    write(en_json=json.dumps(texts))
    command("en.json", "de.json")
    write(de_json=Path("de.json").read_text().replace("OPEN THE DOOR", "Tür auf"))
    write(en_json=json.dumps(texts | {"a": (new := "keep your account")}))
    progress = []
    with Translator("parrot", device="cpu", threads=1) as translator:
        update = partial(
            translator.translate_file, "en.json", "de.json", source=source, target="DE"
        )
        first, second = update(on_progress=lambda *told: progress.append(told)), update()
    expected = {"a": new.upper(), "b": "CLOSE THE WINDOW", "c": "Tür auf"}
    assert json.loads(Path("de.json").read_text()) == expected
    assert (first.source, first.target, first.format, first.model) == ("en", "de", "json", "parrot")
    assert (first.characters, first.kept, second.characters, second.kept) == (len(new), 2, 0, 3)
    assert (progress[-1], first.copy, copies()) == ((len(new), len(new)), None, {})


def test_python_names_the_copy_of_a_catalogue_that_lost_a_persons_words():
    write(en_json='{"a": {"b": "open"}}', de_json='{"a": "Öffnen"}')
    with Translator("parrot", device="cpu", threads=1) as translator:
        result = translator.translate_file("en.json", "de.json", source="en", target="de")
    assert result.copy.read_text() == '{"a": "Öffnen"}'


def test_threads_may_update_catalogues_in_one_folder():
    write(en_json=CATALOGUES["json"][0])
    names = [f"de{number}.json" for number in range(6)]
    with Translator("parrot", device="cpu", threads=1) as translator, ThreadPoolExecutor() as pool:
        update = partial(translator.translate_file, "en.json", source="en", target="de")
        list(pool.map(update, names))
        write(en_json='{"a": "shut", "b": "close"}')
        assert [each.characters for each in pool.map(update, names)] == [len("shut")] * 6


def string_catalog(**texts):
    units = {code: {"stringUnit": {"state": "translated", "value": x}} for code, x in texts.items()}
    return json.dumps({"sourceLanguage": "en", "strings": {"a": {"localizations": units}}})


@pytest.mark.parametrize(
    ("kind", "source", "old"),
    [
        ("csv", "key,en\na,keep\n", "key,en,de,fr\na,delete,Löschen,Effacer\n"),
        (
            "xcstrings",
            string_catalog(en="keep"),
            string_catalog(en="delete", de="Loeschen", fr="Effacer"),
        ),
    ],
)
def test_a_file_for_all_languages_follows_a_changed_source(store, kind, source, old, capsys):
    parrot_bundle(store / "french", name="french", pairs=["en-fr"])
    write(**{f"en_{kind}": source, f"all_{kind}": old})
    for _ in range(2):
        command(f"en.{kind}", f"all.{kind}", "--to", "de,fr")
    merged = Path(f"all.{kind}").read_text()
    assert (merged.count("keep"), merged.count("KEEP"), "Effacer" in merged) == (1, 2, False)
    assert capsys.readouterr().err.count("“Effacer” was set aside") == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "key,en\na,delete it\n"), ("a.xcstrings", string_catalog(en="delete it"))],
)
@pytest.mark.parametrize("source", ["en", "auto"])
def test_python_follows_a_changed_source_in_place(store, name, text, source):
    parrot_bundle(store / "french", name="french", pairs=["en-fr"])
    (path := Path(name)).write_text(text)
    with Translator(["parrot", "french"], device="cpu", threads=1) as translator:
        update = partial(translator.translate_file, name, name, source=source)
        update(target="de"), update(target="fr")
        path.write_text(path.read_text().replace("delete it", "keep the account"))
        assert [update(target=each).kept for each in ("de", "fr", "de")] == [0, 0, 1]
    assert (path.read_text().count("KEEP THE ACCOUNT"), copies()) == (2, {})
