"""`dragoman distil`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from dragoman.cli import flags
from dragoman.cli.several_values import taking_several
from dragoman.cli.tables import print_table
from dragoman.cli.training import (
    MaxSteps,
    Overrides,
    check_minutes,
    language_code,
    logger,
    needing_torch,
)
from dragoman.common.languages import standard_tag
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError


def register(app: typer.Typer) -> None:
    app.command(cls=taking_several({"--text": lambda values, argument: True}))(distil)


def distil(
    *,
    teacher: Annotated[
        list[str],
        typer.Option(metavar="REF", help="Any model that is served. Two go through English."),
    ],
    source: flags.Source,
    target: flags.Target,
    text: Annotated[
        list[Path], typer.Option(metavar="FILE...", help="Source text, plain or gzipped.")
    ],
    valid: Annotated[
        tuple[Path, Path], typer.Option(metavar="SRC TGT", help="Parallel text to score on.")
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder.")],
    max_minutes: Annotated[float | None, typer.Option(help="For the whole job.")] = None,
    splices: Annotated[
        int,
        typer.Option(min=0, max=100, help="For little text: new sentences to splice from each."),
    ] = 0,
    max_steps: MaxSteps = None,
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="student-micro, student-tiny or student-base. By default, to suit the hardware.",
        ),
    ] = None,
    overrides: Overrides = None,
    threads: flags.Threads = None,
) -> None:
    """Train a small, fast student on a teacher's translations. The same command resumes."""
    started = time.monotonic()
    check_minutes(max_minutes)
    if language_code(source) == language_code(target):
        raise InputError("--from and --to name the same language")
    with needing_torch():
        from dragoman_training import processes
        from dragoman_training.data.text import ParallelText
        from dragoman_training.distilling import distil as distilling
        from dragoman_training.settings import parse_overrides

    job = distilling.DistillationJob(
        teacher=teacher,
        source=language_code(source),
        target=standard_tag(target),
        text=text,
        splices=splices,
        valid=ParallelText(*valid),
        out=out,
        started=started,
        settings=EngineSettings(threads=threads),
        recipe_name=recipe,
        changes=parse_overrides(overrides or []) | ({"max_steps": max_steps} if max_steps else {}),
        max_minutes=max_minutes,
    )
    processes.hide_other_gpus()
    processes.tune_process(threads)
    with processes.join_processes() as joined:
        comparison = distilling.distil(job, joined)
    if comparison:
        logger.info("On %d validation sentences:", comparison.sentences)
        print_table(comparison.rows)
    logger.info("Next: dragoman export %s BUNDLE", out)
