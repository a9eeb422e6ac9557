"""The HTML tokeniser, fuzzed, and compared with the standard library's where that is defined."""

from html import unescape
from html.parser import HTMLParser

from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.formats.markup.entities import read_characters
from dragoman.formats.markup.tokeniser import tokenise

quick = settings(max_examples=200)

SCRAPS = [*"<>/!-?=\"' \na&;#x1[]", "<a", "</a", "<!--", "-->", "<script>", "&amp", "&notin;"]
rubbish = st.lists(st.sampled_from(SCRAPS), max_size=30).map("".join)

attributes = st.sampled_from([" a", " b=c", ' alt="x > y"', " T='it\"s'", '\nd = ""', " e=/f"])
start_tags = st.builds(
    lambda name, found, end: f"<{name}{''.join(found)}{end}",
    st.sampled_from(["a", "DIV", "my-box"]),
    st.lists(attributes, max_size=3),
    st.sampled_from([">", " >", " />"]),
)
others = ["</a>", "</DIV >", "<!-- <b> -->", "<!DOCTYPE html>", "<script>1<b>2</script>", "a < b"]
pages = st.lists(start_tags | st.sampled_from(others), max_size=8).map("".join)


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append(("start", tag, [(name, value or "") for name, value in attributes]))

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag):
        self.found.append(("end", tag, []))


@quick
@given(rubbish, st.booleans())
def test_every_character_is_in_exactly_one_token(text, xml):
    assert "".join(token.raw for token in tokenise(text, xml=xml, raw_text={"script"})) == text


@quick
@given(pages)
def test_tags_and_attributes_agree_with_the_standard_library(page):
    tags = [t for t in tokenise(page, raw_text={"script"}) if t.kind in ("start", "end")]
    found = [(t.kind, t.name, [(a.name, t.value(a.name)) for a in t.attributes]) for t in tags]
    assert found == Tags(page).found


@quick
@given(rubbish)
def test_references_agree_with_the_standard_library(text):
    runs = list(read_characters(text))
    assert "".join(run.raw for run in runs) == text
    # A reference to a control character is kept as a replacement character, where Python drops it.
    assert "".join(r.text for r in runs).replace("\ufffd", "") == unescape(text).replace(
        "\ufffd", ""
    )
