import json
import random
from pathlib import Path

import pytest

from tests.support import pdf

CUE = "{0}\n00:00:{0:02},000 --> 00:00:{0:02},900\n{1}\n\n"
VTT_CUE = "\n00:{0:02}.000 --> 00:{0:02}.900\n{1}\n"
ASS_CUE = "Dialogue: 0,0:00:{0:02}.00,0:00:{0:02}.90,Default,,0,0,0,,{1}\n"


def cues(header, cue):
    return lambda texts: header + "".join(cue.format(*each) for each in enumerate(texts, start=1))


# How each format writes a list of paragraphs.
WRITERS = {
    "a.md": lambda texts: "".join(f"{text}\n\n" for text in texts),
    "a.txt": lambda texts: "".join(f"{text}\r\n" for text in texts),
    "a.html": lambda texts: "".join(f"<p>{text}</p>\n" for text in texts),
    "a.xml": lambda texts: f"<doc>{''.join(f'<p>{text}</p>' for text in texts)}</doc>",
    "a.srt": cues("", CUE),
    "a.vtt": cues("WEBVTT\n", VTT_CUE),
    "a.ass": cues("[Events]\n", ASS_CUE),
}
WORDS = ["red", "door", "opens", "slowly", "under", "seven", "quiet", "stars", "while", "birds"]


@pytest.mark.parametrize("name", WRITERS)
def test_corrections_survive_any_changes_to_the_source(project, name):
    rng, write = random.Random(name), WRITERS[name]

    def sentence():
        return f"The {' '.join(rng.sample(WORDS, 5))}."

    sources = [sentence() for _ in range(6)]
    translations = {}
    for _ in range(12):
        project.write(f"en/{name}", write(sources))
        assert sorted(project.run()) == sorted(set(sources) - translations.keys())
        translations = {each: translations.get(each, each.upper()) for each in sources}
        assert project.read(f"de/{name}") == write([translations[each] for each in sources])
        for each in rng.sample(sources, 2):
            translations[each] = f"Besser {rng.random():.6f} gesagt."
        project.write(f"de/{name}", write([translations[each] for each in sources]))
        assert project.run() == []
        rng.shuffle(sources)
        sources[rng.randrange(len(sources))] = sentence()
        if rng.random() < 0.5:
            sources.insert(rng.randrange(len(sources)), sentence())
    assert "edit_not_kept" not in project.errors


def test_a_correction_stays_exactly_as_it_was_typed(project):
    page = "---\ntitle: Install\n---\n\n# Install\n\n"
    page += "See [the guide](a.md) and ![a cat](c.png).\n\nOld.\n"
    project.write("en/a.md", page)
    project.run()
    project.edit("de/a.md", "title: INSTALL", "title: 'Los: geht''s'")
    project.edit("de/a.md", "# INSTALL", "# Einrichten")
    project.edit("de/a.md", "SEE [THE GUIDE](a.md)", "*Lies*&nbsp;\\[1\\]\n[das](de/a.md)")
    project.edit("de/a.md", "A CAT", "eine Katze")
    corrected = project.read("de/a.md")
    project.edit("en/a.md", "Old.", "New.")
    assert project.run("--strict") == ["New."]
    assert project.read("de/a.md") == corrected.replace("OLD.", "NEW.")


def test_a_changed_link_reaches_a_corrected_passage(project):
    project.write("en/a.html", '<p>Read <a href="old">this</a> <img alt=picture>.</p><p>Next</p>')
    project.run()
    project.edit("de/a.html", "READ", "Lies <b>bitte</b>")
    project.edit("en/a.html", "old", "new")
    assert project.run() == []
    assert project.read("de/a.html") == (
        '<p>Lies <b>bitte</b> <a href="new">THIS</a> <img alt="PICTURE">.</p><p>NEXT</p>'
    )


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.html"])
@pytest.mark.parametrize(
    "edited",
    [
        ["ONE RED DOOR.", "TWO QUIET.", "BIRDS SING.", "SEVEN LATE STARS, ja."],
        ["ONE RED DOOR.", "Eine Anmerkung.", "TWO QUIET BIRDS SING, ja.", "SEVEN LATE STARS."],
        ["ONE RED DOOR. TWO QUIET BIRDS SING.", "SEVEN LATE STARS, ja."],
        ["ONE RED DOOR.", "SEVEN LATE STARS, ja."],
    ],
    ids=["split", "added", "merged", "deleted"],
)
def test_paragraphs_may_be_split_added_merged_or_deleted(project, name, edited):
    write = WRITERS[name]
    sources = ["One red door.", "Two quiet birds sing.", "Seven late stars."]
    project.write(f"en/{name}", write(sources))
    project.run()
    project.write(f"de/{name}", write(edited))
    project.write(f"en/{name}", write(["First.", *sources]))
    assert project.run("--strict") == ["First."]
    assert project.read(f"de/{name}") == write(["FIRST.", *edited])
    project.write(f"en/{name}", write(["First.", *sources[:2], "Last."]))
    assert project.run() == ["Last."]
    assert "edit_not_kept" not in project.errors
    assert project.read(f"de/{name}") == write(["FIRST.", *edited[:-1], "LAST."])


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.ass"])
@pytest.mark.parametrize(
    "edited",
    [
        ["Da ist das Haus.", "Zwei Vögel", "singen nun", "im Baum."],
        ["Da ist es, und", "Vögel singen.", "Sie tun es.", "Dort."],
    ],
    ids=["a capital before the stop", "other sentences"],
)
def test_cues_are_found_again_wherever_the_translation_s_sentences_end(project, name, edited):
    write = WRITERS[name]
    sources = ["There is the house.", "Two quiet birds", "are singing now", "in the tree."]
    project.write(f"en/{name}", write([*sources, "Go on."]))
    project.run()
    project.write(f"de/{name}", write([*edited, "GO ON."]))
    project.write(f"en/{name}", write([*sources, "The end."]))
    assert project.run("--strict") == ["The end."]
    assert project.read(f"de/{name}") == write([*edited, "THE END."])
    project.write(f"en/{name}", write(["A start.", *sources, "The end."]))  # all are retimed
    assert project.run("--strict") == ["A start."]
    assert project.read(f"de/{name}") == write(["A START.", *edited, "THE END."])


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.ass"])
def test_a_timing_that_was_changed_by_hand_leaves_a_copy(project, name):
    project.write(f"en/{name}", WRITERS[name](["One door.", "An old one."]))
    project.run()
    project.edit(f"de/{name}", ":01", ":00")
    edited = project.read(f"de/{name}")
    project.edit(f"en/{name}", "An old", "A new")
    project.run()
    assert project.read(f"de/{name}.orig") == edited


def test_a_workbook_may_be_saved_with_its_strings_in_another_order(project):
    xlsxwriter, openpyxl = pytest.importorskip("xlsxwriter"), pytest.importorskip("openpyxl")

    def write(language, rows):
        Path("docs", language).mkdir(parents=True, exist_ok=True)
        with xlsxwriter.Workbook(f"docs/{language}/a.xlsx") as book:
            sheet = book.add_worksheet()
            for row, text in rows:
                sheet.write(row, 0, text)

    write("en", [(2, "Old"), (1, "Price"), (0, "Month")])
    project.run()
    write("de", [(0, "Monat"), (1, "PRICE"), (2, "OLD")])
    write("en", [(2, "New"), (1, "Price"), (0, "Month")])
    assert project.run("--strict") == ["New"]
    rows = openpyxl.load_workbook("docs/de/a.xlsx").active.values
    assert list(rows) == [("Monat",), ("PRICE",), ("NEW",)]


def test_equal_passages_keep_their_own_corrections(project):
    project.write("en/a.md", "Open\n\nThe door.\n\nOpen\n\nThe shop.\n")
    project.run()
    project.write("de/a.md", "Öffnen\n\nTHE DOOR.\n\nGeöffnet\n\nTHE SHOP.\n")
    project.edit("en/a.md", "Open\n\nThe door.\n\n", "")
    assert project.run() == []
    assert project.read("de/a.md") == "Geöffnet\n\nTHE SHOP.\n"


def test_a_correction_follows_its_source_to_another_file_and_through_time(project):
    project.write("en/a.md", "Stay.\n")
    project.write("en/b.md", "Move **me**.\n\nChange me.\n\nRename me.\n")
    project.run()
    project.write("de/b.md", "Beweg **mich**.\n\nÄndere mich.\n\nNenn mich.\n")
    project.run()
    project.write("en/a.md", "Stay.\n\nMove **me**.\n")
    project.write("en/b.md", "Changed.\n\nRename me.\n")
    assert project.run() == ["Changed."]
    assert project.read("de/a.md") == "STAY.\n\nBeweg **mich**.\n"
    Path("docs/en/b.md").unlink()
    project.write("en/c.md", "Change me.\n\nRename me.\n")
    assert project.run() == []
    assert project.read("de/c.md") == "Ändere mich.\n\nNenn mich.\n"
    assert project.read("de/b.md") == "CHANGED.\n\nNenn mich.\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [("```\ncode\n```", ""), ("ONE.\n\nTWO.", "TWO.\n\nONE."), ("ONE.", "Note\n\nONE.")],
)
def test_an_edit_that_cannot_be_kept_leaves_a_copy_and_a_warning(project, old, new):
    project.write("en/a.md", "One.\n\nTwo.\n\n```\ncode\n```\n\nOld.\n")
    project.run()
    project.edit("de/a.md", old, new)
    edited = project.read("de/a.md")
    project.edit("en/a.md", "Old.", "New.")
    project.run()
    assert project.read("de/a.md.orig") == edited
    assert "(edit_not_kept)" in project.errors


def test_a_catalogue_gains_its_new_keys_and_keeps_the_rest(project):
    project.write("en/a.json", '{"save": "Save", "quit": "Quit", "help": "Help"}')
    project.write("de/a.json", '{"save": "Sichern", "own": "Eigen"}')
    assert project.run() == ["Quit", "Help"]
    project.edit("de/a.json", "HELP", "Hilfe")
    project.write("en/a.json", '{"save": "Save", "quit": "Exit", "aid": "Help", "new": "New"}')
    assert project.run() == ["Exit", "New"]
    expected = {"save": "Sichern", "own": "Eigen", "quit": "EXIT", "aid": "Hilfe", "new": "NEW"}
    assert expected.items() <= json.loads(project.read("de/a.json")).items()
    project.edit("de/a.json", '"NEW"', '""')
    project.run("--check", expect=1)
    assert project.run() == ["New"]


def test_a_template_becomes_a_catalogue_whose_reviews_stand(project):
    project.write("en/a.pot", 'msgid "Save"\nmsgstr ""\n')
    project.run()
    project.edit(
        "de/a.po", '#, fuzzy\nmsgid "Save"\nmsgstr "SAVE"', 'msgid "Save"\nmsgstr "Sichern"'
    )
    project.write("en/a.pot", 'msgid "New"\nmsgstr ""\n\nmsgid "Save"\nmsgstr ""\n')
    assert project.run() == ["New"]
    assert '#, fuzzy\nmsgid "New"\nmsgstr "NEW"\n\nmsgid "Save"\nmsgstr "Sichern"' in project.read(
        "de/a.po"
    )


def test_retranslating_spares_what_was_corrected_or_approved(project):
    project.write("en/a.md", "One.\n\nTwo.\n")
    project.write("en/b.json", '{"a": "Save", "b": "Quit", "c": "Help"}')
    project.write("de/b.json", '{"c": "Hilfe"}')
    project.write("en/c.pot", 'msgid "Open"\nmsgstr ""\n\nmsgid "Close"\nmsgstr ""\n')
    project.run()
    project.edit("de/a.md", "ONE", "Eins")
    project.edit("de/b.json", "SAVE", "Sichern")
    project.edit("de/c.po", "#, fuzzy\n", "")
    before = [project.read(f"de/{name}") for name in ("a.md", "b.json", "c.po")]
    assert sorted(project.run("--retranslate", "--strict")) == ["Close", "Quit", "Two."]
    assert [project.read(f"de/{name}") for name in ("a.md", "b.json", "c.po")] == before


def test_a_pdf_is_translated_whole_and_an_edited_one_is_copied(project):
    source, output = Path("docs/en/a.pdf"), Path("docs/de/a.pdf")
    source.parent.mkdir(parents=True)

    def write_source(last):
        code = 'Run <font name="Courier">make</font> <b>now</b>.'
        source.write_bytes(pdf.flowed([pdf.paragraph(code), pdf.paragraph(last)]))

    write_source("Old.")
    assert len(project.run()) == 2 and project.run() == []
    write_source("New.")
    assert len(project.run("--strict")) == 2
    assert pdf.texts(output.read_bytes()) == ["RUN @ [NOW].", "NEW."]
    output.write_bytes(edited := pdf.rewritten(output.read_bytes(), str.title)[0])
    write_source("Newer.")
    assert len(project.run()) == 2
    assert Path("docs/de/a.pdf.orig").read_bytes() == edited


def test_a_word_file_keeps_a_correction_and_its_formatting(project):
    docx = pytest.importorskip("docx")

    def write_source(last):
        document = docx.Document()
        for text in ("Press ", "Hold "):
            document.add_paragraph(text).add_run("it").bold = True
        document.add_paragraph(last)
        Path("docs/en").mkdir(parents=True, exist_ok=True)
        document.save("docs/en/a.docx")

    write_source("Old")
    project.run()
    reviewed = docx.Document("docs/de/a.docx")
    reviewed.paragraphs[0].runs[0].text = "Drücke "
    reviewed.save("docs/de/a.docx")
    write_source("New")
    assert project.run("--strict") == ["New"]
    paragraphs = docx.Document("docs/de/a.docx").paragraphs
    assert [[(run.text, run.bold) for run in each.runs] for each in paragraphs] == [
        [("Drücke ", None), ("IT", True)],
        [("HOLD ", None), ("IT", True)],
        [("NEW", None)],
    ]
