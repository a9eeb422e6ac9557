import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.text.detection import detect
from tests.support import bundles

SERVED = {"en", "de", "fr", "ro"}
GERMAN = "Das Haus ist wunderbar."
ENGLISH_NOISE = "please read the whole story about the weather here"


def best(text, served=SERVED):
    return detect(text, served)[0].language


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "My brother bought the house on Friday."),
        ("de", "Mein Bruder hat das Haus am Freitag gekauft."),
        ("de", "MEIN BRUDER HAT DAS HAUS GEKAUFT"),
        ("fr", "Mon frère a acheté la maison vendredi."),
        ("ro", "Fratele meu a cumpărat casa vineri."),
        ("es", "Mi hermano compró la casa el viernes."),
        ("nl", "Mijn broer heeft het huis vrijdag gekocht."),
        ("ru", "Мой брат купил этот дом в пятницу."),
        ("zh", "请访问https://example.com/about/the/house了解这所房子。"),
    ],
)
def test_a_sentence_is_recognised_whether_served_or_not(language, text):
    assert best(text) == language


@pytest.mark.parametrize(("language", "word"), [("en", "Hello"), ("de", "Danke")])
def test_short_text_leans_toward_what_is_served(language, word):
    assert best(word, served=()) != language
    assert best(word) == language


@pytest.mark.parametrize(
    "wrapping",
    [
        f'<p class="{ENGLISH_NOISE}">TEXT</p>',
        f"<script>alert('{ENGLISH_NOISE}')</script>TEXT",
        f"<pre><code>{ENGLISH_NOISE}</code></pre><!-- {ENGLISH_NOISE} --><p>TEXT</p>",
        f'<img src="{ENGLISH_NOISE}" alt="TEXT">',
        f"```\n{ENGLISH_NOISE}\n```\nTEXT `{ENGLISH_NOISE}`",
        f"[TEXT]({ENGLISH_NOISE.replace(' ', '-')})",
        f"TEXT https://example.com/{ENGLISH_NOISE.replace(' ', '/')} weather@example.com",
        f"TEXT {{{{ {ENGLISH_NOISE} }}}} %(weather)s $WEATHER %1$d the_whole_story /the/story",
        "00:00:01,000 --> 00:00:04,000\nTEXT",
    ],
)
def test_markup_and_placeholders_have_no_say(wrapping):
    assert detect(wrapping.replace("TEXT", GERMAN), SERVED) == detect(GERMAN, SERVED)


def test_entities_count_as_their_letters():
    assert detect("Sch&ouml;ne Gr&#252;&szlig;e", SERVED) == detect("Schöne Grüße", SERVED)


def test_a_long_text_is_not_judged_by_its_opening():
    licence = "This text may be copied and shared by anyone who keeps this notice. " * 20
    assert best(licence + " ".join(bundles.GERMAN * 50)) == "de"


@pytest.mark.parametrize("text", ["", " \n", "12 345", "🙂!", "https://example.com", "<br>{name}"])
def test_no_words_no_language(text):
    assert detect(text, SERVED) == []


@pytest.mark.parametrize("opener", ["<script>", "<!--", "<a ", "`", "{", "](", "%(", "%1", "a_"])
def test_unclosed_markup_does_not_swallow_the_text(opener):
    """At this size, a pattern that took quadratic time would also hang the test."""
    assert best(f"{opener * 30_000}\n{GERMAN * 30_000}") == "de"


@settings(max_examples=100)
@given(st.text(st.sampled_from("<>/!&#;x1{}%$`'=a é中\n\0\ud800")))
def test_any_text_gives_a_ranking(text):
    confidences = [found.confidence for found in detect(text, SERVED)]
    assert confidences == sorted(confidences, reverse=True)
    assert all(0 <= confidence <= 100 for confidence in confidences)
