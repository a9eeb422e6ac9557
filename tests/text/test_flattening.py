from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.text.core.content import Break, Role, marks_of, markup, merged
from dragoman.text.prepare import flattening
from dragoman.translating.translators.lexicon import OpenLexicon

TEXT = st.sampled_from(["Word", "word.", "a b", "a b", " ", " ", " ", "\n", "\xa0", "**", ""])
POINT = st.sampled_from([Role.OBJECT, Role.ICON, Role.AFTER, Role.SPACE])


def flat(groups):
    return [node for group in groups for node in group]


def element(groups):
    return [markup(Role.OPEN, "<b>"), *flat(groups), markup(Role.CLOSE, "</b>")]


LEAF = st.one_of(TEXT, TEXT, POINT.map(lambda role: markup(role, "<x/>"))).map(lambda n: [n])
CONTENT = st.lists(st.recursive(LEAF, lambda each: st.lists(each).map(element), max_leaves=4))


@settings(max_examples=300)
@given(CONTENT.map(flat))
def test_flattening_can_be_undone_and_its_shortcut_changes_nothing(content):
    marked = flattening.flatten(content, Break.LINE, OpenLexicon("en"))
    in_full = flattening._flatten(content, Break.LINE, OpenLexicon("en"))
    assert (marked.text, list(marked.marks)) == (in_full.text, list(in_full.marks))
    assert marked.content() == merged(content)
    assert list(map(id, marks_of(marked.content()))) == list(map(id, marks_of(content)))
