"""Measure Dragoman beside Bergamot or CTranslate2, on the same weights and cores in the same run.

    python -m benchmarks.speed text newstest2014.en newstest2014.de

Each result is printed, and added to the report as a line of JSON. Needs Linux and an idle machine.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.speed import synthetic
from benchmarks.speed.cached_request import cached_rows
from benchmarks.speed.chart import draw
from benchmarks.speed.flood import flood_rows
from benchmarks.speed.loads import LOADS
from benchmarks.speed.real_text import SideBySide
from benchmarks.speed.scripted_device import device_use
from dragoman.engine.machine import hardware
from dragoman.errors import DragomanError


def main() -> None:
    options = _read_arguments()
    if options.command == "chart":
        draw([*map(json.loads, options.report.read_text().splitlines())], options.image)
        return
    cpu = f"{hardware.usable_cores()} x {hardware.cpu_name()} {hardware.cpu_features()}"
    print(cpu)
    options.report.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work, options.report.open("a", buffering=1) as report:
        for row in options.measure(options, Path(work)):
            print(", ".join(f"{name}: {value}" for name, value in row.items()), flush=True)
            print(json.dumps(row | {"cpu": cpu}), file=report)


def _read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--report", type=Path, default=Path("reports/benchmark.jsonl"))
    commands = parser.add_subparsers(dest="command", required=True)

    text = commands.add_parser("text", help="a real model on a test set, on the CPU")
    text.set_defaults(measure=lambda options, work: SideBySide(options, work).rows())
    text.add_argument("source_file", type=Path)
    text.add_argument("reference_file", type=Path)
    text.add_argument("--model", default="google-t5/t5-small")
    text.add_argument("--from", dest="source", default="en")
    text.add_argument("--to", dest="target", default="de")
    text.add_argument("--beam-size", type=int, help="by default, the model's")
    text.add_argument(
        "--bergamot",
        type=Path,
        metavar="PYTHON",
        help="compare with this Python's bergamot; --model is then a folder",
    )
    text.add_argument("--repeat", type=int, default=1, help="go through the test set n times")
    text.add_argument("--every", type=int, default=1, help="use every nth sentence")
    text.add_argument("--loads", nargs="+", choices=LOADS, default=list(LOADS))
    text.add_argument("--word-file", type=Path, help="a document to append the Word load's text to")
    text.add_argument("--base-memory", action="store_true", help="random weights of that size")
    text.add_argument("--rounds", type=int, default=3, help="turns that each engine takes")
    text.add_argument(
        "--peer",
        dest="peers",
        action="append",
        help="its setting, as a report names it; else swept",
    )
    text.add_argument(
        "--variant",
        dest="variants",
        action="append",
        default=[""],
        help='options for a further run of the server, as in --variant="--no-shortlist"',
    )
    text.add_argument("--vmap-corpus", type=Path, help="target text for CTranslate2's shortlist")

    forced = commands.add_parser("forced", help="the paper's model with random weights")
    forced.set_defaults(measure=synthetic.forced_lengths)
    forced.add_argument("size", choices=synthetic.SIZES)
    forced.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    forced.add_argument("--sentences", type=int)

    cached = commands.add_parser("cached", help="a cached request's CPU time, and bare uvicorn's")
    cached.set_defaults(measure=cached_rows)
    flood = commands.add_parser("flood", help="clients that ask again at once, and /health")
    flood.set_defaults(measure=flood_rows)
    flood.add_argument("source_file", type=Path)
    flood.add_argument("--clients", type=int, default=2000)
    flood.add_argument("--seconds", type=float, default=20, help="of each load")
    for served in (cached, flood):
        served.add_argument("--model", default="firefox:en-de")
        served.add_argument("--from", dest="source", default="en")
        served.add_argument("--to", dest="target", default="de")
        served.add_argument("--options", default="", help='as in --options="--processes 2"')

    host = commands.add_parser("host", help="how busy the host keeps a scripted GPU")
    host.set_defaults(measure=device_use)

    commands.add_parser("chart", help="draw the report").add_argument("image", type=Path)
    return parser.parse_args()


if __name__ == "__main__":
    try:
        main()
    except DragomanError as error:
        raise SystemExit(f"error: {error}") from None
