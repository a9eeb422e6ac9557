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


class Memory(list):
    def look_up(self, keys):
        return [(key, entry) for entry in self for key in keys_of(entry) if key in keys]


def translate(text, entries=GERMAN, target="de", **options):
    stored = [Entry("en-US", target, *pair) for pair in entries.items()]
    memory = Memory(stored)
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


@pytest.mark.parametrize(
    ("language", "source", "target", "text", "expected"),
    [
        ("pt", "You have signed out.", "Você saiu.", "You have signed out", "Você saiu"),
        ("pt", "You have signed out", "Você saiu", "you have signed out!", "você saiu!"),
        ("pt", "Wait 5 seconds.", "Espere 5 segundos.", "wait 30 seconds…", "espere 30 segundos…"),
        ("pt", "Hello {name}", "Olá {name}", "HELLO {name}", "OLÁ {name}"),
        ("pt", "OPEN IN GITHUB", "ABRIR NO GITHUB", "Open in GitHub", "Abrir no GitHub"),
        ("pt", "Save as draft", "Salvar como rascunho", "Save As Draft", "Salvar como rascunho"),
        ("pt", "Your iPhone", "iPhone seu", "your iPhone", "iPhone seu"),
        ("pt", "New Slack call", "Slack: ligar", "new Slack call", "Slack: ligar"),
        ("de", "File name", "Dateiname", "file name:", "Dateiname:"),
        ("de", "Number", "Nr.", "Number:", "Nr.:"),
        ("de", "Number", "Nr.", "Number.", "Nr."),
        ("de", "delete it", "es löschen", "Delete it?", "Es löschen?"),
        ("fr", "Name", "Nom", "Name:", "Nom\N{NO-BREAK SPACE}:"),
        ("fr", "Name:", "Nom :", "Name", "Nom"),
        ("es", "Done", "Hecho", "Done!", "¡Hecho!"),
        ("es", "Done!", "¡Hecho!", "done.", "hecho."),
        ("ja", "Saved", "保存しました", "Saved.", "保存しました。"),
        ("ja", "Saved.", "保存しました。", "SAVED", "保存しました"),
        ("tr", "Sign in", "Giriş", "SIGN IN", "GİRİŞ"),
        # These may mean something else, or cannot be spelled for certain.
        ("fr", "Delete it?", "Voulez-vous le supprimer ?", "Delete it", "DELETE IT"),
        ("pt", "Contact us", "Fale conosco", "Contact US", "CONTACT US"),
        ("de", "DELETE FILE", "DATEI LÖSCHEN", "delete file", "DELETE FILE"),
    ],
)
def test_case_and_final_punctuation_follow_the_text(language, source, target, text, expected):
    assert translate(text, {source: target}, language).text == expected


def test_the_same_spelling_wins_over_a_later_entry():
    entries = {"May": "Mai", "may": "darf", "Step 1": "Schritt 1", "step 2.": "2. Stufe."}
    results = [translate(text, entries).text for text in ("May", "may", "Step 2", "step 1.")]
    assert results == ["Mai", "darf", "Schritt 2", "1. Stufe."]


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
    memory = Memory([Entry("en", "fr", "a", "b")])
    assert with_memory(memory, "a").text == "A"


def test_details_and_warnings_come_in_order():
    result = translate("It rains.\n\nClose the door. We lose it.", details=True)
    assert [(each.translation, each.from_memory) for each in result.segments] == [
        ("IT RAINS.", False),
        ("Schließ die Tür.", True),
        ("WE LOSE IT.", False),
    ]
    assert [each.code for each in result.warnings] == ["lost"]
