"""Amounts, dates and times come back with their values, in one form. Forms are model-labelled."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dragoman.text.languages.amounts import read_amounts
from tests.support.handles import TextModel


def echoed(pair, text, **options):
    """Translate with a model that copies what it is shown."""
    return TextModel(pair, {})(text, guesses=False, **options).text


@pytest.mark.parametrize(
    ("pair", "figure", "written"),
    [
        ("en>pt", "EUR 1,500", "EUR 1.500"),
        ("en>pt", "$2 billion", "$2 bilhões"),
        ("en>pt", "US$1,250,000.00", "US$ 1.250.000,00"),
        ("en>pt", "£20k", "£20.000"),
        ("en>pt", "₹2,50,000", "₹250.000"),
        ("en>pt", "$10-20 million", "$10–20 milhões"),
        ("en>pt", "$9.99 USD", "$9,99 USD"),
        ("en>pt", "EUR 1.500", "EUR 1.500"),
        ("en>pt", "US $ 1,500", "US $1.500"),
        ("pt>en", "menu.....R$ 45,00", "menu.....R$45.00"),
        ("pt>en", "das 18h às 24h", "das 18:00 às 24:00"),
        ("en>de", "-$1,200.50", "-1.200,50 $"),
        ("en>de", "CHF 3.5bn", "3,5 Milliarden CHF"),
        ("en>de", "$5 or $15", "5 $ or 15 $"),
        ("en>fr", "€1,500", "1\u00a0500 €"),
        ("en>es", "$2 billion", "2 mil millones $"),
        ("en>ja", "¥120 million", "¥1.2億"),
        ("en>hi", "$2,500,000", "$25,00,000"),
        ("pt>en", "R$ 1.500,00", "R$1,500.00"),
        ("pt>en", "R$ 2 mil", "R$2,000"),
        ("de>en", "2,5 Mio. €", "€2.5 million"),
        ("fr>en", "1 500,50 €", "€1,500.50"),
        ("fr>en", "3 M€", "€3 million"),
        ("pl>en", "1500,50 zł", "zł 1500.50"),
        ("zh>en", "$500万", "$5 million"),
        ("en>pt", "12 p.m.", "12:00"),
        ("en>pt", "12:05 AM", "00:05"),
        ("en>pt", "9am-5pm", "9:00-17:00"),
        ("en>pt", "9–5 p.m.", "9:00–17:00"),
        ("en>pt", "between 10 and 11 pm", "between 22:00 and 23:00"),
        ("en>pt", "11:30-1:15 am", "23:30-1:15"),
        ("en>pt", "5:30 in the evening", "17:30"),
        ("pt>en", "às 12h", "às 12:00"),
        ("pt>en", "9h-18h30", "9:00-18:30"),
        ("pt>en", "às 8h da noite", "às 20:00"),
        ("pt>en", "das 2h às 5h da tarde", "das 14:00 às 17:00"),
        ("pt>en", "às 5h da madrugada", "às 5:00"),
        ("pt>en", "das 8 às 17h", "das 8:00 às 17:00"),
        ("pt>en", "às 3 da tarde", "às 15:00"),
        ("pt>en", "de R$ 10 a R$ 20 mil", "de R$10 a R$20 thousand"),
        ("en>pt", "1.9 in,", "1,9 polegada,"),
        ("en>pt", "8.5 x 11 in (A4)", "8,5 x 11 polegadas (A4)"),
        ("en>de", "12 in. wide", "12 Zoll wide"),
        ("fr>en", "à 6 h du matin", "à 6:00"),
        ("es>en", "las 10:00 y 11:00 p. m.", "las 22:00 y 23:00"),
        ("de>en", "14.30 Uhr", "14:30"),
        ("zh>en", "下午3:30", "15:30"),
    ],
)
def test_a_figure_is_written_for_the_target(pair, figure, written):
    assert echoed(pair, f"Sandan {figure} fila") == f"Sandan {written} fila"


@pytest.mark.parametrize(
    ("pair", "text"),
    [
        ("en>de", "Sandan TOP 10 fila PHP 8.2"),
        ("en>de", "Sandan $1 fila $2"),
        ("en>de", "Sandan %1$s fila `$100`"),
        ("en>de", "Sandan 3:16 fila 1:09.02"),
        ("en>de", "Sandan 03/02/2031 fila 03/20/2031"),
        ("pt>en", "Sandan 12h fila 24h"),
        ("de>en", "Sandan 5 am Ende"),
        ("ru>en", "Сандан 2-3 дня"),
        ("en>de", "Sandan 1 in 5 fila 2 in stock fila 12 in high school fila 2 in and fila"),
        ("en>de", "3.2"),
        ("en>de", "4.10"),
        ("en>de", "2031"),
    ],
)
def test_what_is_ambiguous_or_something_else_stays(pair, text):
    assert echoed(pair, text) == text


@pytest.mark.parametrize(
    ("source", "shown", "answer", "final"),
    [
        (
            "Pay $2 billion or EUR 1,500.",
            "Pay $27 or $34.",
            "Pague US $ 27 ou 34 dólares.",
            "Pague $2 bilhões ou EUR 1.500.",
        ),
        ("Come at 5 p.m.", "Come at 17:27.", "Venha às 17h27.", "Venha às 17:00."),
        (
            "From 07/06/2031 to 07/25/2031.",
            "From 11/11/2027 to 11/11/2034.",
            "De 11.11.2027 a 11.11.2034.",
            "De 07/06/2031 a 07/25/2031.",
        ),
    ],
)
def test_the_model_sees_another_figure_and_its_form_is_not_believed(source, shown, answer, final):
    assert TextModel("en>pt", {shown: answer})(source).text == final


def test_a_figure_that_the_model_loses_is_hidden_from_it():
    answers = {"Pay $27 now.": "Pague agora.", "Pay X1 now.": "Pague X1 agora."}
    assert TextModel("en>pt", answers)("Pay £1,500 now.").text == "Pague £1.500 agora."


def test_what_may_be_noon_never_becomes_midnight():
    answers = {"Saia até 12h.": ["Leave by 12 a.m.", "Leave by 12h."]}
    assert TextModel("pt>en", answers)("Saia até 12h.").text == "Leave by 12h."


def test_a_table_and_a_sentence_have_one_convention():
    page = "<p>Sandan 6,000 fila 2.5%.</p><td>1,500</td><td>12.75</td><td>EUR&nbsp;9.50</td>"
    assert echoed("en>pt", page, format="html") == (
        "<p>Sandan 6.000 fila 2,5%.</p><td>1.500</td><td>12,75</td><td>EUR&nbsp;9,50</td>"
    )
    assert echoed("en>pt", "3.5–4.5%") == "3,5–4,5%"
    assert echoed("pt>en", "Sandan 1.234.567 fila 2,5") == "Sandan 1,234,567 fila 2.5"


def test_a_number_in_xml_is_data():
    assert echoed("en>pt", "<price>12.99</price>", format="xml") == "<price>12.99</price>"


@settings(max_examples=150)
@given(
    st.sampled_from(["de", "es", "fr", "hi", "ja", "pl", "pt", "ru", "zh"]),
    st.decimals("10", "999.99", places=2),
    st.sampled_from([(" thousand", 10**3), (" million", 10**6), ("bn", 10**9), ("", 1)]),
)
def test_an_amount_keeps_its_value(language, number, scale):
    written = echoed(f"en>{language}", f"SEK {number}{scale[0]}")
    back = echoed(f"{language}>en", written)
    (amount,) = read_amounts(back, "en")
    assert "SEK" in written and (amount.scaled or amount.value) == number * scale[1]
