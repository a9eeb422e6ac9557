import pytest

from dragoman.translating.memory.entries import Entry, keys_of
from tests.support.capitals import with_memory

GERMAN = {
    "Save": "Speichern",
    "Close the door.": "Schließ die Tür.",
    "Don't stop. Keep going.": "Weiter so!",
    "Wait 5 seconds.": "Warte 5 Sekunden.",
    "Wait 9 seconds.": "Neun Sekunden warten.",
    "Wait 6 seconds.": "Warte 6 Sekunden.",
    "Page 1 of 20": "Von 20 Seiten Nummer 1",
    "Pay 1,000.50 now.": "Zahle jetzt 1.000,50.",
    "Get version 2.0": "Hol Version 2.0",
    "Take 2 apples.": "Nimm zwei Äpfel.",
    "Mix 3 and 3.": "Misch 3 mit 3.",
    "{user} sent {file}.": "{file} kam von {user}.",
    "Press <b>Start</b> or <i>Stop</i>.": "<i>Stopp</i> oder <b>Start</b> drücken.",
    "Touch <x1/>Retry <g2>now</g2>.": "<g2>Jetzt</g2> <x1/>wiederholen.",
    "Open <a><b>it</b></a>.": "<a>Öffne <b>es</a></b>.",
    "Compare them.": "a < b & *c*",
    "{n, plural, one {# day} other {# days}}": "{n, plural, one {# Tag} other {# Tage}}",
    "The red door opens very slowly.": "Die rote Tür geht sehr langsam auf.",
}


class Memory(dict):
    def look_up(self, keys):
        return [(key, self[key]) for key in keys if key in self]


def translate(text, entries=GERMAN, target="de", **options):
    stored = [Entry("en-US", target, *pair) for pair in entries.items()]
    memory = Memory({key: entry for entry in stored for key in keys_of(entry)})
    return with_memory(memory, text, "en", target, **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Save\r\n", "  Speichern\r\n"),
        ("It rains. Close  the door. Thanks.", "IT RAINS. Schließ die Tür. THANKS."),
        ("Hi.\n\nDon’t stop. Keep going.\n", "HI.\n\nWeiter so!\n"),
        ("Menu\nSave\nQuit", "MENU\nSpeichern\nQUIT"),
        ("- Close the door.", "- Schließ die Tür."),
        ("The red door\nopens very slowly.", "Die rote Tür\ngeht sehr langsam auf."),
        ("Wait 9 seconds.", "Neun Sekunden warten."),
        ("Wait 30 seconds.", "Warte 30 Sekunden."),
        ("Page 7 of 8", "Von 8 Seiten Nummer 7"),
        ("Pay 12,345.6 now.", "Zahle jetzt 12.345,6."),
        ("Get version 3.1", "Hol Version 3.1"),
        ("%1$s sent {{name}}.", "{{name}} kam von %1$s."),
        ("Press <0>Start</0> or <u>Stop</u>.", "<u>Stopp</u> oder <0>Start</0> drücken."),
        ("Touch Retry now.", "Jetzt wiederholen."),
        ("{n, plural, one {# day} other {# days}}", "{n, plural, one {# Tag} other {# Tage}}"),
    ],
)
def test_a_match_carries_its_variables_over(text, expected):
    assert translate(text).text == expected


@pytest.mark.parametrize(
    "text",
    [
        "Save the whales.",
        "Please Save",
        "If you would like us to keep this, then press\nSave",
        "Save\nthe whales.",
        "Close the door, please.",
        "close the door.",
        "Take 3 apples.",  # the translation spells its number out
        "%s sent %d.",  # they would change places
        "Mix 4 and 5.",  # which is which?
    ],
)
def test_anything_less_than_a_sure_whole_sentence_goes_to_the_model(text):
    assert translate(text).text == text.upper()


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        (
            "html",
            "<p>Press <a href=x>Start</a> or <em>Stop</em>.",
            "<p><em>Stopp</em> oder <a href=x>Start</a> drücken.",
        ),
        (
            "html",
            "<p><b>Close the door.</b> Go <i>on</i>.",
            "<p><b>Schließ die Tür.</b> GO <i>ON</i>.",
        ),
        ("html", "<img alt='Save'><p>Compare them.", "<img alt='Speichern'><p>a &lt; b &amp; *c*"),
        ("html", "<p><code>ann</code> sent {x}.", "<p>{x} kam von <code>ann</code>."),
        ("html", "<p>Open <i><u>it</u></i>.", "<p>OPEN <i><u>IT</u></i>."),
        (
            "markdown",
            "> The red door\n> opens very slowly.[^1]",
            "> Die rote Tür\n> geht sehr langsam auf.[^1]",
        ),
        ("markdown", "Compare them.", "a &lt; b &amp; \\*c\\*"),
    ],
)
def test_markup_follows_its_words_and_an_entry_stays_text(format, text, expected):
    text += "\n\n[^1]: x" * ("[^1]" in text)
    found = translate(text, format=format).text.removesuffix("\n\n[^1]: X")
    assert found == expected


def test_a_sentence_over_two_subtitles_keeps_both():
    cues = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,000 --> 00:00:03,000\n{}\n"
    result = translate(cues.format("The red door", "opens very slowly."), format="srt")
    assert result.text == cues.format("Die rote Tür", "geht sehr langsam auf.")


def test_a_number_is_not_carried_into_the_wrong_plural_form():
    russian = {"Found 5 files.": "Найдено 5 файлов.", "Step 5": "Шаг 5"}
    texts = ["Found 6 files.", "Found 2 files.", "Step 2"]
    results = [translate(text, russian, "ru").text for text in texts]
    assert results == ["Найдено 6 файлов.", "FOUND 2 FILES.", "Шаг 2"]


def test_an_entry_serves_its_own_pair_alone():
    memory = Memory(
        {key: Entry("en", "fr", "a", "b") for key in keys_of(Entry("en", "fr", "a", ""))}
    )
    assert with_memory(memory, "a").text == "A"


def test_details_and_warnings_come_in_order():
    result = translate("It rains.\n\nClose the door. We lose it.", details=True)
    assert [(each.translation, each.from_memory) for each in result.segments] == [
        ("IT RAINS.", False),
        ("Schließ die Tür.", True),
        ("WE LOSE IT.", False),
    ]
    assert [each.code for each in result.warnings] == ["lost"]
