"""The kinds of input that break translation services, on real t5-small in int8.

The German words that are expected are model-labelled.
"""

import asyncio
import re

import pytest

from dragoman.engine.engine import Engine
from dragoman.engine.settings import EngineSettings
from dragoman.text.options import TextOptions
from dragoman.translating.cache import SentenceCache
from dragoman.translating.translators.engine_translator import EngineTranslator
from tests.support.handles import with_cache

CUES = "3\n00:00:10,000 --> 00:00:11,500\n{}\n\n4\n00:00:11,600 --> 00:00:13,000\n{}\n"

# Kind: format, text, and a pattern for the whole translation.
CASES = {
    "printf": ("text", "%s sent you %d photos.", r"%s .*%d Fotos.*"),
    "braces": ("text", "{owner} bought {count} books.", r"\{owner\} .*\{count\} Bücher.*"),
    "translate=no": (
        "html",
        '<p>Your password is $Secret.</p><p translate="no">The Blue Door</p>',
        r'<p>Ihr .*\$Secret\.</p><p translate="no">The Blue Door</p>',
    ),
    "emoji": ("text", "The soup is hot. 🥵 We eat on Sunday.", r".*Suppe.*\. 🥵 .*Sonntag.*"),
    "brackets": ("text", "【Warning】 The bridge is closed.", r"【Warnung】 Die Brücke.*"),
    "social": (
        "text",
        "Ask @old_oak about the trip :sun: #Lake",
        r".*@old_oak .*Reise.* :sun: #Lake",
    ),
    "url": ("text", "Read https://a.org/?lang=en today.", r"Lesen .*https://a\.org/\?lang=en\b.*"),
    "identifier": ("text", "Your order is FR77001100223.", r"Ihre? \w+ \w+ FR77001100223\."),
    "numbers": ("text", "We sold 778811 of 900112 cars.", r"\D*778\D?811\D+900\D?112\D*"),
    "bare numbers": ("text", "7\n8\n9", r"7\n8\n9"),
    "one word": ("text", "often", r"(?i)oft|häufig"),
    "headline": ("text", "Why Every Child Needs More Sleep", r"Warum .*Kind.* mehr Schlaf\w* ?\w*"),
    "capitals": ("text", "THE DOOR IS OPEN", r"DIE TÜR IST [A-ZÖ]+"),
    "many sentences": (
        "text",
        "I like tea. The cat is black. We swim on Monday. Close the door!",
        r".*Tee\w*\. .*Katze.*\. .*Montag.*\. .*Tür.*!",
    ),
    "abbreviations": ("text", "Dr. Brandt lives at No. 5.", r"Dr\. Brandt (wohnt|lebt) .*5\."),
    "soft wrap": (
        "html",
        "<p>\n I have read\n the book.\n</p>",
        r"<p>\n Ich\shabe\s+das\s+Buch\s+gelesen\.\n</p>",
    ),
    "nested tags": (
        "html",
        'I have <a href="/a?b=1">bought a <b>red</b> car</a>.',
        r'Ich .*<a href="/a\?b=1">.*<b>rotes</b> Auto.*</a>.*',
    ),
    "adjective": ("html", "Read the <b>full</b> report.", r"Lesen Sie den <b>\w+</b> Bericht\."),
    "entities": ("html", "<p>Write &lt;i&gt; for me.</p>", r"<p>Schreib[^<]*&lt;i&gt;[^<]*</p>"),
    "markdown": (
        "markdown",
        "### Help\n\n1. Open `a_b.py` and read the [letter](https://a.org/letter).",
        r"### Hilfe\n\n1\. Öffnen Sie `a_b\.py` und lesen Sie \w+ \[\w+\]\(https://a\.org/letter\)\.",
    ),
    "subtitles": (
        "srt",
        CUES.format("Yesterday I gave the book", "to my sister."),
        CUES.format(r"Gestern [^\n]+", r"[^\n]*Schwester[^\n]*\."),
    ),
    "missing letters": ("text", "The oil is in Egypt.", r"Das Öl .* Ägypten\."),
    "names": ("text", "Ms Nuñez lives in Győr.", r"Frau Nuñez (wohnt|lebt) in Győr\."),
}


@pytest.fixture(scope="module")
def translator(t5_small):
    direction = next(d for d in t5_small.manifest.directions if d.target == "de")
    with Engine([t5_small], EngineSettings(device="cpu", threads=1)) as engine:
        handle = engine.handle(t5_small, direction)
        translator = EngineTranslator(t5_small, direction, handle)
        yield with_cache(translator, SentenceCache(0))


def translate(translator, text, **options):
    return asyncio.run(translator.translate([text], TextOptions(**options)))[0]


@pytest.fixture(scope="module")
def results(translator):
    async def all_at_once():
        work = (translator.translate([c[1]], TextOptions(format=c[0])) for c in CASES.values())
        return await asyncio.gather(*work)

    return {kind: result for kind, (result,) in zip(CASES, asyncio.run(all_at_once()), strict=True)}


@pytest.mark.parametrize("kind", CASES)
def test_kind(results, kind):
    assert re.fullmatch(CASES[kind][2], results[kind].text), results[kind].text
    assert not results[kind].warnings


@pytest.mark.parametrize("kind", ["numbers", "nested tags"])
def test_a_text_alone_gives_what_it_gave_in_a_batch(translator, results, kind):
    format, text, _ = CASES[kind]
    assert translate(translator, text, format=format) == results[kind]


def test_a_glossary_term_gets_its_article(translator):
    result = translate(translator, "The widget is new.", glossary={"widget": "Steuergerät"})
    assert result.text == "Das Steuergerät ist neu."


def test_alignment_follows_a_verb_to_the_end(translator):
    (segment,) = translate(translator, "I have read the red book.", details=True).segments
    assert segment.translation == "Ich habe das rote Buch gelesen."
    assert {(0, 0), (2, 5), (4, 3), (5, 4)} <= set(segment.alignment)
