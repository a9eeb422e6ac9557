"""Each format, through a model that looks words up and may turn the sentence round."""

import pytest

from dragoman.errors import InputError
from tests.support.handles import ScriptedHandle, translate, word_for_word

WORDS = {"cat": "dog", "green": "white", "house": "table", "Cat": "Dog"}
CUES = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,500 --> 00:00:04,000\n{}\n"


def looked_up(bundle, text, format, **options):
    return translate(word_for_word(bundle, WORDS), text, format=format, **options).text


def answered(bundle, text, format, output):
    return translate(ScriptedHandle(bundle, lambda _: output), text, format=format).text


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("html", "<p>my <b>green cat</b> runs.</p>", "<p>runs <b>dog white</b> my.</p>"),
        ("html", "<a>my <i>cat</i></a> <u>runs</u> far", "far <u>runs</u> <a><i>dog</i> my</a>"),
        ("html", "my<b> cat </b>runs", "runs<b> dog </b>my"),
        ("html", "my cat<sup>1</sup> runs", "runs dog<sup>1</sup> my"),
        ("html", "<a>my <code>cat</code></a> runs", "runs <a><code>cat</code> my</a>"),
        ("xml", "<s>my <g id='1'>cat</g> <x/> runs</s>", "<s>runs <x/> <g id='1'>dog</g> my</s>"),
        ("markdown", "my **cat** [runs](/cat) `cat` far", "far `cat` [runs](/cat) **dog** my"),
        ("text", "my <0>cat</0> *runs* 「far」 off", "off 「far」 *runs* <0>dog</0> my"),
        ("text", "my cat® runs", "runs dog® my"),
    ],
)
def test_inline_markup_follows_its_words(t5_small, format, text, expected):
    handle = word_for_word(t5_small, WORDS, reverse=True)
    assert translate(handle, text, format=format).text == expected


def test_an_element_may_run_from_one_sentence_into_another(t5_small):
    text = "My <i>cat runs. A cat sits. The green</i> house falls."
    expected = "My <i>dog runs. A dog sits. The white</i> table falls."
    assert looked_up(t5_small, text, "html") == expected


@pytest.mark.parametrize(
    "text",
    [
        "<!DOCTYPE html><TITLE>A @ < b</TITLE><P CLASS=cat>A @<P>A @<li>@<li>@",
        "<script>cat('<b>cat</b>')</script><style>.cat{}</style><pre>cat</pre><!-- cat --> @",
        '<p translate="no">cat <b>cat</b> <i translate="yes">@</i></p><p>@</p>',
        '<p>The <span class="x notranslate">cat</span> and the @</p>',
        "<img src=cat.png alt='A @' title=\"The &quot;@&quot;\" data-x=cat>",
        "<img translate=no alt=cat> @",
        "<p>A&nbsp;@ &amp; a @ &copy; &#8220;@&#x201D; &unknown; a < b & c</p>",
        "<a href=cat><div>@</div> @</a> <b>@ <i>a</b> @</i> </u> <?php cat('>') ?>",
        "<p>H<sub>2</sub>O for the @<br>\n@ and\n  a @</p>",
    ],
)
def test_html_changes_only_where_there_is_text(t5_small, text):
    assert looked_up(t5_small, text.replace("@", "cat"), "html") == text.replace("@", "dog")


@pytest.mark.parametrize(
    "text",
    [
        "---\nslug: cat\n---\n# A @ {#cat}\n\nA @\n===\n\n```cat\ncat\n```\n\n    cat\n",
        "> [!NOTE]\r\n> A @ that\r\n> runs  \r\n> A @\r\n\r\n1. @\r\n   - [x] a @[^cat]\r\n",
        "| A @ | `cat` |\n|---|:-:|\n| @ \\| @ | <b>@</b> |\n\n[^cat]: A @.\n",
        '![A @](cat.png "The @") [a @][cat] <https://cat.org> $cat$ \\* &amp;\n\n[cat]: /cat\n',
        '<details>\n<summary>A @</summary>\n\nA *@*\n\n</details>\n\n<div translate="no">\n\ncat\n',
        "Set $cat for the @ ($cat), at $5 a @ or ($6), if ($cat + 1$) or $$cat$$.",
        ':::cat\nA @ runs.\n:::\n\n!!! cat "A @"\n\n{% if\n  cat %}A @',
        "Set $HOME for the @, or %1$s, in my_cat_file and 2 * 3.",
    ],
)
def test_markdown_changes_only_where_there_is_text(t5_small, text):
    assert looked_up(t5_small, text.replace("@", "cat"), "markdown") == text.replace("@", "dog")


def test_xml_keeps_ignored_elements_and_translates_cdata(t5_small):
    text = '<?xml version="1.0"?>\n<a cat="cat"><b>@</b><k>cat</k><c>a <k>cat</k> @</c>'
    text += "<d><![CDATA[a <b>@</b> & b]]></d></a>"
    result = looked_up(t5_small, text.replace("@", "cat"), "xml", ignore_tags=["k"])
    assert result == text.replace("@", "dog")


@pytest.mark.parametrize(
    "text",
    [
        "{cat, plural, offset:1 =0 {no @} one {# @} other {{cat} and # @}}",
        "A @ {cat,select,\r\n  cat {My @.}\r\n  other {{n, plural, other {# <b>@</b>}}}\r\n} runs.",
        "} A @ { and {n, select, cat {} other {@ {n, number, #.0}}}",
    ],
)
def test_an_icu_message_changes_only_where_there_is_text(t5_small, text):
    result = translate(word_for_word(t5_small, WORDS), text.replace("@", "cat"))
    assert result.text == text.replace("@", "dog")


def test_an_icu_choice_is_a_word_and_its_branches_are_shown_fitting_numbers(t5_small):
    handle = ScriptedHandle(t5_small)
    translate(handle, "I see {n, plural, one {<b>#</b> cat} other {# cats, %d dogs}} here.")
    assert sorted(handle.first_asked) == ["1 cat", "27 cats, 34 dogs", "I see X1 here."]


def test_an_elision_does_not_quote_an_icu_argument(t5_small):
    text = "{n, select, other {photo of {name}}}"
    assert answered(t5_small, text, "text", "photo d'X1") == "{n, select, other {photo d’{name}}}"


@pytest.mark.parametrize(("format", "frame"), [("text", "{}"), ("xml", "<s>{}</s>")])
def test_escaped_quotes_are_read_as_quotes_and_written_escaped(t5_small, format, frame):
    handle = ScriptedHandle(t5_small, lambda text: "N'ouvrez pas l'\"eau\".")
    result = translate(handle, frame.format(r"Don\'t open \"water\"."), format=format)
    assert handle.seen == ['Don\'t open "water".']
    assert result.text == frame.format(r"N\'ouvrez pas l\'\"eau\".")


def test_links_in_a_row_are_not_one_sentence(t5_small):
    handle = ScriptedHandle(t5_small)
    text = "<nav><a>Home</a> <a>About us</a></nav><p><b>Price</b><i>Total</i></p>"
    translate(handle, text, format="html")
    assert handle.first_asked == ["Home", "About us", "Price", "Total"]


def test_a_tag_inside_a_word_adds_no_space(t5_small):
    assert (
        looked_up(t5_small, "<b>C</b>at and hous<i>e</i>", "html") == "<b>D</b>og and tabl<i>e</i>"
    )


def test_elements_whose_words_merge_are_translated_apart(t5_small):
    answers = {"green house": "Treibhaus", "green": "grün", "house": "Haus"}
    result = translate(
        ScriptedHandle(t5_small, answers.get), "<b>green</b> <i>house</i>", format="html"
    )
    assert result.text == "<b>grün</b> <i>Haus</i>"


def test_a_tag_around_everything_or_a_soft_wrap_needs_no_alignment(t5_small):
    handle = word_for_word(t5_small, WORDS)
    translate(handle, "<p><b>The green\n cat runs.</b></p>", format="html")
    assert (handle.seen, handle.alignments) == (["The green cat runs."], 0)


@pytest.mark.parametrize(
    ("format", "text", "output", "expected"),
    [
        ("html", "<p>some more text</p>", "a &lt; b > c", "<p>a &amp;lt; b &gt; c</p>"),
        ("html", "a & b here", "x &copy y", "x &amp;copy y"),
        ("html", '<img alt="some text">', 'ein "Wort"', '<img alt="ein &quot;Wort&quot;">'),
        ("html", "<img alt=text>", "ein Wort", '<img alt="ein Wort">'),
        ("markdown", "on May 1", "1. Mai", "1\\. Mai"),
        ("markdown", "# on May 1", "1. Mai", "# 1. Mai"),
        ("markdown", "some more text", "ein *neues* Wort", "ein \\*neues\\* Wort"),
        ("markdown", "|some text|\n|-|", "ja | nein", "|ja \\| nein|\n|-|"),
        (
            "markdown",
            "[some text]\n\n[some text]: /",
            "Wort",
            "[Wort][some text]\n\n[some text]: /",
        ),
    ],
)
def test_text_never_turns_into_markup(t5_small, format, text, output, expected):
    assert answered(t5_small, text, format, output) == expected


def test_emphasis_that_markdown_cannot_spell_is_written_as_html(t5_small):
    handle = ScriptedHandle(t5_small, lambda text: "Sieh X1s an")
    assert translate(handle, "See _{name}_ now", format="markdown").text == (
        "Sieh <em>{name}</em>s an"
    )


@pytest.mark.parametrize(
    ("first", "second", "sentences"),
    [
        ("<i>I gave the cat</i>", "<i>to my\nsister.</i>", ["I gave the cat to my sister."]),
        ("I gave the cat to", "John today.", ["I gave the cat to John today."]),
        ("{\\an8}I gave the cat...", "...to my sister.", ["I gave the cat to my sister."]),
        ("Part one", "The cat runs.", ["Part one", "The cat runs."]),
        ("- A cat?\n- Yes", "[cat purrs]", ["A cat?", "Yes", "cat purrs"]),
    ],
)
def test_a_sentence_over_several_cues_is_translated_whole(t5_small, first, second, sentences):
    handle = word_for_word(t5_small, WORDS)
    text = CUES.format(first, second).replace("\n", "\r\n")
    assert translate(handle, text, format="srt").text == text.replace("cat", "dog")
    assert handle.first_asked == sentences


def test_no_cue_is_left_empty(t5_small):
    answers = {"Thank you": "Danke", "Thank": "Dank", "you": "dir"}
    result = translate(
        ScriptedHandle(t5_small, lambda shown: answers.get(shown, shown)),
        CUES.format("Thank", "you"),
        format="srt",
    )
    assert result.text == CUES.format("Dank", "dir")


def test_an_unterminated_tag_is_reported(t5_small):
    result = translate(word_for_word(t5_small, WORDS), 'cat <a b="c>cat</a>', format="html")
    assert result.text == 'dog <a b="c>cat</a>'
    assert [warning.code for warning in result.warnings] == ["not_translated"]


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("html", "<div>" * 257, "nested more than 256 deep"),
        ("xml", "<a>" * 257 + "</a>" * 257, "nested more than 256 deep"),
        ("markdown", "> " * 300 + "cat", "nested more than 256 deep"),
        ("srt", CUES.format("<i>" * 257, ""), "nested more than 256 deep"),
        ("text", "{n, select, a {" * 257 + "}}" * 257, "nested more than 256 deep"),
        ("xml", "<a>\n<b></a>", "line 2, column 6: mismatched tag"),
        ("xml", "salt & pepper", "line 1, column 7"),
        ("xml", "<a>&unheard;</a>", "undefined entity"),
        ("xml", '<!DOCTYPE a [<!ENTITY b "c"><a>&b;</a>', "malformed"),
        ("markdown", "|1" * 500 + "|\n" + "|-" * 500 + "|\n" + "|1\n" * 500, "leave out"),
        (
            "markdown",
            "|1" * 99 + "\n" + "|-" * 99 + "\n" + "|" * 99 + "-" + "\n|1" * 99,
            "leave out",
        ),
        ("srt", "Just some text.", "not SRT"),
    ],
)
def test_bad_documents_are_refused_before_any_decoding(t5_small, format, text, message):
    handle = ScriptedHandle(t5_small)
    with pytest.raises(InputError, match=message):
        translate(handle, text, format=format)
    assert not handle.calls


def test_nesting_up_to_the_limit_is_translated_and_optional_end_tags_do_not_nest(t5_small):
    for text in ("<b>" * 256 + "a cat" + "</b>" * 256, "<p>cat<ul>" + "<li>cat" * 300):
        assert looked_up(t5_small, text, "html") == text.replace("cat", "dog")
