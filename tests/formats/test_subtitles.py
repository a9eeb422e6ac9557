import re

import pytest

from dragoman.errors import InputError
from dragoman.formats.subtitles.ass import read_ass
from dragoman.formats.subtitles.webvtt import read_webvtt
from dragoman.text.core.content import marks_of, text_of
from tests.support.catalogues import source_file, translate

WEBVTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

NOTE a note

first
00:01.000 --> 00:02.000 align:start
<v Ann>Xx <i>xxx</i> &amp;
xxxx

2
00:00:02.000 --> 00:00:03.000
xxxxx.

00:04.000 --> 00:05.000

00:06.000 --> 00:07.000
<v Bo>Xxxxxx.
"""

ASS = """[Script Info]
Title: a title

[V4+ Styles]
Format: Name, Fontname
Style: Default,Arial

[Events]
Format: Layer, Start, End, Style, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,a note
"""


def dialogue(*lines):
    return ASS + "".join(
        f"Dialogue: 0,0:00:0{second}.00,0:00:0{second}.90,Default,{line}\n"
        for second, line in enumerate(lines)
    )


def roles(unit):
    return " ".join(mark.role.name for mark in marks_of(unit.content))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_webvtt_changes_only_the_words_of_cues(newline):
    text = WEBVTT.replace("\n", newline)
    assert translate(read_webvtt, text) == text.replace("x", "X")


def test_a_sentence_over_two_cues_is_one_unit():
    units = read_webvtt(source_file(WEBVTT)).units
    assert [text_of(unit.content) for unit in units] == ["Xx xxx &\nxxxxxxxxx.", "Xxxxxx."]
    assert [unit.place for unit in units] == ["line 11", "line 21"]
    assert roles(units[0]) == "SPACE OPEN CLOSE SPACE"


def test_webvtt_text_cannot_become_markup_or_a_timing():
    text = "WEBVTT\n\n00:01.000 --> 00:02.000\n"
    assert translate(read_webvtt, text + "a", lambda _: ["<b> -->"]) == text + "&lt;b&gt; --&gt;"


def test_youtubes_captions_keep_their_timestamps_in_order_and_repeat_their_lines():
    text = """WEBVTT

00:00.000 --> 00:02.000 align:start position:0%
\x20
we<00:00:00.500><c> like</c><00:00:01.000><c> cats</c>

00:02.000 --> 00:02.010 align:start position:0%
we like cats
\x20
"""
    result = translate(read_webvtt, text, lambda content: ["wir mögen sehr Katzen"])
    assert re.sub(r"<[^<>]*>", "", result).count("\nwir mögen sehr Katzen\n") == 2
    assert "wir<00:00:00.500><c> mögen sehr</c><00:00:01.000><c> Katzen</c>" in result


def test_ass_changes_only_the_words_of_dialogue():
    text = dialogue(r"{\an8}Xx, {\i1}xx{\i0}\Nxx{a note}.", r"{\p1}m 0 0 l 9 9{\p0}", r"Xx\hx.")
    assert translate(read_ass, text) == re.sub("x(?!t)", "X", text)
    first, _ = read_ass(source_file(text)).units
    assert roles(first) == "SPACE OPEN CLOSE SPACE BEFORE"


def test_tags_without_partners_keep_their_order():
    text = dialogue(r"A {\c&HFF&}red {\fs9}small car.")
    result = translate(read_ass, text, lambda c: ["Un ", c[3], "petit ", c[1], "rouge."])
    assert result == dialogue(r"Un {\c&HFF&}petit {\fs9}rouge.")


def test_a_tag_without_a_partner_stays_in_its_line():
    text = dialogue(r"A {\c&HFF&}red\Ncar and {\fs9}bus.")
    late = translate(read_ass, text, lambda c: ["a", c[3], "b ", c[1], "c ", c[5], "d"])
    early = translate(read_ass, text, lambda c: ["a ", c[1], "b ", c[5], "c", c[3], "d"])
    assert late == dialogue(r"a{\c&HFF&}\Nb c {\fs9}d")
    assert early == dialogue(r"a {\c&HFF&}b c\N{\fs9}d")


def test_karaoke_is_translated_in_whole_words():
    text = dialogue(r"{\k10}Good {\k20}mor{\k30}ning")
    assert read_ass(source_file(text)).units[0].content == ["Good morning"]
    result = translate(read_ass, text, lambda _: ["Guten Morgen"])
    assert result == dialogue(r"{\k10}Guten {\k20}Mo{\k30}rgen")


@pytest.mark.parametrize(
    ("read", "text", "reason"),
    [
        (read_webvtt, "1\n00:00:01,000 --> 00:00:02,000\na", "begins with WEBVTT"),
        (read_ass, "Hello", r"no \[Events\]"),
        (read_ass, ASS + "Dialogue: 0,1", "line 11: expected 5 fields"),
    ],
)
def test_refusals(read, text, reason):
    with pytest.raises(InputError, match=reason):
        read(source_file(text))
