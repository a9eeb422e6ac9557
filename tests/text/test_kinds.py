"""Leaders, blanks, breaks and others' markup in running text."""

import pytest

from tests.support.handles import TextModel


def shown(text, **options):
    """What the model sees. All of the text has to come back from one that copies it."""
    model = TextModel("en>de", {})
    assert model(text, guesses=False, **options).text == text
    return sorted(model.seen)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Salad......12\nSoup . . . . . 9\nTea...4", ["Salad", "Soup", "Tea"]),
        ("Salad...... 12", ["Salad"]),
        ("Preface ------ ix", ["Preface", "ix"]),
        ("City ____ Country____", ["City", "Country"]),
        ("Born:__/__/____ Town", ["Born:", "Town"]),
        ("I, ______, will pay ____ euros.", ["I, X1, will pay X2 euros."]),
        ("☐ Yes ☐ Maybe [ ] Never", ["Maybe", "Never", "Yes"]),
        ("Cake - - - - 5\nWine ****** 30\n○ Tea ○ Milk", ["Cake", "Milk", "Tea", "Wine"]),
        ("Signed in May of 20___", ["Signed in May of X1"]),
        ("Read more »", ["Read more"]),
        (r"If $f(x)$ or $n > 0$, use \alpha or $$a + b$$.", ["If X1 or X2, use X3 or X4."]),
        (r"\section{First steps}", ["First steps"]),
        (r"Read \emph{all of it} in \cite{a}.", ["Read all of it in X1."]),
        ("We waited.... and left.", ["We waited.... and left."]),
        ("day|days", ["day", "days"]),
        (":name cat|:name cats", ["X1 cat", "X1 cats"]),
        ("{0} None|[1,19] Some|[20,*] Many", ["Many", "None", "Some"]),
        (r"Let \(x \in A\) and $y^2$ be as in \ref{a:b}.", ["Let X1 and X2 be as in X3."]),
        ("We get \\[\na \\in b\n\\] at last.", ["We get X1 at last."]),
        (r"We get \begin{align} a \text{ if } b \end{align} now.", ["We get X1 now."]),
        ('See [gallery ids="4,8" link=file] here.', ["See X1 here."]),
        ("He said [the man] left.", ["He said [the man] left."]),
        # Immersive Translate's, kiss-translator's and PDFMathTranslate's placeholders.
        ("Hello {0}, open <b0></b0> now.", ["Hello X1, open X2 now."]),
        ("Press <i1> if {v0} is small.", ["Press X1 if X2 is small."]),
        ("Read <a1>the terms</a1> now.", ["Read the terms now."]),
    ],
)
def test_only_the_words_reach_the_model(text, sentences):
    assert shown(text) == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("> It was left at the post\n> office today.", ["It was left at the post office today."]),
        (">> It was left at the\r\n>> post office.", ["It was left at the post office."]),
        ("> It was left at the\n>\n> post office.", ["It was left at the", "post office."]),
        ("> > It was left at the\n> not at all.", ["It was left at the", "not at all."]),
        ("> It was left at the\nnot at all.", ["It was left at the", "not at all."]),
    ],
)
def test_quoted_mail_is_joined_within_one_level(text, sentences):
    assert shown(text) == sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Printers are less<br>likely to jam", ["Printers are less likely to jam"]),
        ("Report of the<br>Board", ["Report of the Board"]),
        ("Ada Lowe<br>Main Street", ["Ada Lowe", "Main Street"]),
        ("Write to us<br>ada@example.org", ["Write to us"]),
        ("milk and eggs<br>bread", ["bread", "milk and eggs"]),
        ("You need:<br>some bread", ["You need:", "some bread"]),
    ],
)
def test_a_soft_break_within_a_phrase_does_not_cut_it(text, sentences):
    assert shown(text, format="html") == sentences


@pytest.mark.parametrize(
    ("pair", "code"),
    [
        ("en>pt", "GBP"),
        ("pt>en", "12.345.678/0001-90"),
        ("pt>en", "01310-100"),
        ("pt>en", "1h15min"),
    ],
)
def test_a_code_or_a_duration_that_the_model_changes_is_hidden(pair, code):
    answers = {f"Sandan {code} fila.": "Tando BRL 9 mira.", "Sandan X1 fila.": "Tando X1 mira."}
    assert TextModel(pair, answers)(f"Sandan {code} fila.").text == f"Tando {code} mira."


@pytest.mark.parametrize(
    ("pair", "text", "written"),
    [
        ("en>pt", "Wed", "Qua"),
        ("en>pt", "MON–FRI", "SEG–SEX"),
        ("en>de", "Oct to Dec", "Okt–Dez"),
        ("pt>en", "Seg. a Sex", "Mon–Fri"),
        ("pt>en", "25/set/31", "25/Sep/31"),
        ("pt>en", "nº 123", "No. 123"),
        ("pt>en", "nº 1.2.3", "No. 1.2.3"),
        *(("en>pt", kept, kept) for kept in ("CAN", "pt-BR", "ISO 9001", "Magyar", "LUCY WHITE")),
        *(("en>de", kept, kept) for kept in ("Lucy White", "Grace Hall", "Anna B. Young")),
        ("pt>en", "Teresa da Luz", "Teresa da Luz"),
        ("es>en", "Rosa Blanco", "Rosa Blanco"),
        ("de>en", "Anna Koch", "Anna Koch"),
        ("pl>en", "Jan Wilk", "Jan Wilk"),
    ],
)
def test_a_short_string_that_is_a_name_or_a_code_never_reaches_the_model(pair, text, written):
    model = TextModel(pair, {})
    assert (model(text).text, model.seen) == (written, [])


@pytest.mark.parametrize(
    ("pair", "text"),
    [
        *(("en>pt", text) for text in ("May", "sun", "English", "Mark Price Changes")),
        ("pt>en", "ter"),
        ("en>ru", "Lucy White"),
    ],
)
def test_what_only_resembles_one_is_translated(pair, text):
    model = TextModel(pair, {})
    model(text, guesses=False)
    assert model.seen == [text]


def test_a_line_end_in_plain_text_still_parts_a_list():
    assert shown("Things to buy today\nmilk") == ["Things to buy today", "milk"]


@pytest.mark.parametrize(
    "element",
    [
        '<span class="big material-symbols-outlined">search</span>',
        '<i class="material-icons">home</i>',
        "<mat-icon>delete</mat-icon>",
        '<div class="mermaid">graph one</div>',
    ],
)
def test_icon_names_and_diagrams_are_kept(element):
    assert shown(f"<div>{element} Find books</div>", format="html") == ["Find books"]


@pytest.mark.parametrize(
    "block",
    [
        '{{< highlight go "linenos=table" >}}\nfor item in basket {\n\n}\n{{< / highlight >}}',
        "{% highlight ruby %}\ndef hello\n\n  puts the end\n{% endhighlight %}",
    ],
)
def test_the_body_of_a_shortcode_for_code_is_kept(block):
    assert shown(f"Run it\n{block}\nStop now\n", format="markdown") == ["Run it", "Stop now"]


@pytest.mark.parametrize(
    "figure", ['{{< figure\n  src="hill.jpg" caption="@" >}}', '{% include figure alt="@" %}']
)
def test_a_figures_caption_is_translated_and_cannot_end_its_argument(figure):
    model = TextModel("en>de", {"The hill": 'Der "Berg"'})
    result = model(figure.replace("@", "The hill"), format="markdown")
    assert result.text == figure.replace("@", "Der “Berg”")


@pytest.mark.parametrize(
    ("item", "translation"),
    [
        ("&Open\tCtrl+O", "&Ansehen\tCtrl+O"),
        ("&Open\tDel", "&Ansehen\tDel"),
        ("&Open (Ctrl+O)", "&Ansehen (Ctrl+O)"),
    ],
)
def test_an_accelerator_never_lands_in_the_shortcut(item, translation):
    model = TextModel("en>de", {"Open": "Ansehen", "Open (Ctrl+O)": "Ansehen (Ctrl+O)"})
    assert model(item).text == translation
