"""The quick test for plain prose must agree with the searches that it saves."""

from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.text.core.content import Break
from dragoman.text.core.marked import Marked
from dragoman.text.core.words import UNIT, WORD, split_words, units
from dragoman.text.prepare.flattening import flatten
from dragoman.text.prepare.patterns import find_syntaxes
from dragoman.text.prepare.plain_prose import is_plain_prose
from dragoman.translating.translators.lexicon import OpenLexicon

quick = settings(max_examples=300)

SCRAPS = ["a", "The", "NATO", "é", "Я", "s", "v", "1", "20", "345", "6789", *"    .,:;-'\"()%$!"]
texts = st.lists(st.sampled_from(SCRAPS), min_size=1, max_size=6).map("".join)


def test_ordinary_sentences_are_plain():
    assert is_plain_prose('In 1999, the U-boat\'s crew (all 20) paid $21,500: 5% of "café" prices!')
    assert is_plain_prose("Это обычное предложение.")


@quick
@given(st.lists(texts, min_size=20, max_size=20))
def test_plain_prose_holds_no_syntax_and_no_mark(samples):
    for text in filter(is_plain_prose, samples):
        assert not list(find_syntaxes(text))
        assert flatten([text], Break.LINE, OpenLexicon("en")) == Marked(text)


@quick
@given(st.text("aZé_9 .,’—×ßạ字\u0301"))
def test_the_quick_way_to_split_words_finds_the_same_ones(text):
    assert split_words(text) == WORD.findall(text)
    assert [text[start:end] for start, end in units(text)] == UNIT.findall(text)
