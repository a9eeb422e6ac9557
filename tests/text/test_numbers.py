"""Numbers, units and currencies in each language's own form. Translations are model-labelled."""

import pytest

from dragoman.text.languages.numbers import changed_amounts
from tests.support.handles import TextModel

SAME = [
    ("de", "355870 boxes", "355.870 Kisten"),
    ("de", "355870 boxes", "355 870 Kisten"),
    ("de", "1,234.50 euros", "1.234,5 Euro"),
    ("de", "at 5:30 p.m.", "um 17.30 Uhr"),
    ("de", "3 cats", "drei Katzen"),
    ("de", "the 1990s", "die 90er Jahre"),
    ("de", "on 12/25/2020", "am 25.12.2020"),
    ("de", "in 2010 500 came", "2010 kamen 500"),
    ("de", "It costs £5.", "Es kostet 5 Pfund."),
    ("de", "20 feet", "20 Fuß"),
    ("fr", "at 9:30", "à 9 h 30"),
    ("es", "$20", "20 dólares"),
    ("es", "2 billion people", "2 mil millones de personas"),
    ("pt", "£20 for 5 miles", "20 libras por 5 milhas"),
    ("ru", "€20 for 3 days", "20 евро за три дня"),
    ("ru", "1.5 million", "1,5 млн"),
    ("fi", "in the 15th century", "1400-luvulla"),
    ("zh", "5 million users", "500万用户"),
    ("zh", "100,000", "10万"),
    ("zh", "$5m", "500万美元"),
    ("zt", "30 million", "3千萬"),
    ("ja", "5 March", "3月5日"),
    ("ja", "120 million", "1億2000万"),
    ("ko", "35,000 won", "3만 5천 원"),
    ("hi", "2.5 million", "25 लाख"),
    ("hi", "1,234,567", "१२,३४,५६७"),
    ("ar", "1,500.5", "١٬٥٠٠٫٥"),
    ("th", "in 2020", "ในปี พ.ศ. 2563"),
    ("xx", "3,000", "3000"),
    ("pt", "the 3rd of 12", "a terceira de doze"),
    ("pt", "the 19th century", "o século XIX"),
    ("pt", "an hour", "1 hora"),
    ("he", "45 million", "45 מיליון"),
    ("zh", "in October", "10 月份"),
    ("pt", "2 million", "dois milhões"),
    ("pt", "the 1960s", "os anos sessenta"),
    ("fr", "97 cats", "quatre-vingt-dix-sept chats"),
    ("ru", "with 2 cats", "с двумя кошками"),
    ("zh", "2 cats", "两只猫"),
    ("de", "2 rooms for two", "2 Zimmer für 2"),
]
CHANGED = [
    ("de", "355870 boxes", "35870 Kisten"),
    ("de", "2.5 litres", "25 Liter"),
    ("de", "1,500 euros", "1,5 Euro"),
    ("de", "7 and 7", "7 und 8"),
    ("de", "It costs £5.", "Es kostet 5 Euro."),
    ("de", "20 feet", "20 Meter"),
    ("fr", "£5 million", "5 millions d'euros"),
    ("pt", "6 inches", "6 centímetros"),
    ("es", "2 billion", "2 billones"),
    ("ru", "30 miles", "30 км"),
    ("zh", "500 million users", "500万用户"),
    ("zh", "100,000", "100万"),
    ("ja", "70 mph", "70 km/h"),
    ("th", "in 1921", "ในปี 2021"),
    ("de", "3 cats", "15 Katzen"),
    ("de", "1921 cats", "21 Katzen"),
    ("de", "2.5 litres", "5,2 Liter"),
]


@pytest.mark.parametrize(("language", "english", "other"), SAME)
def test_an_amount_in_another_form_is_the_same(language, english, other):
    assert not changed_amounts(english, other, "en", language)
    assert not changed_amounts(other, english, language, "en")


@pytest.mark.parametrize(("language", "english", "other"), CHANGED)
def test_another_value_or_unit_is_a_change(language, english, other):
    assert changed_amounts(english, other, "en", language)
    assert changed_amounts(other, english, language, "en")


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("-5 degrees", "5 Grad"),
        ("4096 boxes", "Kisten"),
        ("7 boxes", "Kisten"),
        ("7 boxes", "siebzehn Kisten"),
        ("7 boxes", "7 7 Kisten"),
        ("5 million boxes", "5 Kisten"),
        ("2 boxes", "zwei Millionen Kisten"),
        ("two cats and 2 dogs", "zwei Katzen und Hunde"),
    ],
)
def test_a_lost_or_repeated_number_or_a_lost_sign_or_scale_is_a_change(source, output):
    assert changed_amounts(source, output, "en", "de")


@pytest.mark.parametrize(
    ("language", "source", "output", "is_changed"),
    [
        ("pt", "3rd Party", "Terceiros", False),
        ("es", "3rd-party cookies", "Cookies de terceros", False),
        ("de", "3rd Party", "Drittanbieter", False),
        ("pt", "4th Party", "Terceiros", True),
        ("pt", "3rd floor", "décimo terceiro andar", True),
        ("pt", "4 rooms", "quartos", True),
    ],
)
def test_an_ordinal_may_become_a_word_that_is_built_on_it(language, source, output, is_changed):
    assert bool(changed_amounts(source, output, "en", language)) == is_changed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see abs/1706.03762 now", "see abs/1706.03762 now"),
        ("see 10.2500/3.125 now", "see 10,2500/3,125 now"),
        ("see 1 dose/1.25 ml now", "see 1 dose/1,25 ml now"),
    ],
)
def test_a_number_in_a_reference_keeps_its_point_but_a_ratio_does_not(text, expected):
    assert TextModel("en>pt", {})(text, guesses=False).text == expected


def test_a_changed_unit_is_mended_with_the_target_languages_name_for_it():
    answers = {"It is 30 miles away.": "Es ist 30 km weit.", "It is X1 away.": "Es ist X1 weit."}
    result = TextModel("en>de", answers)("It is 30 miles away.")
    assert (result.text, result.checks) == ("Es ist 30 Meilen weit.", (("number", "repaired"),))


@pytest.mark.parametrize(
    ("pair", "source", "answers", "final"),
    [
        ("zh>en", "公司有500万用户", {"公司有X1用户": "It has X1 users"}, "It has 5 million users"),
        ("en>pt", "We sold 2.5 million.", {"We sold X1.": "Vendi X1."}, "Vendi 2,5 milhões."),
        ("en>pt", "We met 5 millionaires", {"We met X1 millionaires": "Vi X1 ricos"}, "Vi 5 ricos"),
        (
            "pt>en",
            "Andei 5 milhas.",
            {"Andei X1 milhas.": "I walked X1 miles."},
            "I walked 5 miles.",
        ),
        # Not even a stand-in comes back, so the words on each side are translated alone.
        ("en>pt", "Take bus 7 home", {"Take bus": "Pegue", "home": "casa"}, "Pegue 7 casa"),
    ],
)
def test_a_number_comes_back_whatever_the_model_writes(pair, source, answers, final):
    class Forgetful(dict):
        def get(self, shown, _):
            return super().get(shown, "Nada disso vale")

    result = TextModel(pair, Forgetful(answers))(source, alternatives=2)
    assert (result.text, result.alternatives, result.warnings) == (final, (), ())


@pytest.mark.parametrize(
    ("source", "answer", "hidden", "final"),
    [
        ("Paguei 50 reais.", "I paid $50.", "Paguei X1 reais.", "I paid 50 reais."),
        (
            "Paguei 40 dólares canadenses.",
            "I paid $40.",
            "Paguei X1.",
            "I paid 40 Canadian dollars.",
        ),
        ("Paguei 40 euros.", "I paid 40 dollars.", "Paguei X1.", "I paid 40 euros."),
    ],
)
def test_a_currency_in_words_does_not_become_another(source, answer, hidden, final):
    answers = {source: answer, hidden: "I paid X1 reais." if "reais" in hidden else "I paid X1."}
    result = TextModel("pt>en", answers)(source)
    assert (result.text, result.warnings) == (final, ())


def test_a_lost_number_gains_no_unit_from_the_word_after_it():
    answers = {
        "We have 2 in stock.": "Temos em estoque.",
        "We have X1 in stock.": "Temos X1 em estoque.",
    }
    assert TextModel("en>pt", answers)("We have 2 in stock.").text == "Temos 2 em estoque."


def test_a_number_in_words_is_left_as_the_model_wrote_it():
    model = TextModel(
        "en>pt", {"We have 2 cats and 21 hens.": "Temos duas gatas e vinte e uma aves."}
    )
    assert model("We have 2 cats and 21 hens.").text == "Temos duas gatas e vinte e uma aves."
    assert len(model.seen) == 1


@pytest.mark.parametrize(
    ("source", "output", "final"),
    [
        ("Read section 2.125 first.", "Lies Abschnitt 2.125.", "Lies Abschnitt 2.125."),
        ("See tables 3.1 and 3.2.", "Siehe Tabellen 3,1 und 3,2.", "Siehe Tabellen 3.1 und 3.2."),
        ("4.2 Open questions", "4,2 Offene Fragen", "4.2 Offene Fragen"),
        ("We use Python 3.11.", "Wir nutzen Python 3,11.", "Wir nutzen Python 3.11."),
        ("It weighs 2.125 kg.", "Es wiegt 2.125 kg.", "Es wiegt 2,125 kg."),
        ("We gave Ana 3.5 million.", "Wir gaben Ana 3,5 Mio.", "Wir gaben Ana 3,5 Mio."),
    ],
)
def test_a_label_keeps_its_form_and_a_quantity_takes_the_target_languages(source, output, final):
    assert TextModel("en>de", {source: output})(source).text == final
