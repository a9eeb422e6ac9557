"""With the source `auto`, each passage of a text or file is translated from its own language."""

import asyncio
import io
from contextlib import closing

import docx
import pytest

from dragoman.engine.settings import EngineSettings
from dragoman.errors import UnavailableError
from dragoman.text.options import TextOptions
from dragoman.translating.files.file_translation import prepare_file, translate_file
from dragoman.translating.routing.passage_languages import passage_languages
from dragoman.translating.service import TranslationService
from tests.support.firefox import real_firefox_bundle

PORTUGUESE = [
    "O meu irmão comprou a casa na sexta-feira, e a família vai mudar-se para lá em maio.",
    "As crianças já escolheram os seus quartos e não querem esperar mais tempo.",
    "Depois do verão, vamos pintar a cozinha e plantar duas árvores no jardim.",
]
ENGLISH = "Please send me the keys before the end of the week."
FRENCH = "Mon frère a acheté la maison vendredi, et il en est très content."
MIXED = [*PORTUGUESE[:2], ENGLISH, PORTUGUESE[2]]


@pytest.fixture(scope="module")
def service():
    bundles = [real_firefox_bundle("enpt"), real_firefox_bundle("pten")]
    with closing(TranslationService(bundles, EngineSettings(device="cpu", threads=1))) as made:
        yield made


def translate(service, texts, source="auto", target="pt", **options):
    chosen = TextOptions(**options)
    return asyncio.run(service.translate(texts, source=source, target=target, options=chosen))


def translate_bytes(service, data, name, target="pt"):
    async def work():
        languages = {"source": "auto", "target": target, "served": service.sources(target)}
        prepared = await prepare_file(io.BytesIO(data), name, **languages)
        return await translate_file(service, prepared, output, options=TextOptions())

    output = io.BytesIO()
    result = asyncio.run(work())
    return output.getvalue(), result


@pytest.fixture(scope="module")
def expected(service):
    translation = translate(service, [ENGLISH], "en")[0].text
    assert "chaves" in translation
    return [*PORTUGUESE[:2], translation, PORTUGUESE[2]]


@pytest.mark.parametrize(
    ("format", "name", "template"),
    [
        ("text", "a.txt", "{}\r\n\r\n{}\r\n{}\r\n\r\n{}\r\n"),
        ("markdown", "a.md", "# {}\n\n- {}\n- {}\n\n`x = 1`\n\n{}\n"),
        ("html", "a.html", "<h1>{}</h1><p>{}</p><p><b>{}</b></p>\n<p>{}</p>"),
    ],
)
def test_english_in_portuguese_is_translated_and_the_rest_kept(
    service, expected, format, name, template
):
    text = template.format(*MIXED)
    kept, result = translate(service, [PORTUGUESE[0], text], format=format)
    assert (kept.text, result.text) == (PORTUGUESE[0], template.format(*expected))
    assert (result.source, result.warnings) == ("en", ())
    assert result.model == service.bundles[0].name
    output, report = translate_bytes(service, text.encode(), name)
    assert (output.decode(), report.source, report.warnings) == (result.text, "en", ())


def test_a_passage_in_the_target_language_is_not_translated_again(service):
    (result,) = translate(service, ["\n\n".join(MIXED)], target="en")
    first, _, third, _ = result.text.split("\n\n")
    assert (result.source, third) == ("pt", ENGLISH)
    assert "brother" in first
    assert translate_bytes(service, "\n\n".join(MIXED).encode(), "a.txt", "en")[0].decode() == (
        result.text
    )


def test_a_word_file(service, expected):
    document, stream = docx.Document(), io.BytesIO()
    for paragraph in MIXED:
        document.add_paragraph(paragraph)
    document.save(stream)
    output, _ = translate_bytes(service, stream.getvalue(), "a.docx")
    assert [each.text for each in docx.Document(io.BytesIO(output)).paragraphs] == expected


def test_details_and_alternatives_come_from_the_translated_passages(service):
    (result,) = translate(service, ["\n".join(MIXED)], details=True, alternatives=1)
    assert [segment.source for segment in result.segments] == [ENGLISH]
    (other,) = result.alternatives
    assert other != result.text and other.startswith("\n".join(PORTUGUESE[:2]))


def test_a_named_source_is_believed(service):
    text = "\n\n".join(MIXED)
    assert translate(service, [text], "pt")[0].text == text


def test_a_passage_whose_model_cannot_be_had_is_left_with_a_warning(service, monkeypatch):
    route = service.directory.route

    async def without_french(source, *asked):
        if source == "fr":
            raise UnavailableError("the registry is down", 5)
        return await route(source, *asked)

    monkeypatch.setattr(service.directory, "route", without_french)
    monkeypatch.setattr(service, "sources", lambda *_: {"pt", "fr"})
    text = "\n\n".join([*PORTUGUESE, FRENCH])
    (result,) = translate(service, [text], target="en")
    output, report = translate_bytes(service, text.encode(), "a.txt", "en")
    for written, warnings in (result.text, result.warnings), (output.decode(), report.warnings):
        assert "brother" in written and written.endswith(FRENCH)
        assert [(each.code, each.place) for each in warnings] == [("not_translated", "line 7")]


def test_short_passages_follow_their_neighbours_unless_their_letters_speak_against_it():
    passages = ["Home page", PORTUGUESE[0], "Login", PORTUGUESE[1], "What we need", ENGLISH]
    passages += ["Observações", ENGLISH, "12", PORTUGUESE[2], "Thank you"]
    found = passage_languages(passages, "pt", {"en", "pt"})
    assert found == ["pt", "pt", "pt", "pt", "en", "en", "pt", "en", "pt", "pt", "pt"]


def test_a_passage_in_an_unserved_language_stays_with_the_rest():
    assert passage_languages([ENGLISH, FRENCH], "en", {"en", "pt"}) == ["en", "en"]
