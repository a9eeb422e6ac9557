"""The commands that need PyTorch, or belong with those that do. Each imports it only when run."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from dragoman.errors import DragomanError, InputError
from dragoman.languages import normalise_code

_TRAINING_PACKAGES = frozenset({"torch", "tensorboard"})

Source = Annotated[str | None, typer.Option("--from", help="The source language's code.")]
Target = Annotated[str | None, typer.Option("--to", help="The target language's code.")]
Files = Annotated[
    tuple[Path, Path] | None,
    typer.Option(metavar="SRC TGT", help="Parallel text, a sentence a line, plain or gzipped."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; --dry-run lists them."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the settings, and stop.")]


def register(app: typer.Typer) -> None:
    for command in (train,):
        app.command(rich_help_panel="Training")(command)


def train(
    recipe: Annotated[
        str,
        typer.Argument(
            help="base, big, pre-norm, tiny, fine-tune, parser, tiny-parser or table3-ROW."
        ),
    ],
    source: Source = None,
    target: Target = None,
    train: Files = None,
    valid: Files = None,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="The run's folder.")] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="End at this step.")] = None,
    max_minutes: Annotated[float | None, typer.Option(help="End after this long.")] = None,
    overrides: Overrides = None,
    init: Annotated[str | None, typer.Option(metavar="REF", help="A model to start from.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Train a model. The same command resumes a run that was stopped."""
    if max_minutes is not None and not max_minutes > 0:
        raise InputError(f"--max-minutes must be above zero, not {max_minutes}")
    if not dry_run:
        _require(**{"from": source}, to=target, train=train, valid=valid, out=out)
    source, target = normalise_code(source or "en"), normalise_code(target or "de")
    with _training_imports():
        from dragoman_training import planning
        from dragoman_training.settings import parse_overrides

    changes = parse_overrides(overrides or []) | ({"max_steps": max_steps} if max_steps else {})
    plan = planning.plan(recipe, target, changes, init)
    if dry_run:
        typer.echo(planning.describe(plan))
        return

    with _training_imports():
        from dragoman_training import trainer
        from dragoman_training.data.text import ParallelText
        from dragoman_training.hardware import tune_process
        from dragoman_training.preparation import Job

    assert train and valid and out
    tune_process()
    job = Job(
        recipe_name=recipe,
        recipe=plan.recipe,
        init=plan.init,
        source=source,
        target=target,
        train=ParallelText(*train),
        valid=ParallelText(*valid),
        out=out,
        max_minutes=max_minutes,
    )
    trainer.train(job)
    logging.getLogger("dragoman_training").info("Next: dragoman export %s NAME", out)


def _require(**options: object) -> None:
    if missing := [f"--{name}" for name, value in options.items() if not value]:
        raise InputError(f"training needs {', '.join(missing)}")


@contextmanager
def _training_imports() -> Iterator[None]:
    # Under torchrun, one process speaks for all.
    leads = os.environ.get("RANK", "0") == "0"
    logging.getLogger("dragoman_training").setLevel(logging.INFO if leads else logging.ERROR)
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _TRAINING_PACKAGES:
            raise
        raise DragomanError(
            f"this command needs {package}; install it with: pip install '.[train]' "
            "in Dragoman's folder"
        ) from None
