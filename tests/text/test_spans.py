"""What is kept from the model, and what happens when the model does not give it back."""

import pytest

from tests.support.handles import ScriptedHandle, translate


def vandal(text):
    """Leaves plain words and stand-ins, and ruins everything else that it is shown."""
    kept = "".join(c if c.isalnum() or c in " ." else "" for c in text.replace("Send", "Senden"))
    return kept.replace("e", "a").replace("4", "5")


@pytest.mark.parametrize(
    "span",
    [
        *("%s", "%-8.2f", "%2$s", "%(name)s", "%1$@", "%NAME%", "%{count}", "%Y-%m-%d", "%1"),
        *("%,d", "%user_name", "%#@files@", "$t(menu.open)", "*|NAME|*"),
        *("{{\n  one or the other\n}}", "```\nprint the name\n\nleave\n```"),
        *("{}", "{0:>8}", "{user.name!r}", "{when, date, short}", "{{name}}", "{{{raw}}}"),
        *('{{ a | f("b. C") }}', "$HOME", "${A:-b}", "$(date)", "#{name}", "<%= name %>", "$1"),
        *("https://example.org/a_(b)?lang=en#top", "www.example.org", "example.org/help"),
        *("doi:10.3906/elk-1801-12", "DOI: 10.1000/182", "10.1016/S0140-6736(20)30183-5"),
        *("arXiv: 1706.03762v5", "hdl:1721.1/41234", "urn:isbn:0451450523"),
        *("a.b+c@example.co.uk", "/usr/local/bin", "~/notes", "src/server.py", "index.html"),
        *(r"C:\Program Files\App\new.txt", r"\\server\share", "@ada", "@ada@example.social"),
        *("#OpenSource", ":wave:", "`rm -rf x`", "--dry-run", "max_size", "getUser()", "a::b"),
        *("DE44500105", "v2.14.0", "123e4567-e89b-12d3-a456-426614174000", "+49 30 1234567"),
        *("👩🏽‍🚀", "🇷🇴", "4️⃣", "🏴󠁧󠁢󠁳󠁣󠁴󠁿", ";-)", "</s>", "<pad>", "<extra_id_0>", "⁇", "\x00"),
        *("Łódź", "東京", "мир", "½", "±4", "¥", "^", "\ufffc"),
    ],
)
def test_a_span_comes_back_byte_for_byte(bundle, span):
    result = translate(ScriptedHandle(bundle, vandal), f"Send the {span} file now.")
    assert result.text == f"Sandan tha {span} fila now."
    assert not result.warnings


@pytest.mark.parametrize(
    "text",
    [
        "Save 50% on tea, or 20%-30% off coffee.",
        "He and/or she drove 100km in the 1990s, i.e. at 80 km/h.",
        "The U.S. pays 1200 dollars for R&D.",
        "It's a well-known fact - or so they say.",
    ],
)
def test_ordinary_prose_reaches_the_model_as_it_is(bundle, text):
    handle = ScriptedHandle(bundle)
    translate(handle, text)
    assert handle.seen[0] == text


@pytest.mark.parametrize("text", ["", " \r\n\t", "12\n13", "27 €", "🙂 …", "{a} %s", "---", "B"])
def test_text_without_words_never_reaches_the_model(bundle, text):
    handle = ScriptedHandle(bundle)
    assert translate(handle, text).text == text
    assert not handle.seen


def test_a_span_that_touches_a_word_gains_no_space(bundle):
    handle = ScriptedHandle(bundle, lambda text: text.replace("Wait", "Warte"))
    assert translate(handle, "Wait %dmin for file{s}.").text == "Warte %dmin for file{s}."


def test_a_stand_in_is_never_something_that_the_text_says(bundle):
    handle = ScriptedHandle(bundle, lambda text: " ".join(reversed(text.split())))
    assert translate(handle, "sell X1 to {buyer} today").text == "today {buyer} to X1 sell"


def test_named_placeholders_may_swap_but_positional_ones_may_not(bundle):
    def swap(text):
        return ["X2 gehört X1", "X1 besitzt X2"]

    assert translate(ScriptedHandle(bundle, swap), "{a} owns {b}").text == "{b} gehört {a}"
    assert translate(ScriptedHandle(bundle, swap), "%s owns {}").text == "%s besitzt {}"


def test_a_counter_is_shown_as_a_number(bundle):
    handle = ScriptedHandle(bundle)
    translate(handle, "{user} has %d files in {folder_count} folders")
    assert handle.seen[0] == "X1 has 27 files in 34 folders"


def test_another_stand_in_is_tried_when_the_first_is_lost(bundle):
    handle = ScriptedHandle(bundle, lambda text: text.replace("X1", "").replace("Call", "Rufe"))
    assert translate(handle, "Call {name} now.").text == "Rufe {name} now."
    assert handle.seen[-1] == "Call [1] now."


def test_a_model_that_loses_every_stand_in_translates_around_the_span(bundle):
    dictionary = {"Call": "Rufe", "now.": "jetzt."}
    handle = ScriptedHandle(bundle, lambda t: " ".join(dictionary.get(w, "") for w in t.split()))
    result = translate(handle, "Call {name} now.")
    assert (result.text, result.warnings) == ("Rufe {name} jetzt.", ())


def test_no_word_crosses_template_logic(bundle):
    handle = ScriptedHandle(bundle, lambda text: " ".join(reversed(text.split())))
    result = translate(handle, "{% if a %}one two{% else %}three four{% endif %}")
    assert result.text == "{% if a %}two one{% else %}four three{% endif %}"


@pytest.mark.parametrize(
    ("format", "choice"),
    [
        ("text", "{n, selectordinal, one {#st} other {#th}}"),
        ("text", "{n, plural, one {# file} and the rest}"),
        ("html", "{n, plural, one {# file} other {# files}}"),
        ("xml", "{n, plural,\n\n one {# file}\n other {# files}\n}"),
    ],
)
def test_an_icu_choice_that_is_not_read_is_kept_whole_with_a_warning(bundle, format, choice):
    result = translate(ScriptedHandle(bundle, vandal), f"Send {choice} now.", format=format)
    assert result.text == f"Sandan {choice} now."
    assert [warning.code for warning in result.warnings] == ["not_translated"]


def test_hashtags_can_be_translated(bundle):
    handle = ScriptedHandle(bundle, lambda text: text.replace("summer", "Sommer"))
    assert translate(handle, "in #summer now").text == "in #summer now"
    assert translate(handle, "in #summer now", translate_hashtags=True).text == "in #Sommer now"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("%d day ago", "1 day ago"),
        ("{count} new message from %1$s", "1 new message from X1"),
        ("%d hour and %d minute", "1 hour and 1 minute"),
        ("%d new messages", "27 new messages"),
        ("%d people online", "27 people online"),
        ("%s hour left", "1 hour left"),
        ("{0} unread letters", "27 unread letters"),
        ("%1 files", "27 files"),
        ("%s settings", "X1 settings"),
        ("{app} files", "X1 files"),
        ("%d selected", "27 selected"),
        ("Page %d of the book", "Page 27 of the book"),
    ],
)
def test_a_count_before_a_singular_noun_is_shown_as_one(bundle, text, shown):
    handle = ScriptedHandle(bundle, lambda text: f"So {text}")
    assert translate(handle, text).text.lower() == f"so {text}".lower()
    assert handle.seen[0] == shown
