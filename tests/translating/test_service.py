"""Routing, detection and pivoting, with a stand-in for each model's work."""

import asyncio
from contextlib import closing

import pytest

from dragoman.engine.settings import EngineSettings
from dragoman.errors import EngineError, InputError, ModelError
from dragoman.text.options import TextOptions
from dragoman.text.results import TextWarning
from dragoman.translating.results import DocumentTranslation
from dragoman.translating.service import TranslationService
from tests.support.bundles import tiny_bundle

CPU = EngineSettings(device="cpu", threads=1)
ENGLISH = "My brother bought the house on Friday."
FRENCH = "Mon frère a acheté la maison vendredi."
GERMAN = "Mein Bruder hat das Haus am Freitag gekauft."


async def label(translator, cache, texts, options, on_progress, revise):
    """Translates a text to `target(text)`."""
    target = translator.model.target.language
    if on_progress:
        on_progress(len(texts), len(texts))
    return [
        DocumentTranslation(
            f"{target}({text})",
            alternatives=(f"other {target}",) * options.alternatives,
            warnings=(TextWarning(target, "a warning"),),
        )
        for text in texts
    ]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    bundles = [tiny_bundle(folder / pair, name=pair, pairs=[pair]) for pair in ("en-de", "fr-en")]
    with (
        pytest.MonkeyPatch.context() as patch,
        closing(TranslationService(bundles, CPU, 0)) as made,
    ):
        patch.setattr("dragoman.translating.service.translate_texts", label)
        yield made


def translate(service, texts, source, target="de", on_progress=None, **options):
    chosen = TextOptions(**options)
    return asyncio.run(
        service.translate(
            texts, source=source, target=target, options=chosen, on_progress=on_progress
        )
    )


def test_a_direct_pair_in_any_spelling(service):
    [result] = translate(service, ["x"], "EN-gb", "de_AT")
    assert (result.text, result.source, result.target) == ("de(x)", "en", "de")
    assert (result.model, result.via, result.confidence) == ("en-de", None, None)


def test_a_pivot_keeps_the_warnings_of_both_legs(service):
    [result] = translate(service, ["x"], "fr", alternatives=1)
    assert (result.text, result.model, result.via) == ("de(en(x))", "fr-en+en-de", "en")
    assert result.alternatives == ("other de",)
    assert [warning.code for warning in result.warnings] == ["en", "de"]


def test_each_item_is_detected_and_comes_back_in_its_place(service):
    progress = []
    texts = [FRENCH, ENGLISH, GERMAN, "12:30", f"{FRENCH} Oui."]
    results = translate(service, texts, "auto", on_progress=lambda *counts: progress.append(counts))
    expected = [f"de(en({FRENCH}))", f"de({ENGLISH})", GERMAN, "12:30", f"de(en({FRENCH} Oui.))"]
    assert [result.text for result in results] == expected
    assert [result.source for result in results[:3]] == ["fr", "en", "de"]
    assert results[0].confidence > 50
    assert results[2].model is None
    assert progress[-1] == (5, 5)


def test_a_detected_language_that_is_not_served_is_named(service):
    with pytest.raises(InputError, match=r"item 1 was detected.*Russian"):
        translate(
            service, [ENGLISH, "Мой брат купил этот дом в пятницу, и он ему нравится."], "auto"
        )


SHORT_ITEMS = ["Question", "Password", "Menu", "Save changes", "Forgot your password?", "Cancel"]


def test_short_items_follow_their_list(service):
    results = translate(service, [*SHORT_ITEMS, FRENCH], "auto")
    assert [result.source for result in results] == ["en"] * len(SHORT_ITEMS) + ["fr"]
    french = translate(
        service, ["Question", "Menu", "Annuler", FRENCH, "Mot de passe oublié"], "auto"
    )
    assert {result.source for result in french} == {"fr"}


def test_a_doubtful_item_brings_no_new_language_into_its_list(service):
    results = translate(service, ["Please answer before Friday.", "Question", "Comments"], "auto")
    assert [result.source for result in results] == ["en"] * 3


@pytest.mark.parametrize("others", [[], [GERMAN]])
@pytest.mark.parametrize("word", [*SHORT_ITEMS, "Hand", "Garten", "Winter"])
def test_a_doubtful_text_never_comes_back_unchanged_in_silence(service, word, others):
    result = translate(service, [word, *others], "auto")[0]
    assert result.text != word or [each.code for each in result.warnings] == ["uncertain_language"]


def test_a_doubtful_text_that_its_model_copies_gets_a_warning(service, monkeypatch):
    async def copy(translator, cache, texts, *_):
        return list(map(DocumentTranslation, texts))

    monkeypatch.setattr("dragoman.translating.service.translate_texts", copy)
    doubtful, sure = translate(service, ["Menu", ENGLISH], "auto")
    assert [warning.code for warning in doubtful.warnings] == ["uncertain_language"]
    assert sure.warnings == ()


def test_a_short_item_in_a_language_not_served_does_not_fail_its_list(service):
    kept, translated = translate(service, ["Привет", ENGLISH], "auto")
    assert (kept.text, translated.text) == ("Привет", f"de({ENGLISH})")
    assert [warning.code for warning in kept.warnings] == ["uncertain_language"]


def test_when_one_language_fails_the_others_are_cancelled(service, monkeypatch):
    cancelled = asyncio.Event()

    async def fail_or_hang(translator, cache, texts, *_):
        if texts == [FRENCH]:
            raise EngineError("broken")
        try:
            await asyncio.Future()
        finally:
            cancelled.set()

    async def scenario():
        texts = [ENGLISH, FRENCH]
        with pytest.raises(EngineError):
            await service.translate(texts, source="auto", target="de", options=TextOptions())
        await asyncio.wait_for(cancelled.wait(), timeout=30)

    monkeypatch.setattr("dragoman.translating.service.translate_texts", fail_or_hang)
    asyncio.run(scenario())


def test_a_parser_is_not_served_as_a_translator(tmp_path):
    with pytest.raises(ModelError, match="parsing model"):
        TranslationService([tiny_bundle(tmp_path / "parser", task="parsing")], CPU)
