from xml.etree import ElementTree

import pytest

from dragoman.errors import InputError
from dragoman.formats.catalogues.xliff import read_xliff
from dragoman.text.core.content import marks_of
from tests.support.catalogues import AWKWARD, source_file, translate

NEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def version_1(body, languages=' target-language="de"'):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file original="app" source-language="en"{languages}><body>{body}\n</body></file></xliff>'
    )


def version_2(body, languages=' trgLang="de"'):
    return f'<xliff version="2.1" srcLang="en"{languages}><file id="f">{body}</file></xliff>'


def unit(name, source, target=""):
    return f'\n<trans-unit id="{name}"><source>{source}</source>{target}</trans-unit>'


def test_a_target_follows_its_source_and_the_language_is_set():
    body = """
  <trans-unit id="1" x:own="1" xmlns:x="urn:x">
    <source xml:lang="en">é <g id="1">b</g> &amp; <x id="2"/></source>{}
    <note>Keep it short.</note>
  </trans-unit>"""
    target = f'\n    <target {NEW} xml:lang="de">É <g id="1">B</g> &amp; <x id="2"/></target>'
    assert translate(read_xliff, version_1(body.format(""), "")) == version_1(body.format(target))


def test_finished_and_locked_units_are_left_alone():
    kept = unit(1, "a", "<target>Ah</target>") + unit(2, "b", '<target state="final">b</target>')
    kept += f'<group translate="no">{unit(3, "c")}</group>'
    old = unit(4, "d", '<target state="new">d</target>') + unit(5, "e", "<target/>")
    new = unit(4, "d", f"<target {NEW}>D</target>") + unit(5, "e", f"<target {NEW}>E</target>")
    assert translate(read_xliff, version_1(kept + old)) == version_1(kept + new)


def test_targets_that_are_all_copies_are_translated():
    result = translate(read_xliff, version_1(unit(1, "a", "<target>a</target>")))
    assert result == version_1(unit(1, "a", f"<target {NEW}>A</target>"))


def test_each_marked_sentence_is_a_unit():
    marked = '<mrk mtype="seg" mid="1">a.</mrk> <mrk mtype="seg" mid="2">b.</mrk>'
    text = version_1(unit(1, "a. b.", f"<seg-source>{marked}</seg-source>"))
    assert [each.content for each in read_xliff(source_file(text)).units] == [["a."], ["b."]]
    target = marked.replace("a.", "A.").replace("b.", "B.")
    assert f"</seg-source><target {NEW}>{target}</target>" in translate(read_xliff, text)


def test_version_2():
    body = (
        '<unit id="1"><segment{}><source>a <pc id="1">b</pc></source>{}</segment>'
        "<ignorable><source> </source></ignorable>"
        '<segment state="final"><source>c</source><target>Ce</target></segment></unit>'
    )
    state = ' state="translated" subState="dragoman:needs-review"'
    result = translate(read_xliff, version_2(body.format("", ""), ""))
    assert result == version_2(body.format(state, '<target>A <pc id="1">B</pc></target>'))


@pytest.mark.parametrize(
    ("source", "roles"),
    [
        ('<bpt id="1">&lt;b></bpt>a<ept id="1">&lt;/b></ept>', "OPEN CLOSE"),
        ('<ph id="1" disp="&lt;b>"/>a<ph id="2" disp="&lt;/b>"/>', "OPEN CLOSE"),
        (
            '<x id="START_LINK_1"/>a <x id="INTERPOLATION"/> <x id="CLOSE_LINK"/>',
            "OPEN OBJECT CLOSE",
        ),
        ('a<ex id="1"/> <bx id="2"/>b', "AFTER BEFORE"),
        ('a<x id="1"/> b<x id="2" ctype="lb"/>c', "AFTER SPACE"),
        ('a <mrk mtype="protected">b</mrk>', "OBJECT"),
    ],
)
def test_inline_codes(source, roles):
    (found,) = read_xliff(source_file(version_1(unit(1, source)))).units
    assert [mark.role.name for mark in marks_of(found.content)] == roles.split()


def test_codes_within_an_icu_message_become_its_arguments():
    message = '{N, plural, other {<x id="I"/> cats}}'
    text = version_1(unit(1, message))
    result = translate(read_xliff, text, lambda content: [content[0].replace("cats", "Katzen")])
    assert message.replace("cats", "Katzen") + "</target>" in result


def test_what_the_model_writes_is_escaped():
    result = translate(read_xliff, version_1(unit(1, "a")), lambda _: [AWKWARD, "\x1b"])
    assert ElementTree.fromstring(result).find(".//{*}target").text == AWKWARD


def test_an_earlier_translation_gains_only_what_is_new():
    kept = unit(1, "a", '<target state="final">Ah</target><note>Agreed.</note>')
    source = version_1(unit(1, "a") + unit(2, "b"), "")
    result = translate(read_xliff, source, previous=version_1(kept))
    assert result == version_1(kept + unit(2, "b", f"<target {NEW}>B</target>"))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('<xliff version="3"/>', "its version is '3'"),
        (version_1('<trans-unit id="1"/>'), "line 2: <trans-unit> has no <source>"),
    ],
)
def test_refusals(text, reason):
    with pytest.raises(InputError, match=reason):
        read_xliff(source_file(text))
