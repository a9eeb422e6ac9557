import pickle

import pytest

from dragoman.cli.resources import Resources
from dragoman.errors import InputError
from dragoman.text.glossary import Glossary, parse_glossary
from dragoman.text.languages.inflection import is_infinitive, regular_plural
from dragoman.text.options import TextOptions
from tests.support.handles import ScriptedHandle, TextModel, translate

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
def test_terms_are_matched_whole_and_longest_first(bundle, text, expected):
    assert translate(ScriptedHandle(bundle), text, glossary=TERMS).text == expected


def test_a_term_is_hidden_when_the_model_will_not_leave_it_alone(bundle):
    handle = ScriptedHandle(
        bundle, lambda text: text.replace("Korb", "Wagens").replace("of", "des")
    )
    assert translate(handle, "size of cart", glossary=TERMS).text == "size des Korb"


def test_a_term_is_text_and_may_hold_markup(bundle):
    text = "<p>name</p><p>cart <b>item</b></p>"
    result = translate(ScriptedHandle(bundle), text, format="html", glossary=TERMS)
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


def test_a_compiled_glossary_is_a_mapping_that_can_be_used_again(bundle):
    glossary = Glossary(TERMS)
    for compiled in (glossary, glossary, pickle.loads(pickle.dumps(glossary))):
        assert translate(ScriptedHandle(bundle), "a cart", glossary=compiled).text == "a Korb"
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


@pytest.mark.parametrize(
    ("pair", "source", "terms", "output"),
    [
        ("en>de", "Name the workspace.", {"workspace": "Bereich"}, "Name des Bereichs."),
        ("en>de", "Open both carts.", {"cart": "Korb"}, "Öffne beide Körbe."),
        ("en>pt", "Settings are here.", {"setting": "configuração"}, "Configurações estão aqui."),
        ("en>ru", "Open the cart.", {"cart": "корзина"}, "Откройте корзину."),
        ("en>ko", "Open the cart.", {"cart": "장바구니"}, "장바구니를 여세요."),
        ("zh>en", "打开购物车。", {"购物车": "basket"}, "Open the basket."),
    ],
)
def test_a_term_that_the_model_wrote_is_left_alone(pair, source, terms, output):
    model = TextModel(pair, {source: output})
    assert model(source, glossary=terms).text == output
    assert model.seen == [source]


@pytest.mark.parametrize(
    "wrong", ["Öffne den Kontakt.", "Öffne das Benutzerkonto.", "Öffne konto."]
)
def test_a_word_that_only_looks_like_the_term_is_not_the_term(wrong):
    answers = {"Open the account.": wrong, "Open the Konto.": "Öffne das Konto."}
    result = TextModel("en>de", answers)("Open the account.", glossary={"account": "Konto"})
    assert result.text == "Öffne das Konto."


def test_the_words_around_a_term_are_not_lost():
    answers = {
        "Pick the size of the cart.": "Wähle die Größe des Wagens.",
        "Pick the size of the Korb.": "Wähle den Korb.",
        "Pick the size of the X1.": "Wähle die Größe von X1.",
    }
    result = TextModel("en>de", answers)("Pick the size of the cart.", glossary={"cart": "Korb"})
    assert result.text == "Wähle die Größe von Korb."


@pytest.mark.parametrize(
    ("language", "term", "text", "found"),
    [
        ("en", "policy", "Two policies, one policy, no police", ["policies", "policy"]),
        ("en", "note", "notes, noted, not, notices", ["notes"]),
        ("en", "inbox", "Inboxes", ["Inboxes"]),
        ("en", "cookie", "cookies, cook", ["cookies"]),
        ("en", "cart item", "cart items", ["cart items"]),
        ("pt", "informação", "informações para informar", ["informações"]),
        ("pt", "conta", "contas, contos, contam, contar, conta", ["contas", "conta"]),
        ("ru", "корзина", "в корзине", ["корзине"]),
        ("ko", "카트", "카트를 스카트", ["카트"]),
        ("ja", "カート", "カートとスカート", ["カート"]),
        ("th", "ตะกร้า", "เปิดตะกร้าสินค้า", ["ตะกร้า"]),
    ],
)
def test_a_term_is_found_in_its_inflected_forms_and_without_spaces(language, term, text, found):
    spans = Glossary({term: "x"}).find(text, language)
    assert [text[span.start : span.end] for span, _ in spans] == found


@pytest.mark.parametrize(
    ("text", "terms", "is_term"),
    [
        ("Note that it rains.", {"note": "Notiz"}, False),
        ("Please note the date.", {"note": "Notiz"}, False),
        ("You can file a claim.", {"file": "Akte"}, False),
        ("He notes problems.", {"note": "Notiz"}, False),
        ("You can file claims.", {"file": "Akte"}, False),
        ("Can notes be shared?", {"note": "Notiz"}, True),
        ("Read the note that I left.", {"note": "Notiz"}, True),
        ("Note: it rains.", {"note": "Notiz"}, True),
        ("Deploy the app.", {"deploy": "ausrollen"}, True),
    ],
)
def test_a_noun_does_not_capture_a_verb(text, terms, is_term):
    (target,) = terms.values()
    assert (target.title() in TextModel("en>de", {})(text, glossary=terms).text.title()) == is_term


@pytest.mark.parametrize(
    ("language", "term", "plural"),
    [
        ("pt", "área de trabalho", "áreas de trabalho"),
        ("pt", "cartão virtual", "cartões virtuais"),
        ("fr", "tableau de bord", "tableaux de bord"),
        ("fr", "journal d'accès", "journaux d'accès"),
        ("es", "conexión segura", "conexiones seguras"),
        ("de", "Mappe", "Mappen"),
        ("de", "Umgebung", "Umgebungen"),
        ("en", "home directory", "home directories"),
        ("de", "Korb", None),
        ("fr", "Team Board", None),
        ("ru", "корзина", None),
    ],
)
def test_a_regular_plural_is_formed(language, term, plural):
    assert regular_plural(term, language) == plural


def test_a_plural_gets_its_term_in_the_plural():
    answers = {"Open both carts.": "Abra os carros.", "Open both cestos novos.": "Abra tudo."}
    model = TextModel("en>pt", {**answers, "Open both X1.": "Abra ambos os X1."})
    assert model("Open both carts.", glossary={"cart": "cesto novo"}).text == (
        "Abra ambos os cestos novos."
    )


@pytest.mark.parametrize(("label", "translation"), [("Carts", "Cestos"), ("Cart", "Cesto")])
def test_a_term_that_stands_alone_keeps_its_number_and_its_capital(label, translation):
    result = TextModel("en>pt", {})(label, glossary={"cart": "cesto"})
    assert (result.text, result.warnings) == (translation, ())


def test_a_french_noun_is_not_taken_for_an_infinitive():
    assert not any(is_infinitive(noun, "fr") for noun in ("fichier", "répertoire", "fenêtre"))
    assert all(is_infinitive(verb, "fr") for verb in ("copier", "ouvrir", "mettre à jour"))


@pytest.mark.parametrize("term", ["passkey", "API key", "gateway", "city"])
def test_a_term_that_ends_in_y_matches_its_plural(term):
    plural = "cities" if term == "city" else term + "s"
    ((span, _),) = Glossary({term: "x"}).find(f"Manage {plural}", "en")
    assert (span.start, span.inflected) == (len("Manage "), True)


@pytest.mark.parametrize(
    "text",
    [
        '"voucher","Gutschein","EN","DE"\n"basket","cesto","EN","PT"\nKorb,cesta,DE,PT',
        "source,target,source_lang,target_lang\nbasket,Korb,en,de\nbasket,cesto,en,pt",
        "basket,cabaz,en,pt-PT\nbasket,cesto,en,pt-BR",
        "en,de,pt\nbasket,Korb,cesto\nvoucher,Gutschein,",
        "de,fr,pt,en\nKorb,panier,cesto,basket",
        "Note;pt-PT;pt_BR;EN-US\nnoun;cabaz;cesto;basket",
        "Portuguese\tEnglish\ncesto\tbasket",
        "English,Portuguese (Portugal),Portuguese (Brazil)\nbasket,cabaz,cesto",
        "Português,Inglês\ncesto,basket",
        "Term (English),Definition,Term (Portuguese)\nbasket,It holds goods,cesto",
        "Portuguese term,English term\ncesto,basket",
        "term_de,term_pt,term_en\nKorb,cesto,basket",
        "Translation,Term,Comment\ncesto,basket,noun",
        "basket,cesto,a noun",
    ],
)
def test_the_pairs_own_terms_are_taken_from_a_table_of_several_languages(text):
    assert parse_glossary(text, pair=("en", "pt-BR")) == {"basket": "cesto"}


def test_a_first_entry_that_names_a_language_is_no_header():
    assert parse_glossary("English,Inglês\nno,não", pair=("en", "pt")).keys() == {"English", "no"}


def test_a_table_without_the_pair_has_no_terms():
    assert parse_glossary("en,de\nbasket,Korb", pair=("en", "pt")) == {}


def test_the_source_may_be_left_to_detection_if_the_table_has_only_one():
    assert parse_glossary("pt,en\ncesto,basket", pair=("auto", "pt")) == {"basket": "cesto"}
    with pytest.raises(InputError, match="name the source language"):
        parse_glossary("pt,en,de\ncesto,basket,Korb", pair=("auto", "pt"))


def test_terms_for_chinese_serve_both_scripts():
    assert parse_glossary("basket,篮,en,zh", pair=("en", "ZH-HANT")) == {"basket": "篮"}


def test_one_file_serves_several_targets_only_if_it_names_their_languages(tmp_path):
    def read(text, *targets):
        (path := tmp_path / "terms.csv").write_text(text)
        resources = Resources(str(path), (), "en", targets, has_server=False)
        return dict(resources.read_glossary(targets[0], None))

    assert read("en,de,fr\ncat,Katze,chat", "fr", "de") == {"cat": "chat"}
    with pytest.raises(InputError, match="for one language"):
        read("cat,Katze", "fr", "de")
    with pytest.raises(InputError, match="no terms for en-fr"):
        read("cat,Katze,EN,DE", "fr")
