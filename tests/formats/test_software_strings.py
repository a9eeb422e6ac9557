"""BBCode and the tags of games, menu accelerators, and ICU plurals in the target's categories."""

import pytest

from dragoman.common.plurals import plural_categories, sample_number
from dragoman.formats.reading import read_document
from dragoman.text.core.content import Markup
from dragoman.text.options import TextOptions
from tests.support.handles import ScriptedHandle, translate, word_for_word

WORDS = {"cat": "dog"}


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("[b]", "[/b]"),
        ("[COLOR=#ff0000]", "[/color]"),
        ("[url=https://example.org/a?b=c]", "[/url]"),
        ("[wave amp=50 freq=2]", "[/wave]"),
        ("[bold red]", "[/]"),
        ("<size=120%>", "</size>"),
        ('<link="shop">', "</link>"),
        ("<#00ff00>", "</color>"),
        ("<Gold>", "</>"),
        ("{color=#f00}", "{/color}"),
        ("|cff00ff00", "|r"),
        ("\\C[14]", "\\C[0]"),
        ("{++", "++}"),
    ],
)
def test_tags_follow_their_words(t5_small, opening, closing):
    handle = word_for_word(t5_small, WORDS, reverse=True)
    result = translate(handle, f"our {opening}cat{closing} often runs")
    assert result.text == f"runs often {opening}dog{closing} our"
    assert handle.seen == ["our cat often runs"]


@pytest.mark.parametrize(
    "text",
    [
        "[quote=cat]\nA @ runs.\nThe @ sits.\n[/quote]\n[list][*]A @[*]The @[/list]",
        "A @ [img]cat.png[/img] and [code]cat [b]cat[/b]\ncat[/code] or [url]cat[/url] @",
        "A <sprite=cat> @ and [/cat] a [icon=cat] @, or `[b]cat[/b]`.",
        'A <a class="a cat"\n  style="margin:0;\n  cat : red">@</a> runs.',
        "§aThe §l@§r runs, says §5 of the @ law.",
    ],
)
def test_what_holds_no_words_is_kept(t5_small, text):
    result = translate(word_for_word(t5_small, WORDS), text.replace("@", "cat"))
    assert result.text == text.replace("@", "dog")


def written(text, translation):
    """The text that the model would be shown, and what is made of its answer."""
    document = read_document(text, TextOptions())
    (passage,) = document.units
    return "".join(passage.content), document.text({passage: [translation]}, [])


@pytest.mark.parametrize(
    ("item", "plain", "translation", "expected"),
    [
        ("&Print…", "Print…", "Drucken…", "&Drucken…"),
        ("Close &all", "Close all", "Schließe alle", "Schließe &alle"),
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("Cu&t", "Cut", "Taglia", "&Taglia"),
        ("Fo&rmat", "Format", "Formater", "Fo&rmater"),
        ("Find && &Replace", "Find && Replace", "Suchen && ersetzen", "Suchen && e&rsetzen"),
        ("Book&marks", "Bookmarks", "Marcadores", "&Marcadores"),
        ("Colu~mns", "Columns", "Spalten", "~Spalten"),
        ("< ~Back", "< Back", "< Zurück", "< ~Zurück"),
        ("_Open", "Open", "Открыть", "_Открыть"),
        ("Select _All", "Select All", "Tout choisir", "_Tout choisir"),
        ("&Send {size} to %s", "Send {size} to %s", "{size} an %s mailen", "{size} &an %s mailen"),
        ("&Save as...", "Save as...", "名前を付けて保存...", "名前を付けて保存(&S)..."),
        ("開く(&O)...", "開く...", "Open...", "&Open..."),
    ],
)
def test_an_accelerator_moves_to_a_letter_of_the_translation(item, plain, translation, expected):
    assert written(item, translation) == (plain, expected)


@pytest.mark.parametrize(
    "text",
    [
        *("Our R&D team", "Q&A", "AT&T", "Salt & pepper", "We like rock&roll.", "Fish &amp; chips"),
        *("Open /a?b=c&id=1", "Invalid user_name", "_private", "It is _very_ old", "Set MAX_SIZE"),
        *("Rename the _id field.", "&One\n&Two", "~root", "Open ~/notes", "About ~5 km"),
        *("It takes ~two days.", "The ~~old~~ price"),
    ],
)
def test_other_signs_are_no_accelerators(text):
    assert written(text, "Wort") == (text, "Wort")


def branches(message, source, target):
    """The message with each count replaced by the number that the model would be shown."""

    def spell(passage):
        return "".join(
            node if isinstance(node, str) else node.sample or "".join(map(spell_part, node.parts))
            for node in passage.content
        )

    def spell_part(part):
        return part.raw if isinstance(part, Markup) else spell(part)

    document = read_document(f"{{n, plural, {message}}}", TextOptions(), (source, target))
    return spell(document.units[-1]).removeprefix("{n, plural, ")[:-1]


@pytest.mark.parametrize(
    ("message", "source", "target", "expected"),
    [
        ("one {# a} other {# b}", "en", "de", "one {1 a} other {27 b}"),
        ("one {# a} other {{n} b}", "en", "pl", "one {1 a} few {32 b} many {27 b} other {2,5 b}"),
        ("one {a} other {# b}", "en", "ru", "one {31 b} few {32 b} many {27 b} other {2,5 b}"),
        ("one {a} other {# b}", "en", "fr", "one {a} many {1000000 b} other {27 b}"),
        ("=0 {z} one {# a} other {# b}", "en", "ja", "=0 {z} other {27 b}"),
        ("=1 {a} other {# b}", "en", "de", "=1 {a} other {27 b}"),
        ("=1 {a} other {# b}", "zt", "de", "=1 {a} other {27 b}"),
        ("=1 {a} other {# b}", "en", "fr", "=1 {a} one {a} many {1000000 b} other {27 b}"),
        ("other {# b}", "zt", "en", "one {1 b} other {27 b}"),
        ("one {# a} few {# f} many {# m} other {# b}", "ru", "en", "one {1 a} other {27 m}"),
        ("zero {z} one {# a} other {# b}", "en", "de", "zero {z} one {1 a} other {27 b}"),
        ("offset:1 =2 {# a} other {# b}", "en", "unknown", "offset:1 =2 {1 a} other {27 b}"),
    ],
)
def test_a_plural_gets_the_targets_categories(message, source, target, expected):
    assert branches(message, source, target) == expected


def test_each_branch_is_translated_with_a_number_of_its_category(t5_small):
    answers = {"1 file": "1 fișier", "2 files": "2 fișiere", "27 files": "27 de fișiere"}
    handle = ScriptedHandle(t5_small, lambda text: answers.get(text, text))
    result = translate(handle, "{n, plural,\n one {# file}\n other {# files}}", "ro").text
    assert result == "{n, plural,\n one {# fișier}\n few {# fișiere}\n other {# de fișiere}}"


def test_bars_part_the_forms_of_a_plural(t5_small):
    handle = word_for_word(t5_small, WORDS)
    assert translate(handle, "a cat |||| the cat").text == "a dog |||| the dog"
    assert handle.seen == ["a cat", "the cat"]


def test_nested_plurals_do_not_multiply_without_bound():
    message = "{n, plural, other {" * 30 + "# files" + "}}" * 30
    assert len(read_document(message, TextOptions(), ("en", "ar")).units) < 36 * 30


def test_arabic_has_a_number_for_each_of_six_categories():
    numbers = [sample_number("ar", category) for category in plural_categories("ar")]
    assert numbers == ["0", "1", "2", "3", "27", "100"]


def test_tags_pair_up_around_a_count(t5_small):
    handle = ScriptedHandle(t5_small)
    translate(handle, "{n, plural, other {We found [b]# cats[/b] here}}")
    assert handle.first_asked == ["We found 27 cats here"]
