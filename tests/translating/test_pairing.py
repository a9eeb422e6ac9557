import io
import random

import pytest

from dragoman.formats.source_file import SourceFile
from dragoman.text.core.content import text_of
from dragoman.translating.pairing import alignment
from dragoman.translating.pairing.alignment import Item, align, pair_equal
from dragoman.translating.pairing.passages import pair_passages
from dragoman.translating.pairing.sketch import Sketch


def pairs(name, source, translation):
    files = [
        SourceFile(stream=io.BytesIO(text.encode()), name=name, source="en", target="de")
        for text in (source, translation)
    ]
    return [(text_of(unit.content), text_of(found)) for unit, found in pair_passages(*files)]


def items(texts):
    return [Item(Sketch.of([text], "en")) for text in texts]


def test_a_catalogue_is_paired_by_key():
    source, translation = '{"a": "Save", "b": "Quit"}', '{"own": "Eigen", "b": "Beenden"}'
    assert pairs("a.json", source, translation) == [("Quit", "Beenden")]


def test_a_fuzzy_entry_is_no_translation():
    entries = 'msgid "Save"\nmsgstr "{}"\n\n{}msgid "Quit"\nmsgstr "{}"\n'
    translation = entries.format("Sichern", "#, fuzzy\n", "Sichern")
    assert pairs("a.po", entries.format("", "", ""), translation) == [("Save", "Sichern")]


def test_a_page_is_paired_but_for_the_neighbours_of_a_missing_passage():
    source = [f"Turn screw {n} to the left." for n in range(9)]
    translation = [f"Schraube {n} nach links drehen." for n in range(9)]
    found = pairs("a.md", "\n\n".join(source), "\n\n".join(translation[:4] + translation[5:]))
    assert found == [(source[n], translation[n]) for n in (0, 1, 7, 8)]


def test_equal_strings_go_by_their_neighbours_and_may_move():
    assert pair_equal("xabxcd", "dbxc") == {2: 1, 3: 2, 4: 3, 5: 0}


@pytest.mark.parametrize("words", [3, 20], ids=["short passages", "long passages"])
def test_a_long_file_that_was_edited_throughout_takes_linear_work(monkeypatch, words):
    rng, size = random.Random(words), 2000
    old = [" ".join(f"w{rng.randrange(9999)}" for _ in range(words)) for _ in range(size)]
    new = [f"{text} too" for text in old]
    new[1500:1503] = []
    new.insert(1, "A note")
    scored, score = [], alignment._score
    monkeypatch.setattr(alignment, "_score", lambda *pair: scored.append(1) or score(*pair))
    found = align(items(old), items(new))
    assert {old[i]: new[j] for i, j in found.items()} == {
        text: f"{text} too" for text in old[:1500] + old[1503:]
    }
    assert len(scored) < 25 * size
