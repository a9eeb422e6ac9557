from dragoman.text.options import TextOptions
from dragoman.text.results import Segment
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.routing.pivoting import join_legs, second_leg_options


def joined(first, second):
    legs = (DocumentTranslation("", segments=tuple(leg)) for leg in (first, second))
    return join_legs(*legs).segments


def test_words_are_aligned_through_their_english():
    first = Segment("voiture rouge", "red car", -1.0, ((0, 1), (1, 0)))
    second = Segment("red car", "ein rotes Auto", -2.0, ((0, 1), (1, 2)))
    assert joined([first], [second]) == (
        Segment("voiture rouge", "ein rotes Auto", -3.0, ((0, 2), (1, 1))),
    )


def test_segments_are_merged_where_the_legs_split_differently():
    first = [
        Segment("Oui, merci.", "Yes. Thanks.", -1.0, ((0, 0), (1, 1))),
        Segment("Non.", "No.", -1.0, ((0, 0),)),
    ]
    second = [
        Segment(english, german, -1.0, ((0, 0),))
        for english, german in (("Yes.", "Ja."), ("Thanks.", "Danke."), ("No.", "Nein."))
    ]
    assert joined(first, second) == (
        Segment("Oui, merci.", "Ja. Danke.", -3.0, ((0, 0), (1, 1))),
        Segment("Non.", "Nein.", -2.0, ((0, 0),)),
    )


def test_legs_that_never_line_up_lose_only_their_alignment():
    first = [Segment("un", "one", -1.0, ((0, 0),))]
    second = [Segment("one more", "noch eins", -1.0, ((0, 1),))]
    assert joined(first, second) == (Segment("un", "noch eins", -2.0, ()),)


def test_the_second_leg_keeps_only_the_terms_that_the_first_put_in():
    options = TextOptions(glossary={"poison": "Gift", "voiture rouge": "Flitzer"})
    assert second_leg_options(options, ["La Voiture\nrouge"], "en").glossary == {
        "Flitzer": "Flitzer"
    }
