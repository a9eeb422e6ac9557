import logging

import pytest

from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError, ModelError
from dragoman.models.store import stored_path
from dragoman.pulling import pull_pairs
from dragoman.translating.opening import open_directory
from tests.support.bundles import tiny_bundle

CPU = EngineSettings(device="cpu", threads=1)
T5 = "google-t5/t5-small"
OPUS = "Helsinki-NLP/opus-mt-"


def keep(name, *pairs, **options):
    tiny_bundle(stored_path(name), name=name, pairs=pairs, **options)


def chosen(refs=(), pairs=()):
    return [bundle.name for bundle in open_directory(refs, pairs, {}, CPU).bundles]


def test_an_empty_store_gets_german_and_french(hub, make_checkpoint):
    for target in ("de", "fr"):
        hub.publish(f"{OPUS}en-{target}", make_checkpoint(languages=("en", target)))
    assert chosen() == [f"{OPUS}en-de", f"{OPUS}en-fr"]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_falls_back_and_says_so_in_one_line(hub, checkpoint, caplog, status):
    hub.missing_status = status
    hub.publish(T5, checkpoint)
    assert chosen() == [T5]
    [line] = [each.getMessage() for each in caplog.records if each.levelno == logging.WARNING]
    assert f"{OPUS}en-de" in line
    assert T5 in line


@pytest.mark.parametrize("status", [429, 503])
def test_trouble_at_the_hub_does_not_fall_back(hub, status):
    hub.missing_status = status
    with pytest.raises(ModelError, match=f"HTTP {status}"):
        chosen(pairs=["en-de"])
    assert not any(T5 in path for _, path in hub.requests)


def test_an_unreachable_hub_does_not_fall_back(hub):
    hub.stop()
    with pytest.raises(ModelError, match=f"cannot download {OPUS}en-de"):
        chosen(pairs=["en-de"])


def test_other_pairs_have_no_fallback(hub, checkpoint):
    hub.publish(T5, checkpoint)
    with pytest.raises(ModelError, match="no model for de-en"):
        chosen(pairs=["de-en"])


def test_the_store_is_used_without_the_network_and_defaults_come_first(hub):
    keep("a-first-try", "en-de", "en-es")
    keep("parser", "en-es", task="parsing")
    keep(T5, "en-de", "en-fr")
    keep(f"{OPUS}en-fr", "en-fr")
    keep(f"{OPUS}it-en", "it-en")
    assert chosen() == [f"{OPUS}en-fr", f"{OPUS}it-en", T5, "a-first-try"]
    assert chosen(pairs=["EN-DE", "en-fr"]) == [f"{OPUS}en-fr", T5]
    assert chosen(pairs=["it-es"]) == [f"{OPUS}it-en", "a-first-try"]
    assert chosen(["a-first-try"] * 2, ["en-de", "en-fr"]) == ["a-first-try", f"{OPUS}en-fr"]
    assert hub.requests == []


def test_pulling_a_pair_tries_its_default_although_the_fallback_is_there(hub, checkpoint):
    keep(T5, "en-de")
    hub.publish(f"{OPUS}en-de", checkpoint)
    assert [bundle.name for bundle in pull_pairs(["en-de"], CPU)] == [f"{OPUS}en-de"]


@pytest.mark.parametrize("pair", ["en", "english-german", "en-de-fr", "en-en", "en-../x"])
def test_a_malformed_pair_is_refused(hub, pair):
    with pytest.raises(InputError, match="not a language pair"):
        chosen(pairs=[pair])
