import pickle

import pytest

from dragoman.errors import InputError
from dragoman.text.glossary import Glossary, parse_glossary
from dragoman.text.options import TextOptions
from tests.support.handles import ScriptedHandle, translate

TERMS = {"cart": "Korb", "cart item": "Posten", "Apple": "Apple Inc.", "name": "R&D <Ä>"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the cart item in a cart", "the Posten in a Korb"),
        ("Cart", "Korb"),
        ("A CART IS HERE", "A Korb IS HERE"),
        ("a carton, an apple and Apple", "a carton, an apple and Apple Inc."),
        ("the name of {name} at https://a.org/cart", "the R&D <Ä> of {name} at https://a.org/cart"),
    ],
)
def test_terms_are_matched_whole_and_longest_first(t5_small, text, expected):
    assert translate(ScriptedHandle(t5_small), text, glossary=TERMS).text == expected


def test_a_term_is_hidden_when_the_model_will_not_leave_it_alone(t5_small):
    handle = ScriptedHandle(
        t5_small, lambda text: text.replace("Korb", "Korbes").replace("of", "des")
    )
    assert translate(handle, "size of cart", glossary=TERMS).text == "size des Korb"


def test_a_term_is_text_and_may_hold_markup(t5_small):
    text = "<p>name</p><p>cart <b>item</b></p>"
    result = translate(ScriptedHandle(t5_small), text, format="html", glossary=TERMS)
    assert result.text == "<p>R&amp;D &lt;Ä&gt;</p><p><b>Posten</b></p>"


@pytest.mark.parametrize(
    "text",
    [
        "a b\tc, d\ne\tf\n",
        '\ufeffa b,"c, d"\r\n\r\ne, f,en,de\r\n',
        "a b;c, d\ne;f",
        "sep=;\r\na b;c, d\r\ne;f\r\n",
        "a b;c, d;x,y\ne;f;Note, see manual\n",
        '"a b"\t"c, d"\r\n"e"\t"f"\r\n',
        '"a b";"c, d"\n"e";"f"\n',
        'a b,"c, d",x;y\ne,f,"z;"\n',
    ],
)
def test_files_as_spreadsheets_save_them(text):
    assert parse_glossary(text) == {"a b": "c, d", "e": "f"}


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("widget;Steuergerät;Note, see manual", {"widget": "Steuergerät"}),
        ("Smith, John;Schmidt", {"Smith, John": "Schmidt"}),
        ("or,oder; bzw.", {"or": "oder; bzw."}),
        ('"5"" disk"\t"Diskette"', {'5" disk': "Diskette"}),
        ('5" disk\tDiskette\n"Smart" TV\tTV', {'5" disk': "Diskette", '"Smart" TV': "TV"}),
    ],
)
def test_delimiters_and_quotes_within_cells(text, entries):
    assert parse_glossary(text) == entries


def test_quotes_can_be_taken_literally():
    assert parse_glossary('"a"\t"b"', "tsv", quoted=False) == {'"a"': '"b"'}


def test_a_compiled_glossary_is_a_mapping_that_can_be_used_again(t5_small):
    glossary = Glossary(TERMS)
    for compiled in (glossary, glossary, pickle.loads(pickle.dumps(glossary))):
        assert translate(ScriptedHandle(t5_small), "a cart", glossary=compiled).text == "a Korb"
        assert dict(compiled) == TERMS
    with pytest.raises(InputError, match="blank"):
        Glossary({"a": " "})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nc\n", "line 2 needs a source term and a target term"),
        ("a,b\na,c\n", "line 2 gives a second translation"),
        ('a,"b\n', "malformed"),
        ('a,"b\nc"\n', "line break"),
    ],
)
def test_a_bad_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_glossary(text)


@pytest.mark.parametrize(
    "options",
    [
        {"glossary": {"a": ""}},
        {"glossary": {"a": 1}},
        {"glossary": {"a": "\ud800"}},
        {"glossary": {"a" * 300: "b"}},
        {"glossary": ["a"]},
        {"format": "pdf"},
        {"beam_size": 0},
        {"beam_size": True},
        {"length_penalty": float("nan")},
        {"alternatives": -1},
        {"details": "yes"},
        {"ignore_tags": "x"},
    ],
)
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        TextOptions(**options)
