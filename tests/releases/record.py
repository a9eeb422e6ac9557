"""Records a release for the tests beside this file: one of each thing that users store with it.

    PYTHONPATH=RELEASE/service:RELEASE/training python tests/releases/record.py tests/releases/N

RELEASE is a checkout of the release. A folder that has been recorded is never changed.
"""

import json
import os
import random
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import docx
import httpx

from dragoman import Translator
from dragoman.database.database import Database
from dragoman.database.location import locate
from dragoman.database.records import month_of

DRAGOMAN = (sys.executable, "-m", "dragoman")
STEPS = 900
# The made-up task: numbers into German, in reverse order.
NUMBERS = {"one": "eins", "two": "zwei", "three": "drei", "four": "vier", "five": "fünf"}
NUMBERS |= {"seven": "sieben", "eight": "acht", "nine": "neun"}
SETTINGS = (
    "vocabulary_size=400 encoder_layers=1 decoder_layers=1 d_model=16 d_ff=32 heads=2 dropout=0 "
    "batch_tokens=160 warmup_steps=20 learning_rate=0.01 bleu_sentences=0 checkpoint_steps=1000"
)
PAIR = ("--from", "en", "--to", "de")
RECIPE = [part for setting in SETTINGS.split() for part in ("--set", setting)]
VALID = ("--valid", "valid.en", "valid.de")
TRAIN = ["train", "tiny", *PAIR, "--out", "run", "--train", "train.en", "train.de", *VALID, *RECIPE]
DISTIL = ["distil", "--teacher", "./bundle", *PAIR, "--out", "student", "--text", "train.en"]
DISTIL += [*VALID, "--threads", "1", *RECIPE]
STUDENT_STEPS = 300
PROJECT = ["translate", "project/en", *PAIR, "-o", "project/{lang}", "--model", "./bundle"]

PASSAGES = ["one two three", "four five", "seven eight nine"]
CORRECTION = "vier und fünf, von Hand"  # of the second passage, in each file
SET_ASIDE = {"source": "nine one", "correction": "neun und eins, von Hand"}
CATALOGUE_HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'

GLOSSARY = {"basket": "Warenkorb", "=sum": "Summe"}
# In the order in which they are added. The last two are varieties of one translation.
MEMORY = [
    ("en", "de", "Sign in", "Anmelden"),
    ("en-US", "de-DE", "Wait 5 seconds.", "Warte 5 Sekunden."),
    ("en", "de-CH", "The street is closed.", "Die Strasse ist gesperrt."),
    ("en", "pt-BR", "Take the bus.", "Pegue o ônibus."),
    ("en", "pt-BR", "Open the file.", "Abra o arquivo."),
    ("en", "pt-PT", "Open the file.", "Abra o ficheiro."),
]
A_CENTURY = 100 * 365 * 24 * 3600  # so that the documents do not expire


def dragoman(*arguments: object) -> str:
    command = [*DRAGOMAN, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def write_text(stem: Path, lines: int) -> None:
    generator = random.Random(stem.name)
    sources = [generator.sample(list(NUMBERS), generator.randint(2, 5)) for _ in range(lines)]
    targets = [[NUMBERS[word] for word in reversed(words)] for words in sources]
    for suffix, side in ((".en", sources), (".de", targets)):
        stem.with_suffix(suffix).write_bytes("".join(" ".join(w) + "\n" for w in side).encode())


def record_training() -> dict:
    write_text(Path("train"), 1500)
    write_text(Path("valid"), 20)
    dragoman(*TRAIN, "--max-steps", STEPS)
    dragoman("export", "run", "./bundle")
    return {"train": TRAIN, "steps": STEPS, "translations": _translations("./bundle")}


def record_distilling() -> dict:
    dragoman(*DISTIL, "--max-steps", STUDENT_STEPS)
    translations = _translations("student/distillation/student")
    return {"command": DISTIL, "steps": STUDENT_STEPS, "translations": translations}


def _translations(bundle: str) -> list[dict]:
    sources = Path("valid.en").read_text().splitlines()
    with Translator(bundle, precision="float32") as translator:
        results = translator.translate(sources, source="en", target="de", details=True)
    return [
        {"source": source, "text": result.text, "score": result.segments[0].score}
        for source, result in zip(sources, results, strict=True)
    ]


def record_project() -> dict:
    """A catalogue, a page and a Word file with a correction each, and one that was set aside."""
    source, target = Path("project/en"), Path("project/de")
    source.mkdir(parents=True)
    messages = "".join(f'\nmsgid "{each}"\nmsgstr ""\n' for each in PASSAGES)
    (source / "app.pot").write_text(CATALOGUE_HEADER + messages)
    (source / "guide.md").write_text("\n\n".join([*PASSAGES, SET_ASIDE["source"]]) + "\n")
    letter = docx.Document()
    for passage in PASSAGES:
        letter.add_paragraph(passage)
    letter.save(source / "letter.docx")
    dragoman(*PROJECT)

    *translated, last = (target / "guide.md").read_text().strip().split("\n\n")
    _replace(target / "app.po", translated[1], CORRECTION)
    _replace(target / "guide.md", translated[1], CORRECTION)
    _replace(target / "guide.md", last, SET_ASIDE["correction"])
    letter = docx.Document(target / "letter.docx")
    letter.paragraphs[1].runs[0].text = CORRECTION
    letter.save(target / "letter.docx")
    dragoman(*PROJECT)
    _replace(source / "guide.md", SET_ASIDE["source"], "two seven")
    dragoman(*PROJECT)
    return {
        "command": PROJECT,
        "passages": PASSAGES,
        "translations": [translated[0], CORRECTION, translated[2]],
        "set_aside": SET_ASIDE | {"replaced_by": "two seven"},
    }


def _replace(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))


def record_database() -> dict:
    """The server is killed at the end, so the latest changes lie in the write-ahead log."""
    with _serving() as client:
        _add_entry(client, "before-keys", MEMORY[0])
    keys = {
        "wiki": dragoman("keys", "add", "wiki", "--quota", 5_000_000, "--rate-limit", 6000),
        "former": dragoman("keys", "add", "former"),
    }
    with _serving() as client:
        client.headers["authorization"] = f"Bearer {keys['wiki']}"
        terms = "\n".join(f"{term}\t{translation}" for term, translation in GLOSSARY.items())
        fields = {"name": "Shop", "source_lang": "en", "target_lang": "de", "entries_format": "tsv"}
        glossary = client.post("/v2/glossaries", data=fields | {"entries": terms}).json()
        for entry in MEMORY:
            _add_entry(client, "shop", entry)
        client.post("/translate", json={"q": PASSAGES, "source": "en", "target": "de"})
        finished, result = _translate_document(client)
        memory = client.get("/memories/shop").json()
        dragoman("keys", "revoke", "former")
    queued = _queue_again(finished)
    return {
        "keys": keys,
        "month": month_of(time.time()),
        "characters": sum(map(len, PASSAGES)) + 2 * finished["characters"],
        "glossary": {"id": glossary["glossary_id"], "entries": GLOSSARY},
        "memory": {"entries": MEMORY, "entry_count": memory["entry_count"]},
        "documents": {"finished": finished["id"], "queued": queued, "result": result},
    }


@contextmanager
def _serving() -> Iterator[httpx.Client]:
    options = ("--model", "./bundle", "--port", "0", "--document-seconds", str(A_CENTURY))
    command = [*DRAGOMAN, "serve", "--processes", "1", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            ready = next(line for line in server.stdout if b'"message": "ready"' in line)
            hooks = {"response": [httpx.Response.raise_for_status]}
            url = json.loads(ready)["url"]
            with httpx.Client(base_url=url, trust_env=False, event_hooks=hooks) as client:
                yield client
        finally:
            server.kill()


def _add_entry(client: httpx.Client, memory: str, entry: tuple[str, ...]) -> None:
    entries = [{"source": entry[2], "target": entry[3]}]
    body = {"source": entry[0], "target": entry[1], "entries": entries}
    client.post(f"/memories/{memory}/entries", json=body)


def _translate_document(client: httpx.Client) -> tuple[dict, str]:
    Path("upload.txt").write_text(f"{PASSAGES[0]}\n\n{MEMORY[0][2]}\n")
    fields = {"source": "en", "target": "de", "memory": "shop"}
    files = {"file": ("upload.txt", Path("upload.txt").read_bytes())}
    job = client.post("/documents", data=fields, files=files).json()
    while client.get(f"/documents/{job['id']}").json()["status"] != "done":
        time.sleep(0.1)
    return job, client.get(f"/documents/{job['id']}/result").text


def _queue_again(finished: dict) -> str:
    """Stores the same upload as a job that no server has begun. It leaves the log unmerged."""
    id = "Q" * 32
    if os.fork() == 0:
        with Path("upload.txt").open("rb") as upload:
            documents = Database(locate(None)).documents
            size, job = upload.seek(0, os.SEEK_END), documents.get(finished["id"])
            waiting = {"status": "queued", "progress": 0, "attempts": 0, "started": None}
            documents.add(replace(job, id=id, size=size, warnings=(), **waiting), upload, 2**30)
            os._exit(0)
    assert os.wait()[1] == 0
    return id


def _without_traces(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leave out the machine's name, which TensorBoard's files hold, and its users."""
    if "tensorboard" in member.name:
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def record(out: Path) -> None:
    out.mkdir()
    with TemporaryDirectory() as work, chdir(work):
        os.environ["DRAGOMAN_HOME"] = "home"
        facts = record_training()
        facts["distilling"] = record_distilling()
        facts["project"] = record_project()
        facts["database"] = record_database()
        for path in Path().glob("**/onnx/*/record.json"):  # they name the folder that they lay in
            path.write_text(path.read_text().replace(work, ""))
        Path("record.json").write_text(json.dumps(facts, indent=1))
        with tarfile.open(out / "stored.tar.xz", "w:xz") as archive:
            archive.add(".", filter=_without_traces)


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute())
