"""HTML's and XML's finer rules, and DeepL's tag options. Here `@` is a word that is translated."""

from xml.etree import ElementTree

import pytest

from dragoman.formats.reading import read_document
from dragoman.text.options import TextOptions
from tests.support.handles import ScriptedHandle, translate, word_for_word

WORDS = {"cat": "dog"}


def shown(bundle, text, format, **options):
    """The sentences that the model is given first."""
    handle = word_for_word(bundle, WORDS)
    translate(handle, text, format=format, **options)
    return handle.first_asked


@pytest.mark.parametrize(
    "text",
    [
        '<meta name=viewport content=cat><meta property="og:title" content="A @">',
        '<input value="cat" placeholder="A @"><input TYPE=Reset value="A @"><b aria-label="A @">',
        '<textarea placeholder="A @">cat</textarea><option label="A @" value="cat">A @',
        '<script src="a.js"/>cat()</script> A @',
        '<?xml version="1.0"?><script src="a.js"/><p>A @</p><script>cat</script>',
        '<script src="a.js"/><p>A @',
        "<script><!-- write('<script>cat</script>'); cat --></script>A @",
        '<p translate="no">cat<blockquote>A @</blockquote><p translate=no>cat<footer>A @',
        '<div translate="no">cat <p translate="">A @</p><p translate>A @</p></div>',
    ],
)
def test_html_changes_only_what_people_read(t5_small, text):
    result = translate(word_for_word(t5_small, WORDS), text.replace("@", "cat"), format="html")
    assert result.text == text.replace("@", "dog")


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("html", "<html LANG=en-GB><p lang='en'>", "<html LANG=de><p lang='de'>"),
        ("html", '<html lang="ar" dir="rtl">', '<html lang="de" dir="ltr">'),
        ("html", '<i lang="la">x</i><p lang="en" translate="no">', None),
        (
            "xml",
            '<a xml:lang="en"><b xml:lang="fr"/></a>',
            '<a xml:lang="de"><b xml:lang="fr"/></a>',
        ),
    ],
)
def test_the_source_language_gives_way_to_the_target(t5_small, format, text, expected):
    assert translate(ScriptedHandle(t5_small), text, format=format).text == (expected or text)


def test_a_page_in_a_right_to_left_language_says_so():
    page = read_document('<html lang="en">', TextOptions(format="html"), ("en", "he"))
    assert page.text({}, []) == '<html dir="rtl" lang="he">'


@pytest.mark.parametrize(
    ("format", "text", "sentence"),
    [
        ("xml", 'It was sold to <ph id="1"></ph> today.', "It was sold to X1 today."),
        ("xml", "<ph></ph> has sold it to <ph/>", "X1 has sold it to X2"),
        ("html", "It was sold to <b id=who></b> today.", "It was sold to X1 today."),
        ("html", '<span class="icon"></span> Read on <i class="arrow"></i>', "Read on"),
        ("html", 'It was <a name="here"></a>sold.', "It was sold."),
    ],
)
def test_an_empty_element_is_a_word_where_the_sentence_needs_one(t5_small, format, text, sentence):
    assert shown(t5_small, text, format) == [sentence]


@pytest.mark.parametrize(
    "text",
    [
        "<a>&nbsp;</a><a>A&nbsp;@ &mdash; a @ &amp; &eacute;t&eacute;</a>",
        '<!DOCTYPE a SYSTEM "a.dtd"><a b="&cat;">A &cat; @ &notice;</a>',
        '<?xml version="1.0"?><!DOCTYPE a [\n<!-- the cat\'s ]> --><!ENTITY copy "]> cat">\n'
        '<!ENTITY b SYSTEM "cat.txt"><!ENTITY c "&c;&c;">%cat;]><a>A &b; @ &c; &copy;</a>',
    ],
)
def test_entities_and_dtds_are_kept_and_never_expanded(t5_small, text):
    result = translate(word_for_word(t5_small, WORDS), text.replace("@", "cat"), format="xml")
    assert result.text == text.replace("@", "dog")


@pytest.mark.parametrize(
    ("options", "sentences"),
    [
        ({}, ["The cat", "runs", "and we follow it"]),
        ({"non_splitting_tags": ["r"]}, ["The cat runs", "and we follow it"]),
        ({"splitting_tags": ["b"]}, ["The cat", "runs", "and", "we follow", "it"]),
        ({"outline_detection": False}, ["The cat runs and we follow it"]),
        (
            {"outline_detection": False, "splitting_tags": ["p"]},
            ["The cat runs", "and we follow it"],
        ),
    ],
)
def test_the_caller_may_say_which_elements_end_a_sentence(t5_small, options, sentences):
    text = "<d><p><r>The cat </r><r>runs</r></p> <p>and <b>we follow</b> it</p></d>"
    assert shown(t5_small, text, "xml", **options) == sentences


@pytest.mark.parametrize("format", ["text", "xml"])
def test_line_ends_can_be_told_to_end_no_sentence(t5_small, format):
    text = "The cat\nThe house. We\nRun."
    expected = ["The cat The house.", "We Run."]
    assert shown(t5_small, text, format, split_at_newlines=False) == expected
    assert shown(t5_small, text, format)[0] == "The cat"


@pytest.mark.parametrize("block", ["<![CDATA[some cat]]>", "<row>some cat</row>"])
def test_no_element_changes_its_parent_beside_a_block(t5_small, block):
    def parents(xml):
        return {(a.tag, b.tag) for a in ElementTree.fromstring(xml).iter() for b in a}

    text = f"<p>my <i>green</i> old <b>cat <u>runs</u> {block} <s>far</s> off</b> to <q>us</q></p>"
    handle = word_for_word(t5_small, WORDS, reverse=True)
    result = translate(handle, text, format="xml", splitting_tags=["row"]).text
    assert "dog" in result and parents(result) == parents(text)
