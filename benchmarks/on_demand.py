"""Measures `--pairs all`: the first translation of a new pair, and memory over many models.

python -m benchmarks.on_demand FOLDER [--models 20] [--memory-mb 600]

FOLDER holds one Firefox model from English. A mirror on loopback offers it under many pairs.
"""

import argparse
import gzip
import hashlib
import json
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

from benchmarks.mirror import serve_folder
from benchmarks.server_process import ServerProcess, launch_server
from dragoman.pulling.published import firefox_models

_KEYS = {"model": "model", "vocab": "vocab", "lex": "lexicalShortlist"}
_SENTENCE = "On day {} the committee agreed that the new bridge should open before the winter."


@contextmanager
def mirror(model: Path, targets: Sequence[str], folder: Path) -> Iterator[str]:
    files: dict[str, dict[str, str]] = {}
    for file in model.iterdir():
        content = file.read_bytes()
        (folder / f"{file.name}.gz").write_bytes(gzip.compress(content, 6))
        digest = hashlib.sha256(content).hexdigest()
        key = _KEYS[file.name.partition(".")[0]]
        files[key] = {"path": f"{file.name}.gz", "uncompressedHash": digest}
    entry = {"architecture": "tiny", "releaseStatus": "Release", "sourceLanguage": "en"}
    models = {f"en-{to}": [{**entry, "targetLanguage": to, "files": files}] for to in targets}
    (folder / "models.json").write_text(json.dumps({"baseUrl": ".", "models": models}))
    with serve_folder(folder) as url:
        yield f"{url}/models.json"


def seconds_to_translate(server: ServerProcess, target: str, days: range) -> float:
    """A request that fails raises, and ends the run."""
    body = {"q": [_SENTENCE.format(day) for day in days], "source": "en", "target": target}
    headers = {"Content-Type": "application/json"}
    start = time.perf_counter()
    with urlopen(Request(f"{server.url}/translate", json.dumps(body).encode(), headers)) as reply:
        assert json.load(reply)["model"] == f"firefox:en-{target}"
    return time.perf_counter() - start


def peak_mebibytes(server: ServerProcess) -> float:
    """Read the high-water mark that Linux keeps, which misses no short peak."""
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure pulling and loading on demand.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=int, default=20)
    parser.add_argument("--memory-mb", default="600")
    arguments = parser.parse_args()
    targets = [to for source, to in firefox_models() if source == "en"][: arguments.models]
    options = ["--pairs", "all", "--memory-mb", arguments.memory_mb]
    with (
        tempfile.TemporaryDirectory() as name,
        mirror(arguments.folder, targets, Path(name)) as url,
    ):
        variables = {"DRAGOMAN_HOME": f"{name}/store", "DRAGOMAN_FIREFOX_REGISTRY": url}
        with launch_server(options, Path(name, "log"), variables) as server:
            rounds = {"Pulled": range(1), "From the store, 40 sentences": range(1, 41)}
            for label, days in rounds.items():
                times = [seconds_to_translate(server, target, days) for target in targets]
                print(
                    f"{label}: first {times[0]:.2f} s, median {statistics.median(times):.2f} s, "
                    f"longest {max(times):.2f} s; peak memory {peak_mebibytes(server):.0f} MiB"
                )
        print(f"Models unloaded: {Path(name, 'log').read_text().count('unloading')}")


if __name__ == "__main__":
    main()
