"""Compares a student with its teacher through HTTP: BLEU, speed, and where tags land.

python -m benchmarks.student SRC REFERENCE --model TEACHER --model STUDENT [--threads 1]

The text is English and German. For the tags, one word of `_WORDS` is set in bold in each sentence.
"""

import argparse
import html
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from sacrebleu.metrics.bleu import BLEU

from benchmarks.server_process import ServerProcess, launch_server
from benchmarks.speed.clients import post_all
from dragoman.common.files import read_text, split_lines

# Words that have one usual translation, and its stem. Model-labelled.
_WORDS = {
    "dog": "hund", "street": "straße", "water": "wasser", "girl": "mädchen", "table": "tisch",
    "building": "gebäude", "beach": "strand", "guitar": "gitarre", "children": "kinder",
    "blue": "blau", "black": "schwarz", "green": "grün", "yellow": "gelb", "three": "drei",
    "playing": "spiel", "sitting": "sitz", "jumping": "spring", "standing": "steh",
}  # fmt: skip
_REQUEST_SENTENCES = 100
_CLIENTS = 4
_CPU_SECONDS = "dragoman_process_cpu_seconds_total"


def translate(server: ServerProcess, texts: Sequence[str], format: str = "text") -> list[str]:
    bodies = [
        {"q": texts[at : at + _REQUEST_SENTENCES], "source": "en", "target": "de", "format": format}
        for at in range(0, len(texts), _REQUEST_SENTENCES)
    ]
    replies = post_all(server.port, bodies, _CLIENTS)
    return [text for reply in replies for text in reply["translatedText"]]


def count_right_tags(server: ServerProcess, sources: Sequence[str]) -> tuple[int, int]:
    """How many tags hold just the right word, of the translations that have that word once."""
    texts, stems = [], []
    for source in sources:
        words = html.escape(source).split()
        if word := next((w for w in _WORDS if words.count(w) == 1), None):
            texts.append(" ".join(f"<b>{each}</b>" if each == word else each for each in words))
            stems.append(_WORDS[word])
    outputs = zip(map(str.lower, translate(server, texts, "html")), stems, strict=True)
    judged = [(output, stem) for output, stem in outputs if output.count(stem) == 1]
    right = sum(bool(re.search(rf"<b>\S*{stem}\S*</b>", output)) for output, stem in judged)
    return right, len(judged)


def measure(server: ServerProcess, sources: list[str], references: list[str], tags: int) -> str:
    translate(server, sources[:10])
    started, cpu_before = time.perf_counter(), server.metric(_CPU_SECONDS)
    translations = translate(server, sources)
    seconds, cpu = time.perf_counter() - started, server.metric(_CPU_SECONDS) - cpu_before
    bleu = BLEU().corpus_score(translations, [references]).score
    right, judged = count_right_tags(server, sources[:tags])
    return (
        f"BLEU {bleu:.2f}, {len(sources) / seconds:.1f} sentences/s, "
        f"{1000 * cpu / len(sources):.2f} ms of CPU each, {right} of {judged} tags right"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs=2)
    parser.add_argument("--model", action="append", required=True)
    parser.add_argument("--threads")
    parser.add_argument("--tag-lines", type=int, default=500)
    arguments = parser.parse_args()
    sources, references = (split_lines(read_text(file)) for file in arguments.files)
    threads = ["--threads", arguments.threads] if arguments.threads else []
    for model in arguments.model:
        options = ["--model", model, "--cache-size", "0", *threads]
        with (
            tempfile.TemporaryDirectory() as folder,
            launch_server(options, Path(folder, "log")) as server,
        ):
            print(
                f"{model}: {measure(server, sources, references, arguments.tag_lines)}", flush=True
            )


if __name__ == "__main__":
    main()
