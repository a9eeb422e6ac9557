"""Test and measure all that needs a GPU, in under eight minutes, and write one report.

    python -m benchmarks.gpu                 # with the folder that `make gpu-kit` built
    python -m benchmarks.gpu --device cpu    # a rehearsal, with small models

This process needs only the standard library. The parts run in processes of their own, so one that
fails, crashes or hangs costs only its own results.
"""

import argparse
import os
import platform
import signal
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.gpu.parts import Part, PartResult, interrupted, run_part

CHECKOUT = Path(__file__).resolve().parents[2]
MODELS = ("base", "big", "firefox")
_IMPORTED = ("runtime", "packages")  # the kit's archives, in the order of the import path


def main() -> int:
    options = _read_arguments()
    started = time.monotonic()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: interrupted.set())
    results: list[PartResult] = []
    with tempfile.TemporaryDirectory(prefix="gpu-report-") as name:
        work = Path(name)
        variables = _unpack(options.kit, work)
        for seconds, parts in _stages(options, work):
            # Time that a stage does not use passes to the next.
            deadline = started + seconds * options.minutes / 8
            with ThreadPoolExecutor(len(parts)) as pool:
                runs = [pool.submit(run_part, p, CHECKOUT, variables, deadline) for p in parts]
            results += [run.result() for run in runs]
            _write_report(options, results, time.monotonic() - started)
            if interrupted.is_set():
                return 1
    print(f"The report is {options.report}")
    return 0 if all(result.passed for result in results) else 1


def _stages(options: argparse.Namespace, work: Path) -> list[tuple[int, list[Part]]]:
    """The parts that run side by side, with the second by which they must have ended.

    Whatever is timed, or reads the card's free memory, has the GPU to itself.
    """

    def part(title: str, module: str, *arguments: object, verbatim: bool = False) -> Part:
        shared = ("--device", options.device, "--work", work, "--kit", options.kit.resolve())
        command = ["-m", f"benchmarks.gpu.{module}", *arguments, *shared]
        return Part(title, [sys.executable, *map(str, command)], verbatim)

    doctor = Part("Doctor", [sys.executable, "-m", "dragoman", "doctor"], verbatim=True)
    untimed = [
        doctor,
        part("Tests of decoding", "correctness", "decoding", verbatim=True),
        part("Tests of training", "correctness", "training", verbatim=True),
        part("Agreement with the CPU in float32", "correctness", "agreement"),
        *(part(f"Loading {model}", "serving", "load", model) for model in MODELS),
    ]
    training_big = part("Training big", "training_runs", "big")
    return [
        (100, untimed),
        (140, [part("Speed of base", "serving", "measure", "base")]),
        (190, [part("Speed of big", "serving", "measure", "big")]),
        (215, [part("Speed of a Firefox model", "serving", "measure", "firefox")]),
        (360, [part("Training base", "training_runs", "base")]),
        (420, [training_big, part("Export", "training_runs", "export")]),
        (445, [part("Serving what was trained", "training_runs", "serve")]),
        (465, [part("Memory under load", "correctness", "memory", verbatim=True)]),
    ]


def _unpack(kit: Path, work: Path) -> dict[str, str]:
    """Unpacks the kit's archives, and returns the variables under which the parts find them."""

    def unpack(archive: Path) -> None:
        with tarfile.open(archive) as files:
            files.extractall(work / archive.name.removesuffix(".tar.xz"), filter="data")

    with ThreadPoolExecutor() as pool:
        list(pool.map(unpack, kit.glob("*.tar.xz")))
    paths = [*(work / name for name in _IMPORTED), CHECKOUT / "service", CHECKOUT / "training"]
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, [*paths, CHECKOUT])),
        "PYTHONUNBUFFERED": "1",
        "DRAGOMAN_HOME": str(work / "store"),
        "DRAGOMAN_FIREFOX_REGISTRY": "off",
        "HF_HUB_OFFLINE": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }


def _write_report(options: argparse.Namespace, results: list[PartResult], seconds: float) -> None:
    kind = "GPU report" if options.device == "cuda" else "Rehearsal of the GPU report, on a CPU"
    lines = [
        f"# {kind}\n",
        f"{time.strftime('%Y-%m-%d')}, Python {platform.python_version()}, {seconds:.0f} s.\n",
        "| Part | Result | Seconds |\n|---|---|---|",
        *(f"| {each.title} | {each.verdict} | {each.seconds:.0f} |" for each in results),
        *(f"\n## {each.title}\n\n{each.text}" for each in results),
    ]
    options.report.parent.mkdir(parents=True, exist_ok=True)
    options.report.write_text("\n".join(lines) + "\n", "utf-8")


def _read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--kit", type=Path, default=Path("gpu-kit"))
    parser.add_argument("--report", type=Path, default=Path("reports/gpu.md"))
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--minutes", type=float, default=8, help="stretches the parts' time limits")
    options = parser.parse_args()
    if not (options.kit / "packages.tar.xz").is_file():
        parser.error(f"{options.kit} is no kit; build one with `make gpu-kit`")
    built_for = (options.kit / "python").read_text().strip()
    if not platform.python_version().startswith(f"{built_for}."):
        parser.error(f"the kit is for Python {built_for}; name that with PYTHON=")
    return options


if __name__ == "__main__":
    sys.exit(main())
