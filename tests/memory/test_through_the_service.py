"""A memory with the real service, and a word list in place of each model."""

import asyncio
from contextlib import closing

import pytest

from dragoman.engine.settings import EngineSettings
from dragoman.formats.document import Unit
from dragoman.text.core.content import Role, markup
from dragoman.text.options import TextOptions
from dragoman.translating import split_document
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.file_memory import FileMemories
from dragoman.translating.memory.tmx import write_tmx
from dragoman.translating.service import TranslationService
from tests.support.bundles import tiny_bundle
from tests.support.handles import translator_for, word_for_word

WORDS = {"en": {"chat": "cat"}, "de": {"cat": "Katze"}}


@pytest.fixture
def ask(tmp_path, monkeypatch, t5_small):
    async def word_by_word(translator, cache, texts, options, *_):
        words = WORDS[translator.model.target.language]
        return await translator_for(word_for_word(t5_small, words)).translate(texts, options)

    def ask(method, texts, source, **options):
        how = {"source": source, "target": "de", "options": TextOptions(**options)}
        return asyncio.run(
            getattr(service, method)(
                texts, memory=FileMemories().get([str(path)], "en", "de"), **how
            )
        )

    path = tmp_path / "m.tmx"
    entries = [Entry(source, "de", "The door.", "Die Tür.") for source in ("en", "fr")]
    path.write_bytes(b"".join(write_tmx(entries)))
    bundles = [tiny_bundle(tmp_path / pair, name=pair, pairs=[pair]) for pair in ("en-de", "fr-en")]
    monkeypatch.setattr("dragoman.translating.service.translate_texts", word_by_word)
    with closing(
        TranslationService(bundles, EngineSettings(device="cpu", threads=1), 0)
    ) as service:
        yield ask


def test_an_approved_sentence_passes_by_both_models_of_a_pivot(ask):
    pages = ["<p>The door. Le <b>chat</b> dort.</p>", "<p>Le <b>chat</b> dort.</p>"]
    assert [each.text for each in ask("translate", pages, "fr", format="html")] == [
        "<p>Die Tür. Le <b>Katze</b> dort.</p>",
        "<p>Le <b>Katze</b> dort.</p>",
    ]


@pytest.mark.parametrize(("source", "word"), [("en", "cat"), ("fr", "chat")])
def test_a_unit_comes_back_with_its_own_marks(ask, source, word):
    bold, end = markup(Role.OPEN, "<b>"), markup(Role.CLOSE, "</b>")
    (result,) = ask("translate_units", [Unit(["The door. A ", bold, word, end, " runs."])], source)
    assert result.content == ["Die Tür. A ", bold, "Katze", end, " runs."]
    assert result.content[1] is bold


def test_a_text_is_read_and_split_once(ask, monkeypatch):
    split, lines = split_document.split_sentences, []
    monkeypatch.setattr(
        split_document,
        "split_sentences",
        lambda line, *rest: lines.append(line) or split(line, *rest),
    )
    results = ask("translate", ["The door. A cat runs.", "A cat sits."], "en")
    assert [each.text for each in results] == ["Die Tür. A Katze runs.", "A Katze sits."]
    assert len(lines) == 2
