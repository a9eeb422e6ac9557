"""Labels, greetings and names, to which models add words. Expected texts are model-labelled."""

import pytest

from tests.support.handles import TextModel

PADDED = {
    "Thanks.": "Obrigado por enviar uma edição.",
    "X1, Thanks., X2.": "X1, obrigado., X2.",
    '"Thanks."': '"Obrigado".',
}


@pytest.mark.parametrize(
    ("pair", "text", "expected"),
    [
        ("en-pt", "Thank you, Anna.", "Obrigado, Anna."),
        ("en-pt", "Thank you,", "Obrigado,"),
        ("en-pt", "Thank you for waiting.", "Obrigado por esperar."),
        ("en-pt", "Thank you, <b>Anna</b>.", "Obrigado, <b>Anna</b>."),
        ("en-pt", "Restaurants", "Restaurantes"),
        ("en-pt", "Checkout", "Checkout"),
        ("en-pt", "Hello", "Olá"),
        ("pt-en", "Obrigado, Ana.", "Thank you, Ana."),
        ("pt-en", "Obrigada!", "Thank you!"),
        ("pt-en", "Sobre nós", "About Us"),
        ("en-pt", "Thanks a lot", "Muito obrigado"),
        ("en-pt", "Thanks so much", "Muito obrigado"),
        ("en-pt", "Sent to", "Enviada para"),
        ("en-pt", "Search for", "Pesquisar por"),
        ("en-pt", "Sort by", "Ordenar por"),
        ("en-pt", "abs(x)", "abs(x)"),
        ("en-pt", "File(s)", "Arquivo(s)"),
        ("pt-en", "(nenhum)", "(none)"),
        ("pt-en", "Inglês (EUA)", "English (US)"),
        # Each number stays with its word, in whatever order.
        ("en-pt", "Cell 1 item 2", "Célula 1 item 2"),
        ("en-pt", "Cell 3 item 4", "Artigo 4 da Célula 3"),
        # Names stay, unless the target language has its own.
        ("en-pt", "Dallas", "Dallas"),
        ("en-pt", "Los Angeles", "Los Angeles"),
        ("en-pt", "Emily Wood", "Emily Wood"),
        ("en-pt", "Peter Young", "Peter Young"),
        ("en-pt", "Mary Brown", "Mary Brown"),
        ("en-pt", "Jesus Christ", "Jesus Cristo"),
        ("pt-en", "São Paulo", "São Paulo"),
        ("en-pt", "Lucy White (Sales)", "Lucy White (Vendas)"),
        ("en-pt", "Hi Lucy White,", "Oi Lucy White,"),
        ("en-pt", "Max Price", "Preço máximo"),
        ("en-pt", "White, Lucy", "White, Lucy"),
        ("en-pt", "Dear Mr. Long,", "Caro Sr. Long,"),
        ("en-pt", "London", "Londres"),
        ("en-pt", "Germany", "Alemanha"),
        # A translation may need more words, and a label may hold a name.
        ("en-pt", "Home", "Página inicial"),
        ("en-pt", "Unsubscribe", "Cancelar inscrição"),
        ("en-pt", "Google Account", "Conta do Google"),
        ("en-pt", "Hi Sarah", "Oi Sarah"),
        ("en-pt", "Open Firefox", "Abrir Firefox"),
        ("en-pt", "Boston Team", "Equipe Boston"),
        ("en-pt", "YES", "SIM"),
        ("en-pt", "STEP 2", "PASSO 2"),
        ("en-pt", "22nd floor", "22º andar"),
        # The model is unsure of a lone word, and both frames give another.
        ("pt-en", "Não", "No"),
        ("pt-en", "R$ 10 mil a R$ 20 mil", "R$10,000 to R$20,000"),
        # The vocabulary lacks these capitals.
        ("pt-en", "Índice", "Index"),
        ("pt-en", "DESCRIÇÃO", "DESCRIPTION"),
        ("pt-en", "Ângela mora na Índia.", "Ângela lives in India."),
    ],
)
def test_real_models(firefox, pair, text, expected):
    source, target = pair.split("-")
    assert firefox.translate(text, source=source, target=target, format="html").text == expected


def test_padding_that_both_frames_lack_is_dropped_in_three_decodings():
    model = TextModel("en>pt", PADDED)
    result = model("Thanks.")
    assert (result.text, result.checks) == ("Obrigado.", (("invention", "repaired"),))
    assert model.seen == list(PADDED)


def test_without_guesses_the_first_answer_stays():
    model = TextModel("en>pt", PADDED)
    assert (model("Thanks.", guesses=False).text, model.seen) == (PADDED["Thanks."], ["Thanks."])


def test_one_frame_alone_does_not_shorten_an_answer():
    answers = {"Inbox": "Caixa de entrada", "X1, Inbox, X2.": "X1, Caixa, X2."}
    model = TextModel("en>pt", {**answers, '"Inbox"': '"Caixa de entrada"'})
    assert model("Inbox").text == "Caixa de entrada"


def test_no_part_of_a_frame_is_returned():
    answers = {"Ler": "Read about it all", "X1, Ler, X2.": "X1, Read, X2, X2."}
    model = TextModel("pt>en", {**answers, '"Ler"': 'the "Read "'})
    assert model("Ler").text == "Read about it all"


def test_a_frame_leaves_placeholders_and_links_in_their_places():
    answers = {
        "Thanks, X1": "Obrigado por enviar, X1",
        "X2, Thanks, X1, X3.": "X2, Obrigado, X1, X3.",
        '"Thanks, X1"': '"Obrigado, X1"',
    }
    result = TextModel("en>pt", answers, {"Thanks": "Obrigado"})("Thanks, {name}", details=True)
    assert result.text == "Obrigado, {name}"
    assert (0, 6, 0, 8) in result.segments[0].offsets


def test_a_sentence_of_five_words_is_decoded_once():
    model = TextModel("en>pt", {"We saw the old dog.": "Nós vimos o velho cão ali."})
    model("We saw the old dog.")
    assert len(model.seen) == 1


@pytest.mark.parametrize("code", ["US", "IT", "BE", "US, CA", "IT/BE"])
def test_a_code_that_stands_alone_never_reaches_the_model(code):
    model = TextModel("en>pt", {})
    result = model(code)
    assert (result.text, result.warnings, model.seen) == (code, (), [])
    assert model("US", glossary={"US": "EUA"}).text == "EUA"


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("Payment", "Pagamento (em", "Pagamento"),
        ("Payment", "Pagamento (", "Pagamento"),
        ("Payment.", "Pagamento [", "Pagamento."),
        ("Payment", "- Pagamento,", "Pagamento"),
        ("Payment", '"Pagamento', "Pagamento"),
        ("Payment:", "Pagamento::", "Pagamento:"),
        ("We paid for all of it", "Pagamos por tudo isso (em", "Pagamos por tudo isso"),
        # What the source accounts for is no debris.
        ("Payment,", "Pagamento,", "Pagamento,"),
        ("Payment (late", "Pagamento (atrasado", "Pagamento (atrasado"),
        ("Paid?", "¿Pagado?", "¿Pagado?"),
    ],
)
def test_debris_is_trimmed_even_without_guesses(text, answer, expected):
    assert TextModel("en>pt", {text: answer})(text, guesses=False).text == expected


@pytest.mark.parametrize("guesses", [True, False])
@pytest.mark.parametrize("answer", ["Arquivo) (em inglês)", "Arquivo (em inglês)", "Arquivo(s"])
def test_a_label_whose_brackets_are_spoilt_is_translated_around_them(answer, guesses):
    result = TextModel("en>pt", {"File(s)": answer, "File": "Arquivo"})("File(s)", guesses=guesses)
    assert (result.text, result.warnings) == ("Arquivo(s)", ())


def test_a_stray_closing_bracket_is_never_returned():
    assert TextModel("en>pt", {"Done": ["Feito) já", "Feito"]})("Done").text == "Feito"
    assert TextModel("en>pt", {"Done": "Feito) já"})("Done").text == "Done"


def test_a_remark_after_a_labels_own_brackets_is_dropped():
    model = TextModel("en>pt", {"Price (net)": "Preço (valor líquido) (em inglês)"})
    assert model("Price (net)").text == "Preço (valor líquido)"
