"""Qt Linguist's files, checked with its `lconvert` and `lrelease`."""

import gettext
import html
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dragoman.formats.catalogues.qt import read_qt
from dragoman.formats.catalogues.qt_plurals import numerus_numbers
from dragoman.formats.reading import read_document
from dragoman.text.core.content import text_of
from dragoman.text.options import TextOptions
from tests.support.catalogues import AWKWARD, source_file, translate

TOOLS = Path("/usr/lib/qt6/bin")
needs_qt = pytest.mark.skipif(not (TOOLS / "lrelease").exists(), reason="needs Qt's tools")
NEW = '<translation type="unfinished"></translation>'


def ts(*messages, language=""):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1"{language and f' language="{language}"'}>
<context>
    <name>Main</name>{"".join(messages)}
</context>
</TS>
"""


def message(source, translation=NEW, attributes=""):
    return f"""
    <message{attributes}>
        <source>{source}</source>
        {translation}
    </message>"""


def draft(*texts):
    forms = "".join(f"\n            <numerusform>{text}</numerusform>" for text in texts)
    inner = f"{forms}\n        " if texts[1:] else texts[0]
    return f'<translation type="unfinished">{inner}</translation>'


def plural(translation):
    return message("%n file(s)", translation, ' numerus="yes"')


def test_empty_translations_are_filled_and_people_s_are_kept():
    kept = [
        message("a", "<translation>Ah</translation>"),
        message("b", draft("Be")),
        message("c", '<translation type="vanished"></translation>'),
    ]
    source = ts(*kept, message("it's"), plural(draft("", "%n pliki")), language="pl_PL")
    forms = draft("%n=1 FILE", "%n pliki", "%n=27 FILES")
    expected = ts(*kept, message("it's", draft("IT&apos;S")), plural(forms), language="pl_PL")
    assert translate(read_qt, source, target="pl") == expected


def test_a_file_in_the_source_language_gives_the_texts_and_a_third_language_is_replaced():
    source = ts(plural(draft("%n child", "%n children")), language="en")
    assert translate(read_qt, source) == ts(
        plural(draft("%n=1 CHILD", "%n=27 CHILDREN")), language="de"
    )
    french = ts(message("a", "<translation>un</translation>"), language="fr")
    assert translate(read_qt, french) == ts(message("a", draft("A")), language="de")
    assert [each.code for each in read_qt(source_file(french)).warnings] == ["replaced"]


def test_an_earlier_translation_keeps_its_comments():
    note = "<translatorcomment>Ask.</translatorcomment>"
    done = message("a", "<translation>Ah</translation>")
    previous = ts(done, message("b", note + NEW))
    result = translate(read_qt, ts(*map(message, "abc")), previous=previous)
    assert result == ts(
        done, message("b", note + draft("B")), message("c", draft("C")), language="de"
    )


@needs_qt
def test_lrelease_compiles_what_the_model_wrote(tmp_path):
    result = translate(read_qt, ts(message("a"), plural(NEW)), lambda _: [AWKWARD], target="ar")
    (path := tmp_path / "ar.ts").write_text(result, encoding="utf-8")
    compiled = subprocess.run([TOOLS / "lrelease", path], check=True, capture_output=True)
    assert not compiled.stderr
    back = subprocess.check_output([TOOLS / "lconvert", "-of", "ts", path.with_suffix(".qm")])
    texts = [each.text for each in ElementTree.fromstring(back).iter() if each.text == AWKWARD]
    assert len(texts) == 1 + 6


LANGUAGES = """am ar be bg bn bs ca cs cy da de el es et fa fi fil fr ga gu he hi hr hu id is it ja
km kn ko lo lt lv mi mk ml ms mt nb nl pa pl pt pt-PT ro ru si sk sl sq sr sv ta te th tr
uk vi zh zu"""


@needs_qt
def test_the_forms_are_those_of_qt(tmp_path):
    for tag in LANGUAGES.split():
        (path := tmp_path / "a.ts").write_text(ts(plural(NEW), language=tag.replace("-", "_")))
        po = subprocess.check_output([TOOLS / "lconvert", "-of", "po", path], text=True)
        count, rule = re.search(r"nplurals=(\d); plural=(.*?);", po.replace('"\n"', "")).groups()
        form_of = gettext.c2py(rule)
        expected = [{n for n in range(200) if form_of(n) == form} for form in range(int(count))]
        assert [set(each) for each in numerus_numbers(tag)] == expected, tag


def test_a_plural_in_brackets_is_spelt_out():
    source = ts(message("%n entry(s), key(s), copy(ies)", attributes=' numerus="yes"'))
    texts = [text_of(unit.content) for unit in read_qt(source_file(source)).units]
    assert texts == [" entry, key, copy", " entries, keys, copies"]


def test_the_designer_s_rich_text_keeps_its_styles():
    page = """<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.0//EN"><html><head><style>
p, li { white-space: pre-wrap; }</style></head><body><p style="
  color:red;">the cat</p></body></html>"""
    (unit,) = read_qt(source_file(ts(message(html.escape(page))))).units
    within = read_document(text_of(unit.content), TextOptions(), format=unit.syntax).units
    assert [text_of(each.content) for each in within] == ["the cat"]
