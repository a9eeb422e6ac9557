"""The index for near matches, against a comparison with every entry."""

import random

import pytest

from dragoman.database import stored_memories
from dragoman.translating.memory import file_memory, near_index
from dragoman.translating.memory.entries import Entry
from dragoman.translating.memory.file_memory import FileMemory
from dragoman.translating.memory.near_matches import difference, similarity, words_of
from tests.support.databases import database, database_url, postgresql  # noqa: F401

WORDS = [a + b for a in "bdfgklm" for b in ("a", "ei", "ou")]


def sentence(chance):
    weights = [1 / rank for rank in range(1, len(WORDS) + 1)]
    return " ".join(chance.choices(WORDS, weights, k=chance.randrange(1, 9)))


@pytest.fixture
def entries(monkeypatch):
    """Enough for several segments, for lists and bitmaps, and for words that share a bucket."""
    for name, value in {"SEGMENT": 256, "_BITMAP_BYTES": 32, "BUCKETS": 64}.items():
        monkeypatch.setattr(near_index, name, value)
    monkeypatch.setattr(near_index, "_SEGMENTS_AT_ONCE", 3)
    for module in (stored_memories, file_memory):
        monkeypatch.setattr(module, "WORDS_AT_ONCE", 300)
    monkeypatch.setattr(stored_memories, "BATCH_ROWS", 100)
    chance = random.Random(0)
    return [Entry("en", chance.choice(["de", "fr"]), sentence(chance), f"{n}") for n in range(900)]


def check(memory, entries):
    latest = {entry.source: entry for entry in entries if entry.target_language == "de"}
    chance, matched = random.Random(1), 0
    for text in (sentence(chance) for _ in range(40)):
        scores = {each: similarity(text.split(), each.source.split()) for each in latest.values()}
        best = sorted((score for score in scores.values() if score >= 0.6), reverse=True)[:3]
        assert [scores[each] for each in memory.near(text, "en", "de", 3)] == best
        matched += bool(best)
    assert matched > 20


def test_a_stored_memory_finds_the_best(database, entries):  # noqa: F811
    for part in (entries[:500], entries[500:501], entries[501:]):
        database.memories.add("a", "m", part)
    size = database.memories.open("a", "m").size
    database.memories.add("a", "m", entries)
    memory = database.memories.open("a", "m")
    assert memory.size == size  # importing the same again adds nothing to the index
    deleted = memory.numbered(range(0, size, 25))
    for record in deleted:
        database.entries.delete("a", "m", record.id, None)
    gone = {record.entry[:3] for record in deleted}
    check(memory, [entry for entry in entries if entry[:3] not in gone])


def test_a_memory_of_files_finds_the_best(entries):
    check(FileMemory(lambda: entries), entries)


def test_words_are_compared_without_what_may_vary():
    assert words_of("<b>Wait</b> 5 days, {name}!") == words_of("wait 1,200 DAYS %s")
    assert similarity(words_of("删除旧文件"), words_of("删除新文件。")) == 0.8


def test_a_difference_holds_both_texts():
    chance = random.Random(2)
    for old, new in ((sentence(chance) + ".", sentence(chance)) for _ in range(50)):
        changes = difference(old, new)
        assert "".join(text for kind, text in changes if kind != "added") == old
        assert "".join(text for kind, text in changes if kind != "removed") == new
