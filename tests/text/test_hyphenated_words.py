"""Tags around words whose translations have hyphens. Expected texts are model-labelled."""

import pytest


def translate(firefox, pair, text):
    source, target = pair.split("-")
    return firefox.translate(text, source=source, target=target, format="html").text


@pytest.mark.parametrize(
    ("pair", "text", "tagged"),
    [
        ("en-pt", "Your order of 3 lamps ships on <b>Friday</b>, {name}.", "<b>sexta-feira</b>"),
        ("en-pt", "We close on <b>Thursday</b> at noon.", "<b>quinta-feira</b>"),
        ("en-pt", "Check your <b>emails</b> now.", "<b>e-mails</b>"),
        ("en-pt", "A <b>spokesman</b> denied it.", "<b>porta-voz</b>"),
        ("pt-en", "O prefeito foi <b>reeleito</b> ontem.", "<b>re-elected</b>"),
        ("pt-en", "Comprei uma <b>camiseta</b> azul.", "<b>t-shirt</b>"),
    ],
)
def test_a_tag_holds_all_of_a_word_that_translates_its_own(firefox, pair, text, tagged):
    assert tagged in translate(firefox, pair, text)


@pytest.mark.parametrize(
    ("pair", "text", "tagged"),
    [
        ("en-pt", "You can send <b>it</b> today.", "-<b>lo</b>"),
        ("en-pt", "You can <b>send</b> it today.", "</b>-lo"),
        ("en-pt", "The <b>Prime</b> Minister resigned.", "<b>primeiro</b>-ministro"),
        ("en-pt", "The <b>Prime</b> <i>Minister</i> resigned.", "<b>primeiro</b>-<i>ministro</i>"),
        ("pt-en", "Foi uma corrida de 50 <b>quilômetros</b>.", "50-<b>kilometer</b>"),
    ],
)
def test_a_tag_stops_at_a_hyphen_before_another_words_translation(firefox, pair, text, tagged):
    assert tagged in translate(firefox, pair, text)
