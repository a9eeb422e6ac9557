import re
import shutil
import subprocess

import pytest

from dragoman.errors import InputError
from dragoman.formats.catalogues.android import read_android
from dragoman.formats.source_file import FileLimits
from tests.support.catalogues import AWKWARD, source_file, translate, written

STRINGS = r"""<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE resources [<!ENTITY app "Shop">]>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- Café 😀 -->
    <string name="hello">Don\'t <b>go</b>, <xliff:g id="who">%1$s</xliff:g>\nto &app;</string>
    <string name="key" translatable="false">secret</string>
    <string name="alias">@string/hello</string>
    <string name="spaced">"  two  spaces"</string>
    <string name="long">
        one
        line
    </string>
    <string name="html"><![CDATA[a <a href=\"x\">link</a>]]></string>
    <string name="empty"/>
    <color name="red">#f00</color>
    <string-array name="days">
        <item>today</item>
        <item>@string/hello</item>
    </string-array>
    <plurals name="songs">
        <item quantity="one">one song</item>
        <item quantity="other"><xliff:g id="n">%d</xliff:g> songs</item>
    </plurals>
</resources>
"""


def compiled(text, folder):
    """What Android's own compiler makes of the resources."""
    if not shutil.which("aapt2"):
        pytest.skip("needs Android's aapt2")
    (folder / "values").mkdir()
    (folder / "values/strings.xml").write_text(text)
    (folder / "AndroidManifest.xml").write_text('<manifest package="org.example.shop"/>')
    for command in (
        "compile values/strings.xml -o .",
        "link --manifest AndroidManifest.xml values_strings.arsc.flat -o shop.apk",
        "dump resources shop.apk",
    ):
        result = subprocess.run(["aapt2", *command.split()], cwd=folder, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def test_without_translations_nothing_changes():
    assert written(read_android(source_file(STRINGS, target="ru")), {}) == STRINGS


def test_only_the_text_changes_and_russian_gains_its_forms(tmp_path):
    count = '<xliff:g id="n">%d</xliff:g>'
    result = translate(read_android, STRINGS, target="ru")
    assert result == (
        STRINGS.replace(r"Don\'t <b>go</b>", r"DON\'T <b>GO</b>")
        .replace(r"\nto", r"\nTO")
        .replace('"  two  spaces"', r"\u0020\u0020TWO \u0020SPACES")
        .replace("one\n        line", "ONE LINE")
        .replace(r"a <a href=\"x\">link", r"A <a href=\"x\">LINK")
        .replace("today", "TODAY")
        .replace(
            "one song</item>",
            f"{count}=31 SONGS</item>\n"
            f'        <item quantity="few">{count}=32 SONGS</item>\n'
            f'        <item quantity="many">{count}=27 SONGS</item>',
        )
        .replace(" songs<", "=2,5 SONGS<")
    )
    assert '"  TWO  SPACES"' in compiled(result, tmp_path)


@pytest.mark.parametrize("body", ["Hi", "<![CDATA[Hi]]>"])
def test_the_compiler_reads_back_what_the_model_wrote(tmp_path, body):
    text = f'<resources><string name="a">{body}</string></resources>'
    dump = compiled(translate(read_android, text, lambda _: [AWKWARD]), tmp_path)
    assert AWKWARD in re.sub(r"\n +", "\n", dump)


def test_a_new_per_cent_sign_is_doubled_in_a_format_string():
    text = '<resources><string name="a">%d percent</string></resources>'
    assert ">%d %% fait<" in translate(read_android, text, lambda _: ["%d % fait"])


def test_an_earlier_translation_gains_only_what_is_new():
    source = """<resources>
  <!-- First. -->
  <string name="a">a</string>
  <string name="id" translatable="false">id</string>
  <string name="b">b</string>
  <string name="c">c</string>
</resources>"""
    previous = """<resources>
\t<string name="b">"Be"</string> <!-- Agreed. -->
\t<string name="own">Eigen</string>
</resources>"""
    assert translate(read_android, source, previous=previous) == previous.replace(
        "<resources>", '<resources>\n\t<!-- First. -->\n  <string name="a">A</string>'
    ).replace("Agreed. -->", 'Agreed. -->\n\t<string name="c">C</string>')


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("<resources>\n<string></resources>", "line 2: the XML is malformed"),
        ("<layout/>", "not <resources>"),
        ('<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><resources/>', "the entity b"),
        ('<!DOCTYPE r [<!ENTITY a SYSTEM "other.xml">]><resources/>', "the entity a"),
        ("<resources>" + "<b>" * 20, "nested more than 10 deep"),
    ],
)
def test_refusals(text, reason):
    with pytest.raises(InputError, match=reason):
        read_android(source_file(text, limits=FileLimits(depth=10)))


def test_quotes_within_html_days_and_the_file_s_language():
    days = "".join(
        f"<item>{day}</item>" for day in ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
    )
    text = f"""<resources xmlns:tools="http://schemas.android.com/tools" tools:locale="en">
        <string name="a"><![CDATA["See" <a href="a b">it</a>]]></string>
        <string-array name="days">{days}</string-array></resources>"""
    result = translate(read_android, text, target="fr-CA")
    assert r"<![CDATA[SEE <a href=\"a b\">IT</a>]]>" in result
    assert "<item>sam.</item><item>dim.</item>" in result
    assert 'tools:locale="fr"' in result
