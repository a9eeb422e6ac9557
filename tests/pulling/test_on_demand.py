"""`--pairs all`: models are pulled and loaded at their first request."""

import asyncio
from contextlib import closing

import pytest

from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError, UnavailableError
from dragoman.models.store import stored_path
from dragoman.text.options import TextOptions
from dragoman.translating.opening import open_service
from tests.support.bundles import parrot_bundle

pytestmark = pytest.mark.usefixtures("no_probe")

CPU = EngineSettings(device="cpu", threads=1)
T5 = "google-t5/t5-small"
PATIENCE = 60  # seconds; only a hang takes this long


@pytest.fixture
def service(mirror, firefox_folder):
    for pair in ("en-pt", "oc-en"):
        mirror.publish(pair, firefox_folder)
    parrot_bundle(stored_path(T5), name=T5, pairs=["en-de"])
    with closing(open_service([], ["all"], CPU)) as made:
        yield made


async def model_for(service, source, target, text="Hello"):
    [result] = await service.translate([text], source=source, target=target, options=TextOptions())
    return result.model


def ask(*arguments):
    return asyncio.run(model_for(*arguments))


def test_every_pair_is_listed_before_anything_is_pulled(service, mirror):
    pairs = set(service.router.pairs())
    assert {("ja", "de"), ("en", "pt"), ("oc", "ja")} <= pairs
    assert ("en", "ko") not in pairs  # Mozilla has it, but neither this mirror nor Opus-MT
    assert mirror.weight_downloads() == service.pool.loaded == []


def test_what_a_request_pulled_is_told_from_ones_own_models(service):
    parrot_bundle(stored_path("mine"), name="mine", pairs=["en-fr"])
    assert ask(service, "en", "pt") == "firefox:en-pt"
    assert [bundle.name for bundle in service.provided_bundles] == ["mine"]


def test_an_unknown_language_is_answered_with_the_known_ones(service):
    with pytest.raises(InputError, match=r"pairs served are among af, .*, zh"):
        service.router.route("en", "xx")


def test_many_first_requests_cause_one_download_and_hold_up_no_other_pair(service, mirror):
    mirror.send_weights.clear()

    async def scenario():
        waiting = [asyncio.create_task(model_for(service, "en", "pt")) for _ in range(8)]
        assert await asyncio.to_thread(mirror.weights_asked_for.wait, PATIENCE)
        waiting.pop(0).cancel()  # the request that began the download
        assert await model_for(service, "en", "de") == T5
        mirror.send_weights.set()
        assert set(await asyncio.gather(*waiting)) == {"firefox:en-pt"}

    asyncio.run(scenario())
    assert mirror.weight_downloads() == ["en-pt/tiny"]


def test_both_legs_of_a_pivot_are_pulled(service):
    assert ask(service, "oc", "pt") == "firefox:oc-en+firefox:en-pt"


def test_a_failed_pull_refuses_its_own_pair_for_a_while(service, mirror, monkeypatch):
    mirror.cut_off = True
    for _ in range(2):
        with pytest.raises(UnavailableError, match=r"no model for en-pt: .*cut off"):
            ask(service, "en", "pt")
    assert len(mirror.weight_downloads()) == 1
    assert ask(service, "en", "de") == T5
    mirror.cut_off = False
    monkeypatch.setattr("dragoman.translating.routing.model_directory.RETRY_SECONDS", -1)
    assert ask(service, "en", "pt") == "firefox:en-pt"


def test_only_a_sure_guess_fails_for_want_of_its_model(service):
    assert ask(service, "auto", "de", "Question") == T5
    with pytest.raises(UnavailableError, match="it-en"):
        ask(service, "auto", "de", "Mio fratello ha comprato la casa venerdì scorso.")


def test_a_fall_back_is_replaced_while_the_service_runs(
    service, mirror, firefox_folder, monkeypatch
):
    assert ask(service, "en", "de") == T5
    mirror.publish("en-de", firefox_folder)
    monkeypatch.setattr("dragoman.translating.routing.model_directory._FALLBACK_SECONDS", -1)

    async def until_replaced():
        while await model_for(service, "en", "de") != "firefox:en-de":
            await asyncio.sleep(0.05)

    asyncio.run(asyncio.wait_for(until_replaced(), PATIENCE))


def test_a_model_that_appears_in_the_store_is_served(service):
    with pytest.raises(InputError):
        ask(service, "en", "tlh")
    parrot_bundle(stored_path("klingon"), name="klingon", pairs=["en-tlh"])
    assert ask(service, "en", "tlh") == "klingon"


def test_without_mozilla_an_empty_store_starts_with_the_fall_back(hub, checkpoint):
    hub.publish(T5, checkpoint)
    with closing(open_service([], ["all"], CPU)) as service:
        assert [bundle.name for bundle in service.bundles] == [T5]
