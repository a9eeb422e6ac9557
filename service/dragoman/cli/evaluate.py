"""`dragoman evaluate`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from dragoman.cli import flags
from dragoman.cli.console import progress_bar, warn
from dragoman.cli.streams import check_writable, read_parallel, write_output
from dragoman.common.languages import BLEU_TOKENIZERS, normalise_code
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError


def evaluate(
    sources: Annotated[Path, typer.Argument(metavar="SRC", help="One sentence on each line.")],
    references: Annotated[
        Path, typer.Argument(metavar="REFERENCE", help="Their translations, line for line.")
    ],
    *,
    source: flags.Source,
    target: flags.Target,
    model: flags.Models = None,
    escalate_to: flags.EscalateTo = None,
    escalate_below: flags.EscalateBelow = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also keep the translations, here.")
    ] = None,
    encoding: flags.Encoding = None,
    beam_size: flags.BeamSize = None,
    length_penalty: flags.LengthPenalty = None,
    device: flags.Device = "auto",
    precision: flags.Precision = "auto",
    threads: flags.Threads = None,
) -> None:
    """Score a model on a test set, with BLEU and chrF."""
    from dragoman.cli.translating import service_for
    from dragoman.text.options import TextOptions

    search = TextOptions(beam_size=beam_size, length_penalty=length_penalty, split_sentences=False)
    texts, expected = read_parallel(sources, references, encoding)
    if not texts:
        raise InputError(f"{sources} is empty")
    if output:
        check_writable(output)
    settings = EngineSettings(device=device, precision=precision, threads=threads)
    opened = service_for(source, [target], model, settings, escalate_to, escalate_below)
    with opened as service, progress_bar() as progress:
        work = service.translate(
            texts, source=source, target=target, options=search, on_progress=progress
        )
        results = asyncio.run(work)

    translations = [result.text.replace("\n", " ") for result in results]
    if warned := sum(bool(result.warnings) for result in results):
        warn(f"{warned} of {len(results)} lines had warnings; `translate --lines` shows them")
    if output:
        write_output(output, "".join(f"{line}\n" for line in translations))
    print(*score(translations, expected, normalise_code(target)), sep="\n")


def score(translations: Sequence[str], references: Sequence[str], language: str) -> list[str]:
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

    lines = []
    for metric in (BLEU(tokenize=BLEU_TOKENIZERS.get(language)), CHRF()):
        result = metric.corpus_score(translations, [references])
        lines.append(f"{result.name} = {result.score:.2f}  {metric.get_signature()}")
    return lines
