"""Records a release for the tests beside this file: what it offers, and files that it wrote.

    PYTHONPATH=RELEASE/service:RELEASE/training python tests/releases/record.py tests/releases/N

RELEASE is a checkout of the release. A folder that has been recorded is never changed.
"""

import json
import os
import random
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import offered

from dragoman import Translator

DRAGOMAN = (sys.executable, "-m", "dragoman")
STEPS = 900
# The made-up task: numbers into German, in reverse order.
NUMBERS = {"one": "eins", "two": "zwei", "three": "drei", "four": "vier", "five": "fünf"}
NUMBERS |= {"seven": "sieben", "eight": "acht", "nine": "neun"}
SETTINGS = (
    "vocabulary_size=400 encoder_layers=1 decoder_layers=1 d_model=16 d_ff=32 heads=2 dropout=0 "
    "batch_tokens=160 warmup_steps=20 learning_rate=0.01 bleu_sentences=0 checkpoint_steps=1000"
)
TRAIN = [
    *("train", "tiny", "--from", "en", "--to", "de", "--out", "run"),
    *("--train", "train.en", "train.de", "--valid", "valid.en", "valid.de"),
    *(part for setting in SETTINGS.split() for part in ("--set", setting)),
]


def write_text(stem: Path, lines: int) -> None:
    generator = random.Random(stem.name)
    sources = [generator.sample(list(NUMBERS), generator.randint(2, 5)) for _ in range(lines)]
    targets = [[NUMBERS[word] for word in reversed(words)] for words in sources]
    for suffix, side in ((".en", sources), (".de", targets)):
        stem.with_suffix(suffix).write_bytes("".join(" ".join(w) + "\n" for w in side).encode())


def write_stored_files(folder: Path) -> None:
    write_text(folder / "train", 1500)
    write_text(folder / "valid", 20)
    subprocess.run([*DRAGOMAN, *TRAIN, "--max-steps", str(STEPS)], cwd=folder, check=True)
    subprocess.run([*DRAGOMAN, "export", "run", "./bundle"], cwd=folder, check=True)
    sources = (folder / "valid.en").read_text().splitlines()
    with Translator(folder / "bundle", precision="float32") as translator:
        results = translator.translate(sources, source="en", target="de", details=True)
    translations = [
        {"source": source, "text": result.text, "score": result.segments[0].score}
        for source, result in zip(sources, results, strict=True)
    ]
    record = {"train": TRAIN, "steps": STEPS, "translations": translations}
    (folder / "record.json").write_text(json.dumps(record, indent=1))


def list_offered(bundle: Path) -> set[str]:
    facts = {*offered.commands(), *offered.variables(), *offered.python_names()}
    command = [*DRAGOMAN, "serve", "--model", bundle, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            ready = next(line for line in server.stdout if b'"message": "ready"' in line)
            with httpx.Client(base_url=json.loads(ready)["url"], trust_env=False) as client:
                return facts | {*offered.routes(client), *offered.metrics(client)}
        finally:
            server.kill()


def _without_traces(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leave out the machine's name, which TensorBoard's files hold, and its users."""
    if "tensorboard" in member.name:
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def record(out: Path) -> None:
    with TemporaryDirectory() as work, TemporaryDirectory() as store:
        os.environ["DRAGOMAN_HOME"] = store
        write_stored_files(Path(work))
        with tarfile.open(out / "stored.tar.xz", "w:xz") as archive:
            archive.add(work, arcname=".", filter=_without_traces)
        facts = list_offered(Path(work, "bundle"))
    (out / "offered.txt").write_text("".join(fact + "\n" for fact in sorted(facts)))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
