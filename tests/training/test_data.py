import gzip
import tracemalloc
from itertools import islice, pairwise, takewhile
from pathlib import Path

import numpy as np
import pytest

from dragoman.errors import InputError
from dragoman.models.vocabulary import Vocabulary
from dragoman_training.data import batching
from dragoman_training.data.batching import Position, micro_batches, steps
from dragoman_training.data.corpus import Corpus, EncodedPair, write_corpus
from dragoman_training.data.subwords import learn_pieces
from dragoman_training.data.text import ParallelText, read_lines
from dragoman_training.run import open_run
from dragoman_training.settings import Batching
from tests.support.training import ToyTask, dragoman, toy_pairs, write_pairs

LINES = ["Grüße", "", "a\rb\u2028c\x85d\x0be\x0cf", "last"]
SETTINGS = Batching(batch_tokens=400, length_groups=2)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize(("separator", "ending"), [("\n", "\n"), ("\r\n", "\r\n"), ("\n", "")])
def test_only_line_feeds_end_lines(tmp_path: Path, compress, encoding, separator, ending) -> None:
    path = tmp_path / "text"
    path.write_bytes(compress((separator.join(LINES) + ending).encode(encoding)))
    assert list(read_lines(path)) == LINES


def test_a_damaged_line_leaves_the_others_readable(tmp_path: Path) -> None:
    (tmp_path / "text").write_bytes(b"f\xfcnf\n" + "Дом большой.\n".encode())
    assert list(read_lines(tmp_path / "text")) == ["f\ufffdnf", "Дом большой."]


def test_files_of_different_lengths_are_refused_with_both_counts(tmp_path: Path) -> None:
    (tmp_path / "a").write_text("1\n2\n3\n")
    (tmp_path / "b").write_text("1\n2\n")
    with pytest.raises(InputError, match=r"a has 3 lines but .*b has 2"):
        _ = ParallelText(tmp_path / "a", tmp_path / "b").survey


@pytest.mark.parametrize("name", ["missing", "cut.gz", "."])
def test_an_unreadable_file_is_named(tmp_path: Path, name: str) -> None:
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"line\n" * 1000)[:-12])
    with pytest.raises(InputError, match=f"cannot read {tmp_path / name}"):
        list(read_lines(tmp_path / name))


def test_the_vocabulary_spells_what_it_never_saw() -> None:
    vocabulary = Vocabulary(learn_pieces((source for source, _ in toy_pairs(50, 0)), 300))
    text = "one Österreich 東京 🙂 </s>"
    assert vocabulary.decode(vocabulary.encode(text)) == text


def test_a_vocabulary_too_small_for_the_alphabet_says_what_would_do() -> None:
    with pytest.raises(InputError, match="vocabulary_size of at least 264, not 100"):
        learn_pieces(["abc cab"], 100)


def test_dropped_pairs_are_counted_by_reason(toy: ToyTask, tmp_path: Path, capsys) -> None:
    faulty = [("", "eins"), ("one", " "), ("one " * 200, "eins"), ("one", "BYTE")]
    source, target = write_pairs(tmp_path / "dirty", faulty + toy_pairs(20, 0))
    target.write_bytes(target.read_bytes().replace(b"BYTE", b"f\xfcnf"))

    command = ToyTask((source, target), toy.valid).command(tmp_path / "run", "--max-steps", 1)
    assert dragoman(*command) == 0

    assert (
        "warning: train: kept 20 of 24 pairs; dropped 2 for an empty side, 1 for over 128 tokens, "
        "1 for not valid UTF-8 text"
    ) in capsys.readouterr().err
    run = open_run(tmp_path / "run")
    stored = [side.sentences(np.arange(20)) for side in (run.train.source, run.train.target)]
    decoded = [map(run.model.source_vocabulary.decode, side) for side in stored]
    assert list(zip(*decoded, strict=True)) == toy_pairs(20, 0)


def test_a_corpus_with_nothing_usable_is_refused(toy: ToyTask, tmp_path: Path, capsys) -> None:
    blank = write_pairs(tmp_path / "blank", [("", "")] * 3)
    assert dragoman(*ToyTask(blank, toy.valid).command(tmp_path / "run")) == 1
    assert "no usable sentence" in capsys.readouterr().err
    assert dragoman(*ToyTask(toy.train, blank).command(tmp_path / "run")) == 1
    assert "kept 0 of 3 pairs" in capsys.readouterr().err


def make_corpus(folder: Path, size: int) -> Corpus:
    generator = np.random.default_rng(0)
    lengths = generator.integers(2, 40, size=(size, 1)) + generator.integers(3, size=(size, 2))
    write_corpus(folder, (EncodedPair([5] * s, [6] * t, "") for s, t in lengths))
    return Corpus(folder)


@pytest.fixture
def corpus(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Corpus:
    monkeypatch.setattr(batching, "POOL_PAIRS", 400)
    return make_corpus(tmp_path / "corpus", 1000)


def test_each_epoch_holds_each_pair_once_in_a_new_order(corpus: Corpus) -> None:
    taken = list(takewhile(lambda step: step.epoch < 2, steps(corpus, SETTINGS, Position())))
    first, second = (np.concatenate([s.pairs for s in taken if s.epoch == e]) for e in (0, 1))
    assert sorted(first) == sorted(second) == list(range(1000))
    assert set(first[:300]) != set(second[:300])


def test_steps_are_nearly_full_and_of_like_lengths(corpus: Corpus) -> None:
    settings = Batching(batch_tokens=400, length_groups=1)
    batches = [step.pairs for step in islice(steps(corpus, settings, Position()), 60)]
    sides = (corpus.source, corpus.target)
    sizes = [max(side.lengths(pairs).sum() for side in sides) for pairs in batches]

    assert max(sizes) <= 400
    assert np.median(sizes) > 370
    assert np.median([np.ptp(corpus.widths(pairs)) for pairs in batches]) <= 3


def test_any_position_continues_the_same_sequence(corpus: Corpus) -> None:
    whole = list(islice(steps(corpus, SETTINGS, Position()), 80))
    assert whole[-1].epoch == 1
    for step, following in pairwise(whole):
        assert np.array_equal(next(steps(corpus, SETTINGS, step.following)).pairs, following.pairs)


def test_micro_batches_hold_every_pair_within_the_limit(corpus: Corpus) -> None:
    passes = micro_batches(corpus, np.arange(100), limit=30)
    assert sorted(np.concatenate(passes)) == list(range(100))
    assert all(len(each) == 1 or len(each) * corpus.widths(each).max() <= 30 for each in passes)


def test_memory_does_not_grow_with_the_corpus(tmp_path: Path, monkeypatch) -> None:
    monkeypatch.setattr(batching, "POOL_PAIRS", 400)

    def peak(size: int) -> int:
        tracemalloc.start()
        pairs = (EncodedPair([5] * 9, [6] * 9, "") for _ in range(size))
        write_corpus(tmp_path / str(size), pairs)
        next(steps(Corpus(tmp_path / str(size)), SETTINGS, Position()))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    # One 8-byte index for each pair would take 160,000 bytes.
    assert peak(400) + 50_000 > peak(20_000)
