"""Which entry a request gets, where a memory holds several varieties of a language."""

import pytest

from dragoman.errors import InputError
from dragoman.translating.memory import candidates
from dragoman.translating.memory.entries import LONGEST_ENTRY, Entry
from dragoman.translating.memory.file_memory import FileMemories
from dragoman.translating.memory.tmx import write_tmx
from tests.support.capitals import with_memory


@pytest.fixture
def translate(tmp_path):
    def translate(entries, text, target, source="en"):
        (tmp_path / "m.tmx").write_bytes(b"".join(write_tmx(Entry(*each) for each in entries)))
        return with_memory(
            FileMemories().get([str(tmp_path / "m.tmx")], "en", "de"), text, source, target
        ).text

    return translate


@pytest.mark.parametrize(
    ("held", "asked", "expected"),
    [
        ("pt-BR pt-PT pt", "pt-BR", "pt-BR"),
        ("pt-BR pt-PT pt", "PT_pt", "pt-PT"),
        ("pt-BR pt-PT pt", "pb", "pt-BR"),
        ("pt-BR pt-PT pt", "pt", "pt"),
        ("pt-BR pt", "pt-PT", "pt"),
        ("pt-BR", "pt-PT", "pt-BR"),
        ("pt-PT", "pt", "pt-PT"),
        ("de-DE de-CH", "de", "de-DE"),
        ("zh-CN zh-SG zh-TW", "zh-Hans", "zh-CN"),
        ("zh-CN zh-HK zh-TW", "zh-Hant", "zh-TW"),
        ("zh-CN zh-HK zh-TW", "zh-Hant-HK", "zh-HK"),
        ("sr-Latn sr-Cyrl", "sr-Latn-RS", "sr-Latn"),
        ("sr-Cyrl", "sr-Latn", "OPEN"),
    ],
)
def test_the_nearest_variety_wins_in_any_order(translate, held, asked, expected):
    entries = [("en", code, "Open", code) for code in held.split()]
    assert translate(entries, "Open", asked) == translate(entries[::-1], "Open", asked) == expected


def test_of_equals_the_later_wins(translate):
    entries = [("en", code, "Open", f"{code}{n}") for n, code in enumerate(["es-MX", "es-AR"] * 2)]
    assert translate(entries, "Open", "es") == "es-AR3"
    assert translate(entries[:3], "Open", "es") == "es-MX2"


def test_a_source_variety_counts_if_it_is_asked_for(translate):
    entries = [("en-GB", "de", "Chips", "Pommes"), ("en-US", "de", "Chips", "Chips!")]
    results = [translate(entries, "Chips", "de", source) for source in ("en-GB", "en-US", "en")]
    assert results == ["Pommes", "Chips!", "Chips!"]


def test_the_right_region_wins_over_the_very_text_and_over_a_longer_one(translate):
    entries = [
        ("en", "pt-BR", "Open 5 files.", "Abra 5 arquivos."),
        ("en", "pt-PT", "Open 7 files.", "Abra 7 ficheiros."),
        ("en", "pt-PT", "Hi. Open 7 files.", "Olá. Abra 7 ficheiros."),
    ]
    assert translate(entries, "Open 7 files.", "pt-BR") == "Abra 7 arquivos."
    assert translate(entries, "Open 7 files.", "pt") == "Abra 7 ficheiros."
    assert translate(entries, "Hi. Open 7 files.", "pt-BR") == "HI. Abra 7 arquivos."


def test_a_request_reads_only_so_much_of_a_memory(translate, monkeypatch):
    monkeypatch.setattr(candidates, "_MOST_CHARACTERS", LONGEST_ENTRY)
    entries = [("en", code, "Hi", "a" * 60_000) for code in ("es-MX", "es-AR")]
    with pytest.raises(InputError, match="split it"):
        translate(entries, "Hi", "es")
