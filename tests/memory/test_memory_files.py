import io
import tracemalloc

import pytest

from dragoman.errors import InputError
from dragoman.translating.memory.entries import Entry, match_keys
from dragoman.translating.memory.file_memory import FileMemories
from dragoman.translating.memory.importing import read_entries
from dragoman.translating.memory.tmx import write_tmx

TMX = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en-US"/><body>
<tu><prop type="x">ignored</prop>
  <tuv xml:lang="de-DE"><seg>Tür &amp; Tor</seg></tuv>
  <tuv xml:lang="EN-us"><seg>Door &amp; gate</seg></tuv>
  <tuv xml:lang="fr"><seg> </seg></tuv>
</tu>
<tu>
  <tuv lang="en"><seg><bpt i="1">&lt;b&gt;</bpt>Go<ept i="1">&lt;/b&gt;</ept> <ph x="7">\\f</ph>
    <bpt i="2" x="8">{\\i </bpt>now<ept i="2">}</ept> <ph>{0}</ph></seg></tuv>
  <tuv lang="de"><seg><bpt i="1" x="8">{\\i </bpt>Jetzt<ept i="1">}</ept><ph x="7"/></seg></tuv>
</tu>
</body></tmx>
"""
PO = r"""msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"

#: a.py:1
msgctxt "menu"
msgid "Open "
"\"it\""
msgstr "Öffne \"es\""

#, fuzzy, python-format
msgid "Doubtful"
msgstr "Zweifelhaft"

msgid "Empty"
msgstr ""

#, fuzzy
#~ msgid "Old"
#~ msgstr "Alt"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d Dateien"
"""
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en" target-language="de"><body>
<trans-unit id="1"><source><g id="a">Save</g> <x id="b" equiv-text="{{ n }}"/></source>
  <target><x id="b" equiv-text="{{ n }}"/> <g id="a"><mrk mtype="term">sichern</mrk></g></target>
  <alt-trans><source>Other</source><target>Anders</target></alt-trans></trans-unit>
<trans-unit id="2"><source>A</source><target state="needs-l10n">B</target></trans-unit>
<trans-unit id="3"><source>Alone</source></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" srcLang="en" trgLang="fr"><file id="f"><unit id="1">
<segment state="final"><source><pc id="1">Yes</pc></source><target><pc id="1">Oui</pc></target>
</segment><ignorable><source>x</source><target>x</target></ignorable>
<segment state="initial"><source>No</source><target>Non</target></segment></unit></file></xliff>"""


def read(text, name, encoding="utf-8", **languages):
    return list(read_entries(io.BytesIO(text.encode(encoding)), name, **languages))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_tmx_and_po_are_read_however_they_were_saved(encoding, line_end):
    assert read(TMX.replace("\n", line_end), "a.tmx", encoding) == [
        Entry("EN-us", "de-DE", "Door & gate", "Tür & Tor"),
        Entry("en", "de", "<b>Go</b> <x1/>\n    <g2>now</g2> {0}", "<g2>Jetzt</g2><x1/>"),
    ]
    assert [entry[2:] for entry in read(PO.replace("\n", line_end), "a.po", encoding)] == [
        ('Open "it"', 'Öffne "es"'),
        ("%d file", "%d Datei"),
        ("%d files", "%d Dateien"),
    ]


def test_a_long_po_file_is_read_in_blocks_that_end_with_an_entry():
    obsolete = '#~ msgid "Old"\n#~ msgstr "Alt"\n' * 70_000
    assert read(PO * 500 + obsolete, "a.po") == read(PO, "a.po") * 500


def test_a_po_file_names_its_charset():
    text = PO.replace("UTF-8", "KOI8-R").replace("Öffne", "Открой")
    assert read(text, "a.po", "koi8-r")[0].target == 'Открой "es"'


def test_xliff_gives_only_finished_translations():
    assert read(XLIFF_1, "a.xlf") == [
        Entry("en", "de", "<g1>Save</g1> {{ n }}", "{{ n }} <g1>sichern</g1>")
    ]
    assert read(XLIFF_2, "a.xliff") == [Entry("en", "fr", "<g1>Yes</g1>", "<g1>Oui</g1>")]


def test_an_export_reads_back_the_same():
    entries = [*read(TMX, "a.tmx"), Entry("fr", "zh-Hant", "a < b\r\n]]> &amp;", "=SUM(A1)")]
    assert read(b"".join(write_tmx(entries)).decode(), "b.tmx") == entries


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("a.tmx", TMX.replace("Tor</seg>", "Tor"), "a.tmx: line 5: the XML is malformed"),
        ("a.tmx", TMX.replace(' xml:lang="fr"', ""), "line 7: a <tuv> has no xml:lang"),
        ("a.tmx", '<!DOCTYPE tmx [<!ENTITY a "b">]><tmx/>', "line 1: XML that declares entities"),
        ("a.tmx", XLIFF_1, "the root element must be <tmx>"),
        ("a.tmx", "<tmx>" + "<a>" * 300, "nested more than 256"),
        ("a.tmx", TMX.replace("Tor", "a" * 100_000), "line 5: a segment is longer than 100,000"),
        ("a.tmx", "<tmx><tu>" + "a" * 5_000_000, "line 1: a <tu> is larger than"),
        ("a.po", PO + "#\n" * 1_100_000, "an entry is longer than"),
        ("a.po", PO * 300 + "?", "line 7801: expected msgid"),
        ("a.po", PO.replace('"Empty"', '"Empty'), "a.po: line 16: expected msgid"),
        ("a.po", PO.replace("Language: de", ""), "the header names no Language"),
        ("a.xlf", XLIFF_2.replace('trgLang="fr"', ""), "names no target language"),
        ("a.csv", "a,b", "only .tmx"),
    ],
    ids=range(13),
)
def test_a_malformed_file_is_refused_with_its_line(name, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(text, name)


def test_memory_use_does_not_follow_the_number_of_entries(tmp_path):
    def peak(count):
        path = tmp_path / f"{count}.tmx"
        entries = (Entry("en", "de", f"Step {n}", f"Schritt {n}") for n in range(count))
        path.write_bytes(b"".join(write_tmx(entries)))
        tracemalloc.start()
        memory = FileMemories().get([str(path)], "en", "de")
        own, pattern = match_keys("en", "de", "Step 7")
        found = dict(memory.look_up([own, pattern]))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (found[own].target, found[pattern].target) == ("Schritt 7", f"Schritt {count - 1}")
        return size

    peak(10)  # imports
    assert peak(6000) < 1.5 * peak(3000)


def test_stored_keys_do_not_change():
    """Databases hold them: a change needs a migration."""
    keys = match_keys("en-GB", "de", " Don’t wait 5 <b>{unit}</b>,\n%s. ")
    assert [key.hex() for key in keys] == [
        "8c16a8c72f01ffd05225b85eb0b517a5",
        "c4c90f6c8e66455df7e594edc7e49889",
    ]
