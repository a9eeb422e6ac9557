"""The source text as sentences, dealt into pools by their hashes.

One hash does three jobs. Equal sentences meet in one pool, which is small enough to be held in
memory. Each pool is a fair sample of all the files, so a teacher that runs out of time has seen
all kinds of text. And a sentence keeps its pool when more text is added.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import sentencex
from tqdm import tqdm

from dragoman.common.atomic import atomic_folder
from dragoman.text.sentence.masking import STYLES
from dragoman_training.data.text import read_lines
from dragoman_training.distilling.splicing import splice

POOLS = 64  # part of a run's format

_LONGEST_SENTENCE = 1000  # characters; anything longer is a list or a table
_STAND_IN_EVERY = 25  # one sentence in so many is also translated with stand-ins for some words
_MOST_STAND_INS = 3
_LONG_WORD = re.compile(r"(?<!\S)[^\W\d_]{4,}+(?![\w'’-])")


def deal(
    files: Sequence[Path], language: str, folder: Path, withheld: Iterable[str], splices: int = 0
) -> int:
    """Write the files' sentences into pools, but for those `withheld`. Returns how many differ."""
    unwanted = set(_sentences(withheld, language))
    lines = (line for file in files for line in read_lines(file))
    with atomic_folder(folder) as new:
        with ExitStack() as stack:
            pools = [stack.enter_context(_path(new, pool).open("wb")) for pool in range(POOLS)]
            shown = tqdm(lines, "Reading the text", leave=False, disable=None, unit=" lines")
            for sentence in _sentences(shown, language):
                if sentence not in unwanted:
                    for each in _with_variant(sentence):
                        pools[_hash(each) % POOLS].write(each.encode() + b"\n")
        return sum(_finish_pool(new, pool, splices, unwanted) for pool in range(POOLS))


def read_pool(folder: Path, pool: int) -> list[str]:
    return _path(folder, pool).read_bytes().decode().split("\n")[:-1]


def _sentences(lines: Iterable[str], language: str) -> Iterator[str]:
    """Split text into sentences, since a student is served one at a time."""
    for line in lines:
        if "\ufffd" in line or "\0" in line:
            continue
        for sentence in sentencex.segment(language, " ".join(line.split())):
            if len(sentence) <= _LONGEST_SENTENCE and any(map(str.isalpha, sentence)):
                yield sentence.strip()


def _with_variant(sentence: str) -> Iterator[str]:
    """The sentence, and now and then a copy with `X1` and `X2` in place of its longest words.

    Serving shows a model such stand-ins for placeholders and addresses. Ordinary text has none,
    so a student would never learn to copy them.
    """
    yield sentence
    draw, choice = divmod(_hash(sentence) // POOLS, _STAND_IN_EVERY)
    if choice:
        return
    words = sorted(_LONG_WORD.finditer(sentence), key=lambda word: -len(word[0]))
    count = min(1 + draw % _MOST_STAND_INS, len(words) // 2)
    hidden = sorted(word.span() for word in words[:count])
    for number, (start, end) in reversed(list(enumerate(hidden, 1))):
        sentence = sentence[:start] + STYLES[0].format(number) + sentence[end:]
    yield sentence


def _finish_pool(folder: Path, pool: int, splices: int, unwanted: set[str]) -> int:
    """Drop the repeats, add splices of the pool's own sentences, and shuffle."""
    given = set(read_pool(folder, pool))
    # Joining two with stand-ins could give X1 twice, which serving never shows a model.
    plain = sorted(each for each in given if STYLES[0].format(1) not in each) if splices else []
    spliced = {each for each in splice(plain, splices) if len(each) <= _LONGEST_SENTENCE}
    sentences = sorted(given | (spliced - unwanted), key=_hash)
    _path(folder, pool).write_bytes("".join(f"{each}\n" for each in sentences).encode())
    return len(sentences)


def _hash(sentence: str) -> int:
    return int.from_bytes(hashlib.blake2b(sentence.encode(), digest_size=8).digest())


def _path(folder: Path, pool: int) -> Path:
    return folder / f"{pool:02}.txt"
