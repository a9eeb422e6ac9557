"""Generated documents through a model that echoes, one that looks words up, and one that is mad."""

import random
import re
from collections import Counter
from html import unescape
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dragoman.errors import InputError
from dragoman.formats.table import TEXT_FORMATS
from tests.support.handles import ENDLESS, ScriptedHandle, translate, word_for_word

quick = settings(max_examples=25)

DICTIONARY = {"cat": "dog", "green": "white", "runs": "works", "house": "table"}
WORDS = [*DICTIONARY, "the", "often", "near", "small"]
PROTECTED = [
    "%1$s",
    "{user}",
    "{{ total }}",
    "$HOME",
    "https://example.org/a_b?c=d",
    "ada@example.org",
    "/etc/hosts",
    "@ada",
    "AB12345CD",
    "👩‍👩‍👧",
    "Москва",
    "48213",
]
SCRAPS = [
    *"<>&;\"'`*_~[]()!#\\|{}%$:=-+.,/@ \t\n\r\0",
    *"aZ19ßİé\u0301\u00a0\u00ad\u2028\ufeff\ufffc⁇😀中。【】…—",
    *("<b>", "</b>", "<p>", "</p>", "<br>", "<!--", "-->", "<![CDATA[", "]]>", "<script>", "<i "),
    *("<img alt=", ' title="cat"', "<a>", "</a>", "<code>", "&amp;", "&copy", "&#0;", "</s>", "X1"),
    *("**", "](x)", "![", "\n\n", "\n> ", "\n- ", "\n```\n", "\n    ", "\n[cat]: /x\n", "[cat]"),
    *("|\n|-|\n|", "[^1]", "  \n", "\n1\n00:00:01,000 --> 00:00:02,000\n", "{\\an8}", "%s", "..."),
    *("{n, plural, one {# cat} other {", "}}", "\\'", "{{"),
    *("cat", " cat ", " green house", "The cat sleeps. ", "CAT SLEEPS", "A Green House Cat"),
]
rubbish = st.lists(st.sampled_from(SCRAPS), max_size=25).map("".join)
seeds = st.integers(0, 2**32)


def phrase(rng, tags, gaps, depth=0):
    """Words, protected spans and nested inline markup. No tag is used within itself."""
    items = []
    for _ in range(rng.randint(1, 4)):
        if tags and depth < 2 and rng.random() < 0.3:
            opening, closing = tag = rng.choice(tags)
            inner = phrase(rng, [other for other in tags if other != tag], gaps, depth + 1)
            items.append(f"{opening}{rng.choice(WORDS)} {inner} {rng.choice(WORDS)}{closing}")
        else:
            items.append(rng.choice(PROTECTED if rng.random() < 0.25 else WORDS))
    return items[0] + "".join(rng.choice(gaps) + item for item in items[1:])


def paragraph(rng, tags=(), gaps=" "):
    count = rng.randint(1, 3)
    return " ".join(f"The {phrase(rng, tags, gaps)} {rng.choice(WORDS)}." for _ in range(count))


def document(format, seed, *, wrapped=True):
    rng = random.Random(seed)

    def gaps(*special):
        return [" "] * 6 + list(special) * wrapped

    def blocks(templates, tags, spaces, separator):
        chosen = rng.choices(templates, k=rng.randint(1, 3))
        return separator.join(block.format(paragraph(rng, tags, spaces)) for block in chosen)

    if format == "text":
        return blocks(["{}", "  {}\t", "- {}"], [], gaps("  ", "\n", "\u00a0"), "\r\n\r\n")
    if format == "markdown":
        tags = [("**", "**"), ("_", "_"), ("[", "](/u 'x')"), ("~~", "~~")]
        templates = ["{}", "> {}", "- {}", "1. `x*y` {}", "![A cat](i.png) {}", "```\nx\n```\n{}"]
        return blocks(templates, tags, gaps("\n", " \\* "), "\n\n")
    if format == "srt":
        cue = "{0}\n00:00:0{0},000 --> 00:00:0{0},900\n{1}\n"
        texts = (paragraph(rng, [("<i>", "</i>")], gaps("\n")) for _ in range(3))
        cues = (cue.format(n, rng.choice([t, t[4:-1], t[:-1]])) for n, t in enumerate(texts, 1))
        return "\n".join(cues)
    tags = [("<b>", "</b>"), ('<a href="?a=1&amp;b">', "</a>"), ("<i> ", " </i>")]
    templates = ["<p>{}</p>", "<ul>\n<li>{}</li></ul>", "<div><code>x</code> {}<!-- c --></div>"]
    return blocks(templates, tags, gaps("\n  ", " <br/>", "&#160;", " &lt; "), "\n")


def mad_handle(bundle, seed):
    """Shuffles, drops and repeats tokens, and throws in some that look like markup."""
    vocabulary = bundle.source_vocabulary

    def garble(text, rank):
        rng = random.Random(f"{seed} {rank} {text}")
        ids = vocabulary.encode(text)
        words = text.split()
        match rng.randrange(8):
            case 0:
                rng.shuffle(ids)
            case 1:
                ids = [token for token in ids if rng.random() < 0.7]
            case 2:
                ids = [token for token in ids for _ in range(rng.choice([1, 1, 3]))]
            case 3:
                return text * 2 + ENDLESS
            case 4:
                words.insert(rng.randint(0, len(words)), rng.choice("*_#-[]&>!Ж"))
                return " ".join(words)
            case _:
                return " ".join(rng.sample(words, len(words)))
        return vocabulary.decode(ids)

    return ScriptedHandle(bundle, lambda text: [garble(text, rank) for rank in range(4)])


class Outline(HTMLParser):
    """Each tag with its attributes and its ancestors, by the standard library's parser."""

    def __init__(self, html):
        super().__init__()
        self.stack, self.tags = [], Counter()
        self.feed(html)
        assert not self.stack

    def handle_starttag(self, tag, attributes):
        self.tags[(*self.stack, tag, *(pair for pair in attributes if pair[0] != "alt"))] += 1
        self.stack.append(tag)

    def handle_startendtag(self, tag, attributes):
        self.tags[tag] += 1

    def handle_endtag(self, tag):
        assert self.stack.pop() == tag


def structure(format, text):
    if format == "text":
        return Counter(re.findall(r"\r\n|\n|\t|\xa0", text))
    if format == "srt":
        cues = [cue.split("\n") for cue in text.strip("\n").split("\n\n")]
        return [(cue[:2], len(cue)) for cue in cues], Outline(text).tags
    if format == "xml":
        ElementTree.fromstring(f"<root>{text}</root>")
    if format == "markdown":
        text = MarkdownIt().enable("strikethrough").render(text).replace("del>", "s>")
    return Outline(text).tags


@pytest.mark.parametrize("format", TEXT_FORMATS)
@quick
@given(seed=seeds)
def test_an_echo_changes_nothing(bundle, format, seed):
    text = document(format, seed)
    assert translate(ScriptedHandle(bundle), text, format=format).text == text


@pytest.mark.parametrize("format", TEXT_FORMATS)
@quick
@given(seed=seeds)
def test_only_the_words_change(bundle, format, seed):
    """Unlike an echo, this makes every sentence go through alignment and placement."""
    text = document(format, seed, wrapped=False)
    expected = re.sub(r"[a-z]+", lambda word: DICTIONARY.get(word[0], word[0]), text)
    assert translate(word_for_word(bundle, DICTIONARY), text, format=format).text == expected


@pytest.mark.parametrize("format", TEXT_FORMATS)
@quick
@given(seed=seeds)
@example(seed=99)
@example(seed=209)
def test_a_mad_model_loses_no_span_and_breaks_no_markup(bundle, format, seed):
    text = document(format, seed)
    result = translate(mad_handle(bundle, seed), text, format=format, alternatives=1, details=True)
    for output in (result.text, *result.alternatives):
        assert [output.count(span) for span in PROTECTED] == [text.count(s) for s in PROTECTED]
        assert structure(format, output) == structure(format, text)
        assert not re.search(r"⁇|X\d|\ufffc", output)


NUMBER = r"\d+(?:[.,]\d+)*"
IN_ENGLISH = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?")
SUM, SIGN = rf"(?P<sum>{NUMBER}(?:-{NUMBER})?)", r"(?P<sign>[A-Z]{0,3}\$)"
GAP = r"(?P<gap>(?:\s|\ufeff|</?\w+>)*)"
AMOUNTS = [re.compile(SUM + GAP + SIGN), re.compile(SIGN + GAP + SUM)]


def german_number(number):
    return number.translate(str.maketrans(".,", ",.")) if IN_ENGLISH.fullmatch(number) else number


def in_german(text):
    """The length of each amount or number that a text begins with, and its German form."""
    for found in filter(None, (amount.match(text) for amount in AMOUNTS)):
        number, gap = "–".join(map(german_number, found["sum"].split("-"))), found["gap"]
        space, markup = (gap, "") if gap.isspace() else (" ", gap.replace(" ", ""))
        yield found.end(), number + space + found["sign"] + markup
    if found := re.match(NUMBER, text):
        yield found.end(), german_number(found[0])


def without_escapes(format, text):
    if format == "markdown":
        text = text.replace("\\", "")
    return unescape(text) if format in ("html", "xml", "markdown") else text


def is_echo(text, output):
    """Whether all characters came back, except that an amount may have its German form."""
    if text == output:
        return True
    return any(
        is_echo(text[start + length :], output[start + len(form) :])
        for start in range(len(text))
        if output.startswith(text[:start])
        for length, form in in_german(text[start:])
        if form != text[start : start + length] and output.startswith(form, start)
    )


@pytest.mark.parametrize(
    ("text", "expected", "wrong"),
    [("1$", "1 $", "$1"), ("a $19.9, b", "a 19,9 $, b", "a 19,9 $ b"), ("$19", "19 $", "91 $")],
)
def test_an_echo_gives_an_amount_its_german_form(bundle, text, expected, wrong):
    assert translate(ScriptedHandle(bundle), text).text == expected
    assert is_echo(text, expected)
    assert not is_echo(text, wrong)


@pytest.mark.parametrize("format", TEXT_FORMATS)
@settings(max_examples=80)
@given(text=rubbish, seed=seeds)
@example(text="The cat sleeps. ,", seed=0)
@example(text="1$", seed=0)
@example(text="1$<!--", seed=0)
@example(text="cat $19.9 cat", seed=0)
def test_rubbish_is_refused_or_comes_back(bundle, format, text, seed):
    if format == "srt":
        text = "1\n00:00:00,000 --> 00:00:01,000\n" + text
    try:
        echoed = translate(ScriptedHandle(bundle), text, format=format)
    except InputError:
        assert format == "xml"
        return
    if echoed.text != text:  # which takes an amount, and then its passage is escaped anew
        before, after = (without_escapes(format, each) for each in (text, echoed.text))
        assert before != after
        assert is_echo(before, after), echoed.text
    looked_up = translate(word_for_word(bundle, {"cat": "dog"}), text, format=format).text
    if format != "markdown":  # which may escape a character, or name a link's label
        assert len(re.findall(r"[<>\n]", looked_up)) <= len(re.findall(r"[<>\n]", text))
        assert looked_up.count("\n") == text.count("\n")
    translate(mad_handle(bundle, seed), text, format=format, details=True, glossary={"cat": "A&B"})
