"""What the lexical shortlist changes and saves, on sentences and on fragments of them.

python -m benchmarks.quality.shortlist firefox:en-pt devtest.en
"""

import argparse
import random
import time
from collections.abc import Sequence
from pathlib import Path

from dragoman.common.files import read_text, split_lines
from dragoman.engine.engine import Engine
from dragoman.engine.handle import ModelHandle
from dragoman.engine.settings import EngineSettings
from dragoman.engine.tasks import SearchOptions, Tokens
from dragoman.pulling import obtain

_FRAGMENT_WORDS = (1, 2, 3, 5, 8)


def fragment(line: str, length: int, chance: random.Random) -> str:
    words = line.split()
    start = chance.randrange(max(len(words) - length, 1))
    text = " ".join(words[start : start + length]).strip(",.")
    return text[:1].upper() + text[1:]


def decode(
    handle: ModelHandle, sources: Sequence[Sequence[int]], *, shortlist: bool
) -> tuple[list[Tokens], float]:
    """Return the translations, and the milliseconds of CPU time that each took on average."""
    started = time.process_time()
    results = handle.decode(sources, SearchOptions(beam_size=1, shortlist=shortlist), bulk=True)
    seconds = time.process_time() - started
    return [best.tokens for best, *_ in results], 1000 * seconds / len(sources)


def main() -> None:
    parser = argparse.ArgumentParser(description="Decode with and without the shortlist.")
    parser.add_argument("model")
    parser.add_argument("source_file", type=Path)
    arguments = parser.parse_args()
    bundle, chance = obtain(arguments.model), random.Random(0)
    lines = split_lines(read_text(arguments.source_file))
    texts = {f"{n} words": [fragment(line, n, chance) for line in lines] for n in _FRAGMENT_WORDS}
    with Engine([bundle], EngineSettings(device="cpu", threads=1)) as engine:
        handle = engine.handle(bundle, bundle.manifest.directions[0])
        for name, items in (texts | {"whole lines": lines}).items():
            encoded = filter(None, map(bundle.source_vocabulary.encode, items))
            sources = [ids[: handle.max_source_tokens] for ids in encoded]
            listed, quick = decode(handle, sources, shortlist=True)
            whole, slow = decode(handle, sources, shortlist=False)
            changed = sum(a != b for a, b in zip(listed, whole, strict=True)) / len(sources)
            print(f"{name}: {changed:.1%} changed; {quick:.2f} ms with it, {slow:.2f} without")


if __name__ == "__main__":
    main()
