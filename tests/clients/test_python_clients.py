"""The published Python clients, unchanged. Each is given our URL: their defaults are public."""

from urllib.error import HTTPError

import deepl
import pytest
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException
from deepl.api_data import MultilingualGlossaryDictionaryEntries
from libretranslatepy import LibreTranslateAPI

from tests.support.pdf import extracted, flowed, paragraph

ENGLISH = "The house is wonderful."
GERMAN = "Das Haus ist wunderbar."


@pytest.fixture
def deepl_client(server, key):
    return deepl.DeepLClient(key, server_url=server.url)


def test_libretranslatepy(server, key):
    client = LibreTranslateAPI(server.url, key)
    assert client.translate(ENGLISH, "en", "de") == GERMAN
    assert client.translate(ENGLISH, "auto", "de") == GERMAN
    assert client.detect(GERMAN)[0]["language"] == "de"
    assert {"code": "en", "name": "English", "targets": ["de", "fr", "ro"]} in client.languages()
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(server.url, "wrong").translate(ENGLISH, "en", "de")


def test_deep_translator(server, key):
    def client(api_key):
        return LibreTranslator("en", "de", api_key=api_key, custom_url=f"{server.url}/")

    assert client(key).translate(ENGLISH) == GERMAN
    with pytest.raises(AuthorizationException):
        client("wrong").translate(ENGLISH)


def test_deepl_translates_and_detects(deepl_client):
    results = deepl_client.translate_text([ENGLISH, GERMAN], target_lang="DE")
    assert [(each.text, each.detected_source_lang, each.billed_characters) for each in results] == [
        (GERMAN, "EN", len(ENGLISH)),
        (GERMAN, "DE", len(GERMAN)),
    ]


def test_deepl_html(deepl_client):
    html = "<p>The <b>house</b> is wonderful.</p>"
    result = deepl_client.translate_text(html, target_lang="DE", tag_handling="html")
    assert result.text == "<p>Das <b>Haus</b> ist wunderbar.</p>"


def test_deepl_xml_with_ignored_tags(deepl_client):
    xml = f"<doc><title>{ENGLISH}</title><keep>{ENGLISH}</keep></doc>"
    result = deepl_client.translate_text(
        xml, source_lang="EN", target_lang="DE", tag_handling="xml", ignore_tags=["keep"]
    )
    assert result.text == f"<doc><title>{GERMAN}</title><keep>{ENGLISH}</keep></doc>"


def test_deepl_languages_and_usage(deepl_client):
    assert [each.code for each in deepl_client.get_source_languages()] == ["EN"]
    assert [each.code for each in deepl_client.get_target_languages()] == ["DE", "FR", "RO"]
    before = deepl_client.get_usage().character.count
    deepl_client.translate_text(ENGLISH, target_lang="DE")
    usage = deepl_client.get_usage()
    assert usage.character.count == before + len(ENGLISH)
    assert not usage.any_limit_reached


def test_deepl_errors_reach_the_caller(server, deepl_client):
    with pytest.raises(deepl.DeepLException, match="formality=more needs a large model"):
        deepl_client.translate_text(ENGLISH, target_lang="DE", formality="more")
    with pytest.raises(deepl.DeepLException, match="Japanese"):
        deepl_client.translate_text(ENGLISH, target_lang="JA")
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=server.url).get_usage()


def test_deepl_glossaries_of_one_pair(deepl_client):
    terms = {"house": "Palais", "=a": '"b"'}
    glossary = deepl_client.create_glossary("Häuser", "EN", "DE", terms)
    assert (glossary.name, glossary.entry_count, glossary.ready) == ("Häuser", 2, True)
    assert glossary.glossary_id in [each.glossary_id for each in deepl_client.list_glossaries()]
    assert deepl_client.get_glossary_entries(glossary) == terms
    assert "Palais" in deepl_client.translate_text_with_glossary(ENGLISH, glossary).text
    deepl_client.delete_glossary(glossary)
    with pytest.raises(deepl.GlossaryNotFoundException):
        deepl_client.get_glossary(glossary.glossary_id)
    from_csv = deepl_client.create_glossary_from_csv("csv", "EN", "DE", '"a, b",c,en,de\r\n')
    assert deepl_client.get_glossary_entries(from_csv) == {"a, b": "c"}
    assert [each.target_lang for each in deepl_client.get_glossary_languages()] == [
        "de",
        "fr",
        "ro",
    ]


def test_deepl_multilingual_glossaries(deepl_client):
    def terms(target, **entries):
        return MultilingualGlossaryDictionaryEntries("EN", target, entries)

    client = deepl_client
    glossary = client.create_multilingual_glossary("v3", [terms("DE", a="b"), terms("FR", a="c")])
    client.replace_multilingual_glossary_dictionary(glossary, terms("DE", house="Palais"))
    client.update_multilingual_glossary_dictionary(glossary, terms("DE", cat="Katze"))
    client.delete_multilingual_glossary_dictionary(glossary, source_lang="EN", target_lang="FR")
    glossary = client.update_multilingual_glossary_name(glossary, "renamed")
    assert (glossary.name, [each.entry_count for each in glossary.dictionaries]) == ("renamed", [2])
    [stored] = client.get_multilingual_glossary_entries(glossary, "EN", "DE").dictionaries
    assert deepl.convert_tsv_to_dict(stored.entries) == {"house": "Palais", "cat": "Katze"}
    result = client.translate_text(ENGLISH, source_lang="EN", target_lang="DE", glossary=glossary)
    assert "Palais" in result.text
    client.delete_multilingual_glossary(glossary)
    assert "renamed" not in [each.name for each in client.list_multilingual_glossaries()]


def test_deepl_documents(deepl_client, tmp_path):
    page, translated = tmp_path / "Über uns.html", tmp_path / "de.html"
    page.write_text(f"<p>{ENGLISH}</p>")
    status = deepl_client.translate_document_from_filepath(page, translated, target_lang="DE")
    assert translated.read_text() == f"<p>{GERMAN}</p>"
    assert status.billed_characters >= len(ENGLISH)
    with pytest.raises(deepl.DeepLException, match="does not convert"):
        deepl_client.translate_document_from_filepath(page, tmp_path / "de.pdf", target_lang="DE")


def test_deepl_translates_a_pdf(deepl_client, tmp_path):
    source, translated = tmp_path / "en.pdf", tmp_path / "de.pdf"
    source.write_bytes(flowed([paragraph(ENGLISH)]))
    deepl_client.translate_document_from_filepath(source, translated, target_lang="DE")
    assert extracted(translated.read_bytes()) == GERMAN
