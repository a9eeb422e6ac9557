"""A memory's near matches, as examples for a large model."""

import pytest

from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.file_memory import FileMemory

ENTRIES = [
    Entry("en", "de", "Delete the old passkey.", "Lösch den alten Schlüssel."),
    Entry("en", "de", "Delete the old passkey.", "Entferne den alten <g1>Passkey</g1>."),
    Entry("en", "fr", "Delete the new passkey.", "Supprimez la nouvelle clé."),
    Entry("en", "de", "It rains today.", "Heute regnet es."),
]


@pytest.fixture
def memory():
    return FileMemory(lambda: ENTRIES)


def system_prompts(large):
    return [call["messages"][0]["content"] for call in large.calls]


def test_only_its_own_near_matches_go_with_a_sentence(large, serve, memory):
    large.answer = lambda _: "Entferne den neuen Passkey."
    translate = serve(large.ref("languages=en+de"))
    assert translate("Delete the new passkey.", memory=memory).text == "Entferne den neuen Passkey."
    translate("Delete the new passkey.")  # the cache keeps the two apart
    translate("Renew this key at once.", memory=memory)
    shown, *others = system_prompts(large)
    assert '"Delete the old passkey." is "Entferne den alten Passkey."' in shown
    assert shown.count("approved") == 1
    assert ["approved" in each for each in others] == [False, False]


def test_a_reply_that_copies_an_example_is_asked_for_again_without_it(large, serve, memory):
    replies = iter(["Entferne den alten Passkey.", "Lösche den neuen Passkey."])
    large.answer = lambda _: next(replies)
    result = serve(large.ref("languages=en+de"))("Delete the new passkey.", memory=memory)
    assert result.text == "Lösche den neuen Passkey."
    assert ["approved" in each for each in system_prompts(large)] == [True, False]
