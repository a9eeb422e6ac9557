import pickle
import random

from dragoman.database import stored_memories
from dragoman.memory.entries import Entry, keys_of


def test_it_agrees_with_a_dictionary_across_batches(database, monkeypatch):
    monkeypatch.setattr(stored_memories, "_BATCH_ROWS", 7)
    chance = random.Random(1)
    entries = [
        Entry("en", chance.choice(["de", "fr"]), f"Step {chance.randrange(20)}", f"Schritt {turn}")
        for turn in range(100)
    ]
    database.memories.add("a", "other", [Entry("en", "de", "Step 1", "not this one")])
    database.memories.add("a", "steps", entries[:60])
    added = database.memories.add("a", "steps", entries[60:])

    distinct = {keys_of(entry)[0]: entry for entry in entries}
    assert added.entry_count == len(distinct)
    assert sorted(database.memories.entries("a", "steps")) == sorted(distinct.values())
    by_key = {key: entry for entry in entries for key in keys_of(entry)}
    memory = pickle.loads(pickle.dumps(database.memories.open("a", "steps")))
    assert memory.look_up([*by_key, b"unknown"]) == by_key

    database.memories.delete("a", "steps")
    assert memory.look_up(by_key) == {}
    assert [(each.name, each.entry_count) for each in database.memories.all("a")] == [("other", 1)]
