"""Values that a program reads stay as they are, and the messages beside them are translated."""

import json

import pytest

from dragoman.formats.catalogues.android import read_android
from dragoman.formats.catalogues.apple import read_apple_strings
from dragoman.formats.catalogues.json_catalogue import read_json
from dragoman.formats.catalogues.po import read_po
from dragoman.formats.catalogues.xliff import read_xliff
from dragoman.text.core.content import text_of
from tests.support.catalogues import source_file, translate


def messages(read, text, **fields):
    return [text_of(unit.content) for unit in read(source_file(text, **fields)).units]


@pytest.mark.parametrize(
    "value",
    [
        *({"a": pattern} for pattern in ("dddd, MMMM Do YYYY", "h:mm A", "EEE d MMM 'at' HH:mm")),
        *({"a": pattern} for pattern in ("MM/dd", "yyyy-MM-dd'T'HH:mm:ssZ", "jS F Y", "MMMM")),
        {"a": "0.75", "b": "control O", "c": "ctrl shift F4"},
        {"a": "0.75", "b": "#,##0.00", "c": "F j, Y g:i a", "d": "true", "e": "ltr"},
        {"slug_about": "about-us", "permalink": "start"},
        {"id": "pricing", "type": "button", "slug": "getting-started", "iconName": "home"},
        {"cards": [{"value": "dark", "icon": "Home"}, {"icon": "fa fa-home"}]},
        {"en": "English", "it": "Italiano", "br": "Português (Brasil)", "id": "Bahasa Indonesia"},
        {"mode": "light", "@mode": {"description": "Do not translate."}},
    ],
)
def test_a_setting_is_no_message(value):
    assert messages(read_json, json.dumps(value | {"title": "Trips"})) == ["Trips"]


@pytest.mark.parametrize(
    "value",
    [
        {
            "a": "Add",
            "b": "Yes",
            "c": "Sync",
            "d": "Mmm",
            "e": "ADD",
            "f": "MESSAGE",
            "g": "alt text",
        },
        {"type": "Type", "id": "User number", "user_type": "type", "valid": "yes"},
        {"en": "English", "eo": "Esperanto", "de": "German", "country": "Indonesia"},
    ],
)
def test_a_message_that_resembles_one_is_translated(value):
    assert messages(read_json, json.dumps(value)) == list(value.values())


def test_a_translators_own_pattern_is_kept():
    source, previous = '{"a": "MM/DD/YYYY", "b": "Go"}', '{"a": "DD.MM.YYYY"}'
    merged = json.loads(translate(read_json, source, previous=previous))
    assert merged == {"a": "DD.MM.YYYY", "b": "GO"}


def test_android_keeps_the_values_that_preferences_store():
    text = """<resources>
        <string-array name="theme_entries"><item>Light</item></string-array>
        <string-array name="themeValues"><item>light</item></string-array>
        <string name="pref_key_theme">theme</string>
        <string name="api_key">Secret key</string>
        <!-- Do not translate -->
        <string name="font">sans serif</string>
    </resources>"""
    assert messages(read_android, text) == ["Light", "Secret key"]


@pytest.mark.parametrize(
    ("note", "is_kept"),
    [
        ("How to count. Do not translate!", True),
        ("translators: use 'on' or 'off'. Do not translate into your own language.", True),
        ("DO NOT TRANSLATE", True),
        ("This string should not be translated.", True),
        ("Do not translate Firefox.", False),
        ("Firefox is a name and should not be translated.", False),
        ("%s is the product. Do not translate.", False),
    ],
)
@pytest.mark.parametrize(
    ("read", "frame"),
    [
        (read_po, '#. @\nmsgid "words"\nmsgstr ""\n'),
        (read_po, 'msgctxt "@"\nmsgid "words"\nmsgstr ""\n'),
        (read_apple_strings, '/* @ */\n"a" = "words";\n'),
        (
            read_xliff,
            '<xliff version="1.2"><file><body><trans-unit id="a"><source>words</source>'
            "<note>@</note></trans-unit></body></file></xliff>",
        ),
    ],
)
def test_a_note_may_say_that_a_whole_message_stays(read, frame, note, is_kept):
    assert messages(read, frame.replace("@", note)) == ([] if is_kept else ["words"])
