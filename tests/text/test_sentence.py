"""Faults that models make, and the way from each to a good translation or a warning."""

import pytest

from dragoman.text.languages.typography import restore_punctuation
from tests.support.handles import ENDLESS, ScriptedHandle, TextModel, translate, word_for_word


def scripted(bundle, answers, **options):
    return ScriptedHandle(bundle, lambda text: answers.get(text, text), **options)


def codes(result):
    return [warning.code for warning in result.warnings]


def test_a_good_sentence_costs_one_decode_and_no_alignment(bundle):
    handle = scripted(bundle, {"Good day.": "Guten Tag."})
    assert translate(handle, "Good day.").text == "Guten Tag."
    assert (handle.seen, handle.alignments) == (["Good day."], 0)


def test_a_changed_number_is_taken_from_another_hypothesis_or_hidden(bundle):
    handle = scripted(bundle, {"We sold 2114.": ["Wir verkauften 214.", "Wir verkauften 2114."]})
    assert translate(handle, "We sold 2114.").text == "Wir verkauften 2114."
    handle = scripted(bundle, {"We sold 2,114.": "Wir verkauften 2.", "We sold X1.": "Es sind X1."})
    assert translate(handle, "We sold 2,114.").text == "Es sind 2.114."


def test_a_copied_number_is_not_left_to_be_misread(bundle):
    handle = scripted(bundle, {"It costs 1,500.": "Es kostet 1,500."})
    assert translate(handle, "It costs 1,500.").text == "Es kostet 1.500."


@pytest.mark.parametrize("label", ["§ 4.200", "§4.200", "section 4.200"])
def test_a_sections_number_is_no_quantity(bundle, label):
    handle = word_for_word(bundle, {"Read": "Lies", "now": "jetzt"})
    assert translate(handle, f"Read {label} now.").text == f"Lies {label} jetzt."


@pytest.mark.parametrize("loop", ["selten selten", "selten, " * 30 + ENDLESS])
def test_a_looping_word_is_said_once(bundle, loop):
    result = translate(scripted(bundle, {"seldom": loop}), "seldom")
    assert (result.text, codes(result)) == ("selten", [])


def test_a_doubled_pronoun_is_no_loop(bundle):
    handle = scripted(bundle, {"We hurry.": "Nous nous dépêchons."})
    assert translate(handle, "We hurry.", "fr").text == "Nous nous dépêchons."


def test_a_loop_that_begins_too_early_is_not_passed_off_as_a_translation(bundle):
    answers = {"The weather forecast": "Die die die die", "The weather": "Das Wetter"}
    handle = scripted(bundle, {**answers, "forecast": "von morgen"})
    assert translate(handle, "The weather forecast").text == "Das Wetter von morgen"


def test_repetition_in_the_source_is_no_loop(bundle):
    handle = scripted(bundle, {"No, no, no, no!": "Nein, nein, nein, nein!"})
    assert translate(handle, "No, no, no, no!").text == "Nein, nein, nein, nein!"


@pytest.mark.parametrize("failure", ["Es regnet.", "Es regnet, und und" + ENDLESS])
def test_a_dropped_clause_or_a_capped_output_is_translated_in_pieces(bundle, failure):
    whole = "It is raining; the children stay at home."
    answers = {
        "It is raining": "Es regnet",
        "the children stay at home.": "die Kinder sind daheim.",
    }
    result = translate(scripted(bundle, {whole: failure, **answers}), whole)
    assert (result.text, codes(result)) == ("Es regnet; die Kinder sind daheim.", [])


def test_one_clause_given_back_as_it_was_is_no_translation(bundle):
    answers = {"shorten: The dog is big.": "the dog is big.", "shorten": "kürzen"}
    handle = scripted(bundle, {**answers, "The dog is big.": "Der Hund ist groß."})
    assert translate(handle, "shorten: The dog is big.").text == "kürzen: Der Hund ist groß."


def test_what_t5_takes_for_an_order_is_translated_apart(t5_small):
    handle = scripted(t5_small, {"summarize": "zusammenfassen", "It is big.": "Es ist groß."})
    assert translate(handle, "summarize: It is big.").text == "zusammenfassen: Es ist groß."
    assert "summarize: It is big." not in handle.seen


def test_a_short_sentence_that_shrinks_to_a_word_is_tried_again(bundle):
    handle = scripted(bundle, {"Yes and we will come": ["Ja", "Ja und wir kommen"]})
    assert translate(handle, "Yes and we will come").text == "Ja und wir kommen"


@pytest.mark.parametrize("separator", [" ", ", "])
def test_a_sentence_over_the_limit_is_split_and_never_cut_short(bundle, separator):
    handle = word_for_word(bundle, {"cat": "dog"})
    handle.max_source_tokens = 20
    text = separator.join(f"cat {number}" for number in range(300)) + "."
    assert translate(handle, text).text == text.replace("cat", "dog")


def test_what_cannot_be_translated_is_kept_with_a_warning(bundle):
    result = translate(ScriptedHandle(bundle, lambda text: "ja" + ENDLESS), "Hello")
    assert (result.text, codes(result)) == ("Hello", ["not_translated"])
    result = translate(ScriptedHandle(bundle, lambda text: ""), "Good morning")
    assert (result.text, codes(result)) == ("Good morning", ["not_translated"])
    result = translate(ScriptedHandle(bundle), "This comes back as it went in.")
    assert codes(result) == ["not_translated"]
    result = translate(
        ScriptedHandle(bundle, lambda text: "Ja."), "Something remarkable happened here."
    )
    assert (result.text, codes(result)) == ("Ja.", ["incomplete"])


@pytest.mark.parametrize(
    ("target", "output"),
    [
        ("de", "Ältere Ärzte in Österreich ändern Öl, Äpfel und Ämter öffentlich."),
        ("fr", "À Noël, sa sœur naïve offre un œuf et son cœur. Ça va."),
        ("ro", "Și Țara lui Ștefan este foarte mare și frumoasă."),
    ],
)
def test_letters_that_the_vocabulary_lacks_are_restored(t5_small, target, output):
    assert t5_small.target_vocabulary.unknown_id in t5_small.target_vocabulary.encode(output)
    handle = ScriptedHandle(t5_small, lambda text: output)
    result = translate(handle, "Here is a sentence of about the same length.", target)
    assert (result.text, codes(result)) == (output, [])


def test_a_name_is_respelt_from_the_source_and_anything_else_is_reported(t5_small):
    handle = scripted(t5_small, {"Modric wins.": "Modrić siegt.", "He wins.": "Er sie☃gt."})
    assert translate(handle, "Modric wins.").text == "Modric siegt."
    result = translate(handle, "He wins.")
    assert (result.text, codes(result)) == ("Er siegt.", ["missing_character"])


def test_capitals_are_translated_in_ordinary_case_and_stay_capitals(t5_small):
    handle = scripted(t5_small, {"The door in London has X1": "Die große Tür in London hat X1"})
    result = translate(handle, "THE DOOR IN LONDON HAS {name}")
    assert result.text == "DIE GROSSE TÜR IN LONDON HAT {name}"


def test_a_stressed_word_stays_stressed_and_an_acronym_is_left_alone(t5_small):
    handle = word_for_word(t5_small, {"never": "nie", "wins": "siegt"}, reverse=True)
    assert translate(handle, "NATO NEVER wins.").text == "Siegt NIE NATO."
    handle = word_for_word(t5_small, {"not": "nicht"})
    assert translate(handle, "The WHO is NOT here.").text == "The WHO is NICHT here."


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("How To Find More Information", "How to find more information"),
        ("Inside The New York Times", "Inside the New York Times"),
        ("Bill Nakamoto", "Bill Nakamoto"),
    ],
)
def test_title_case_is_undone_but_names_are_not(t5_small, title, shown):
    handle = ScriptedHandle(t5_small)
    assert translate(handle, title).text == title
    assert set(handle.seen) == {shown}


@pytest.mark.parametrize(
    ("source", "output", "final"),
    [
        ("Latest news", "Neueste Nachrichten.", "Neueste Nachrichten"),
        ("Wait… what", "Warte... was", "Warte… was"),
        ("It is [here].", "Es ist [hier] .", "Es ist [hier]."),
        ("Run this::", "Führe dies aus.", "Führe dies aus::"),
        ("Is it done?", "Ist es fertig", "Ist es fertig?"),
        ('"Come here."', '"Komm her.', '"Komm her."'),
    ],
)
def test_the_writers_punctuation_is_kept(bundle, source, output, final):
    assert translate(ScriptedHandle(bundle, lambda text: output), source).text == final


@pytest.mark.parametrize(
    ("source", "output", "final"),
    [
        ('A senha é "admin".', 'The password is "admin."', 'The password is "admin".'),
        ('Ele disse: "Venha."', 'He said, "Come."', 'He said, "Come."'),
        (
            'Ele disse que "virá logo."',
            'He said that "he will come.',
            'He said that "he will come."',
        ),
        ("A sala dos pais abriu.", 'The parents" room opened.', "The parents' room opened."),
    ],
)
def test_quotation_marks_hold_what_the_writers_held(source, output, final):
    assert TextModel("pt>en", {source: output})(source).text == final


@pytest.mark.parametrize("dots", ["...", "…"])
def test_a_labels_ellipsis_is_set_aside(dots):
    assert (
        TextModel("en>pt", {"Move to": "Mover para"})(f"Move to{dots}").text == f"Mover para{dots}"
    )


@pytest.mark.parametrize("framing", ["signed by X1", '"Signed by X1"'])
def test_a_copied_label_is_put_in_another_way(bundle, framing):
    answer = "unterzeichnet von X1" if framing[0] == "s" else "„Unterzeichnet von X1“"
    result = translate(scripted(bundle, {framing: answer}), "Signed by %s")
    assert (result.text, codes(result)) == ("Unterzeichnet von %s", [])


@pytest.mark.parametrize("text", ["Deleted {time}", "to be continued"])
def test_a_copy_is_warned_of_and_not_replaced_by_itself_and_a_word(bundle, text):
    result = translate(ScriptedHandle(bundle, lambda shown: [shown, f"{shown} ist"]), text)
    assert (result.text, codes(result)) == (text, ["not_translated"])


@pytest.mark.parametrize(
    ("pair", "source", "output", "warned"),
    [
        ("en>de", "It is twelve feet long.", "Es ist zwölf Meter lang.", True),
        ("pt>en", "Tem dois metros de altura.", "It is two feet in height.", True),
        ("en>de", "It is twelve feet long.", "Es ist zwölf Fuß lang.", False),
        ("en>de", "Walk two miles, or 3 kilometers.", "Geh zwei Meilen oder 3 Kilometer.", False),
        ("en>de", "It was miles away.", "Es war Kilometer weg.", False),
    ],
)
def test_a_unit_after_a_spelt_out_number_may_not_change(pair, source, output, warned):
    assert codes(TextModel(pair, {source: output})(source)) == ["number_changed"] * warned


def test_a_dash_that_the_model_was_not_shown_is_restored():
    model = TextModel("en>de", {}).model
    source, output = "Yes — always.", "Ja - immer."
    assert list(restore_punctuation(source, "Yes - always.", output, model)) == [(3, 4, "—")]
    assert not list(restore_punctuation(source, source, output, model))


def test_alternatives_join_each_sentences_nth_best_and_skip_faulty_ones(bundle):
    answers = {"Hi X1.": ["Hallo X1.", "Hallo.", "Tag X1."], "Bye.": ["Tschüss.", "Ade.", "Ciao."]}
    result = translate(scripted(bundle, answers), "Hi {a}. Bye.", alternatives=2)
    assert result.text == "Hallo {a}. Tschüss."
    assert result.alternatives == ("Tag {a}. Ade.", "Tag {a}. Ciao.")


def test_a_translation_that_is_warned_of_still_has_its_alternatives(bundle):
    handle = ScriptedHandle(bundle, lambda text: ["Ja.", "Jawohl.", "Ja ja" + ENDLESS])
    result = translate(handle, "Something quite remarkable happened here.", alternatives=3)
    assert (result.text, result.alternatives, codes(result)) == (
        "Ja.",
        ("Jawohl.",),
        ["incomplete"],
    )


def test_details_give_each_sentence_its_score_and_its_alignment(bundle):
    handle = word_for_word(bundle, {"cat": "dog", "green": "white"}, reverse=True)
    text = "<p><b>green</b> cat <code>a b</code> runs.</p><p>42</p>"
    (segment,) = translate(handle, text, format="html", details=True).segments
    assert (segment.source, segment.translation) == ("green cat a b runs.", "runs a b dog white.")
    assert segment.score == -1.0
    assert {(0, 4), (1, 3), (2, 1), (4, 0)} <= set(segment.alignment)
    pairs = {(segment.source[a:b], segment.translation[c:d]) for a, b, c, d in segment.offsets}
    assert {("green", "white"), ("cat", "dog"), ("a b", "a b"), (".", ".")} <= pairs


@pytest.mark.parametrize(
    ("format", "text", "line"),
    [
        ("text", "Fine.\r\n\r\nFine. Lost.\nFine.", 3),
        ("html", "<p\n>Fine.</p>\n<p>Fine.\n<img\n> Lost.</p>", 5),
        ("html", '<p>Fine.\n<img\nalt="Lost."></p>', 3),
        ("markdown", "# Fine.\n\n> Fine.\n> Lost.\n", 4),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\nFine.\nLost.\n", 4),
    ],
)
def test_a_warning_names_the_line_of_its_sentence(bundle, format, text, line):
    handle = ScriptedHandle(bundle, lambda text: "" if "Lost" in text else "Gut.")
    (warning,) = translate(handle, text, format=format).warnings
    assert warning.place == f"line {line}"
