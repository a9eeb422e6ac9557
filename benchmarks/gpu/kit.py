"""Build the folder that `make gpu-report` needs on a machine without a network.

    python -m benchmarks.gpu.kit --train train.en train.de --present freeze.txt --megabytes 60

It holds the packages that the far machine lacks, and as much of the text as then fits. That is
parallel text of at least 2,000 lines, plain or gzipped.

The onnxruntime-gpu wheel alone is about 250 MB. So 60 MiB needs a --runtime: an `onnxruntime`
folder with its dist-info, cut down to one generation of cards. One of 34 MiB, and Firefox's tiny
model, leave room for about 3,000 pairs of news.
"""

import argparse
import gzip
import lzma
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.gpu.wheels import CHECKOUT, drop_unused_data, install_missing, read_present
from dragoman.common.files import read_text, split_lines
from dragoman.errors import DragomanError, InputError
from dragoman.models.bundle import read_manifest
from dragoman.models.importers.firefox import import_firefox

_MB = 2**20
_FEWEST_PAIRS = 2000
_MOST_PAIRS = 200_000  # learning a vocabulary from more would use up the two minutes of training


def build(options: argparse.Namespace, kit: Path) -> None:
    pairs = _read_pairs(*options.train)
    (kit / "python").write_text(options.python + "\n")
    present = read_present(options.present) if options.present else {}
    if options.runtime:
        shutil.copyfile(options.runtime, kit / "runtime.tar.xz")
        present["onnxruntime-gpu"] = None
    languages = {"en", "de"}
    if options.firefox:
        with tempfile.TemporaryDirectory() as name:
            bundle = Path(name) / "bundle"
            import_firefox(options.firefox, bundle, name="firefox")
            languages.update(*read_manifest(bundle).pairs)
        _pack(options.firefox, kit / "firefox.tar.xz", without="lex.")  # a GPU uses no shortlist
    with tempfile.TemporaryDirectory() as name:
        packed = install_missing(Path(name), options.python, present, options.extras)
        drop_unused_data(Path(name), languages)
        print(f"Packing {', '.join(packed)}")
        _pack(Path(name), kit / "packages.tar.xz")
    sizes = {path.name: path.stat().st_size for path in kit.glob("*.xz")}
    sizes["the checkout"] = _checkout_size()
    room = int(options.megabytes * _MB) - sum(sizes.values())
    count = _write_text(pairs, kit, room)
    sizes[f"{count:,} sentence pairs"] = sum(path.stat().st_size for path in kit.glob("*.gz"))
    summary = ", ".join(f"{name} {size / _MB:.1f}" for name, size in sizes.items())
    if sum(sizes.values()) > options.megabytes * _MB:
        raise InputError(f"this does not fit in {options.megabytes:g} MiB: {summary}")
    print(f"{sum(sizes.values()) / _MB:.1f} MiB: {summary}")


def _read_pairs(source: Path, target: Path) -> list[tuple[str, str]]:
    sources, targets = (split_lines(_read(path)) for path in (source, target))
    if len(sources) != len(targets) or len(sources) < _FEWEST_PAIRS:
        raise InputError(f"--train needs two files of equally many lines, at least {_FEWEST_PAIRS}")
    pairs = list(zip(sources, targets, strict=True))
    return random.Random(0).sample(pairs, min(len(pairs), _MOST_PAIRS))


def _read(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else read_text(path)


def _write_text(pairs: list[tuple[str, str]], kit: Path, room: int) -> int:
    """Writes as many pairs as fit, though never too few to train on, and returns their number."""
    count = len(pairs)
    while True:
        size = 0
        for name, lines in zip(("source", "target"), zip(*pairs[:count], strict=True), strict=True):
            size += (kit / f"{name}.gz").write_bytes(
                gzip.compress(("\n".join(lines) + "\n").encode(), 6)
            )
        if size <= room or count == _FEWEST_PAIRS:
            return count
        count = max(int(0.99 * count * room / size), _FEWEST_PAIRS)


def _pack(folder: Path, archive: Path, without: str | tuple[()] = ()) -> None:
    """One archive for all files, since together they compress far better than wheels do."""
    filters = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 9}]
    with (
        lzma.open(archive, "wb", filters=filters) as stream,
        tarfile.open(fileobj=stream, mode="w", dereference=True) as files,
    ):
        files.add(
            folder,
            ".",
            filter=lambda each: None if Path(each.name).name.startswith(without) else each,
        )


def _checkout_size() -> int:
    """The size of the files that git does not ignore. Its own history is not counted."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=CHECKOUT, text=True).split("\0")
    return sum(path.stat().st_size for name in names if (path := CHECKOUT / name).is_file())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--train", nargs=2, type=Path, required=True, metavar=("ENGLISH", "OTHER"))
    add("--megabytes", type=float, default=60, help="the most for the kit and the checkout, in MiB")
    add("--present", type=Path, help="what `pip list --format=freeze` prints on the far machine")
    add("--runtime", type=Path, help="a .tar.xz of onnxruntime-gpu, in place of its large wheel")
    add("--firefox", type=Path, help="a folder with a Firefox model that reads English")
    add("--with", dest="extras", action="append", default=[], help="such as ctranslate2")
    add("--python", default="3.12", help="the far machine's version")
    add("--out", type=Path, default=Path("gpu-kit"))
    options = parser.parse_args()
    if options.out.exists() and not (options.out / "packages.tar.xz").exists():
        parser.error(f"{options.out} exists and is no kit")
    try:
        with tempfile.TemporaryDirectory() as name:
            build(options, Path(name))
            shutil.rmtree(options.out, ignore_errors=True)
            shutil.copytree(name, options.out)
    except (DragomanError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
