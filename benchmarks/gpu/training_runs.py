"""The report's parts on training: `base` for two minutes, some steps of `big`, export, serve."""

import argparse
import gzip
import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.gpu.parts import part_parser
from benchmarks.server_process import launch_server
from benchmarks.speed.clients import post_all
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import weight_shapes

_HELD_OUT = 200  # pairs, for validation
_LIMITS = {"base": ["--max-minutes", "2"], "big": ["--max-steps", "25", "--set", "compile=false"]}
_FOR_A_REHEARSAL = {"d_model": 64, "d_ff": 64, "vocabulary_size": 1000, "batch_tokens": 500}
_FOR_A_REHEARSAL |= {"encoder_layers": 1, "decoder_layers": 1, "max_steps": 8}


def main() -> None:
    parser = part_parser()
    parser.add_argument("part", choices=["base", "big", "export", "serve"])
    options = parser.parse_args()
    if options.part == "export":
        _dragoman("export", options.work / "base-run", options.work / "trained", "--average", 1)
        print("The graphs agree with PyTorch.")
    elif options.part == "serve":
        _serve(options)
    else:
        _train(options, recipe=options.part)


def _dragoman(*arguments: object) -> None:
    command = [sys.executable, "-m", "dragoman", *map(str, arguments)]
    if code := subprocess.call(command, stdout=sys.stderr):
        sys.exit(code)


def _lines(kit: Path, side: str) -> list[str]:
    return gzip.decompress((kit / f"{side}.gz").read_bytes()).decode().split("\n")[:-1]


def _train(options: argparse.Namespace, recipe: str) -> None:
    import torch

    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} sees no GPU")
    run = options.work / f"{recipe}-run"
    files: dict[str, list[Path]] = {"train": [], "valid": []}
    for side in ("source", "target"):
        lines = _lines(options.kit, side)
        for use, chosen in (("train", lines[_HELD_OUT:]), ("valid", lines[:_HELD_OUT])):
            files[use].append(options.work / f"{recipe}-{use}.{side}")
            files[use][-1].write_text("\n".join(chosen) + "\n", "utf-8")
    arguments = [
        "--train",
        *files["train"],
        "--valid",
        *files["valid"],
        "--set",
        "bleu_sentences=0",
    ]
    if options.device == "cuda":
        arguments += _LIMITS[recipe]
    else:
        arguments += [f"--set={name}={value}" for name, value in _FOR_A_REHEARSAL.items()]
    _dragoman("train", recipe, "--from", "en", "--to", "de", "--out", run, *arguments)
    _print_speed(run, options.device)


def _print_speed(folder: Path, device: str) -> None:
    from tensorboard.backend.event_processing import event_accumulator  # type: ignore[import-untyped]

    from dragoman_training.run import open_run

    run = open_run(folder)
    events = event_accumulator.EventAccumulator(str(folder / "tensorboard")).Reload()
    speeds, losses = (
        [event.value for event in events.Scalars(f"train/{name}")]
        for name in ("tokens_per_second", "loss")
    )
    speed = statistics.median(speeds[len(speeds) // 2 :])  # the first steps compile and warm up
    sides = (run.train.source, run.train.target)
    pairs = np.arange(len(run.train))
    source_tokens, target_tokens = (side.lengths(pairs).sum() for side in sides)
    rate = speed * _operations_a_token(run.model.spec, source_tokens / target_tokens)
    peak = _peak_operations(device)
    print("| Steps | Vocabulary | Loss | Target tokens/s | TFLOP/s | Share of the peak |")
    print("|---" * 6 + "|")
    print(
        f"| {len(speeds)} | {run.model.spec.target_vocabulary_size:,} "
        f"| {losses[0]:.2f} to {losses[-1]:.2f} | {speed:,.0f} | {rate / 1e12:.3g} "
        f"| {rate / peak:.0%} of {peak / 1e12:.3g} |"
    )


def _operations_a_token(spec: ModelSpec, source_per_target: float) -> float:
    """Six for each weight that a token passes, forward and back. Attention's own are left out."""
    total = float(spec.target_vocabulary_size * spec.d_model)
    for name, shape in weight_shapes(spec).items():
        if len(shape) == 2 and ".layers." in name:
            reads_source = name.startswith("encoder") or name.endswith(
                ("cross_attention.key.weight", "cross_attention.value.weight")
            )
            total += math.prod(shape) * (source_per_target if reads_source else 1)
    return 6 * total


def _peak_operations(device: str) -> float:
    """What the card does in a second on one large product of matrices, in bfloat16."""
    import torch

    size, kind = (8192, torch.bfloat16) if device == "cuda" else (1024, torch.float32)
    matrix = torch.randn(size, size, dtype=kind, device=device)

    def seconds_for(products: int) -> float:
        started = time.perf_counter()
        for _ in range(products):
            product = matrix @ matrix
        product[0, 0].item()  # waits for the device
        return time.perf_counter() - started

    seconds_for(2)  # to warm up
    return 20 * 2 * size**3 / seconds_for(20)


def _serve(options: argparse.Namespace) -> None:
    command = ["--model", str(options.work / "trained"), "--device", options.device]
    sources = sorted(_lines(options.kit, "source")[:_HELD_OUT], key=len)[20:23]
    with launch_server([*command, "--precision", "float16"], options.work / "server.log") as server:
        (reply,) = post_all(server.port, [{"q": sources, "source": "en", "target": "de"}], 1)
        info = json.loads(server.get("/info")[1])
    print(f"On {info['device']} in {info['precision']}, cuda_graphs {info['cuda_graphs']}.\n")
    for source, translation in zip(sources, reply["translatedText"], strict=True):
        print(f"- `{source}` gave `{translation[:200]}`")


if __name__ == "__main__":
    main()
