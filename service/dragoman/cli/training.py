"""The commands of `dragoman_training`. Each imports it only when run, since it needs PyTorch."""

import logging
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dragoman.cli import flags
from dragoman.cli.several_values import taking_several
from dragoman.cli.streams import check_writable, open_output
from dragoman.cli.tables import print_table
from dragoman.common.languages import AUTO, normalise_code
from dragoman.errors import DragomanError, InputError
from dragoman.formats.table import format_for_name

if TYPE_CHECKING:
    from dragoman_training.adapting.before_and_after import Change
    from dragoman_training.adapting.gathering import Data

logger = logging.getLogger("dragoman.training")

_TRAINING_PACKAGES = frozenset({"torch", "tensorboard"})
_DATA = (
    "Give two text files, SRC TGT, with a sentence on each line; or memories: TMX, PO and XLIFF "
    "files, a file or folder and then its translation, and memory:NAME for a stored one."
)
_RECIPES = (
    "base, big, pre-norm, tiny, fine-tune, student-micro, student-tiny, student-base, parser, "
    "tiny-parser, pretrained-parser or table3-ROW."
)

Source = Annotated[str | None, typer.Option("--from", metavar="CODE", help="The language to read.")]
Target = Annotated[str | None, typer.Option("--to", metavar="CODE", help="The language to write.")]
Files = Annotated[
    tuple[Path, Path] | None,
    typer.Option(metavar="SRC TGT", help="Parallel text, a sentence a line, plain or gzipped."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe."),
]
MaxSteps = Annotated[int | None, typer.Option(min=1, help="End at this step.")]


class AttentionKind(StrEnum):
    ENCODER = "encoder"
    DECODER = "decoder"
    CROSS = "cross"


def register(app: typer.Typer) -> None:
    data_options = dict.fromkeys(("--train", "--valid", "--general"), _continues_data)
    app.command(cls=taking_several(data_options))(train)
    for command in (export, table3, attention):
        app.command()(command)


def train(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help=_RECIPES)],
    source: Source = None,
    target: Target = None,
    train: Annotated[list[str] | None, typer.Option(metavar="DATA", help=_DATA)] = None,
    valid: Annotated[
        list[str] | None, typer.Option(metavar="DATA", help="By default, held back from --train.")
    ] = None,
    general: Annotated[
        list[str] | None,
        typer.Option(metavar="DATA", help="Text of other kinds, to see what tuning costs."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="RUN", help="The run's folder.")] = None,
    max_steps: MaxSteps = None,
    max_minutes: Annotated[float | None, typer.Option(help="End after this long.")] = None,
    overrides: Overrides = None,
    init: Annotated[str | None, typer.Option(metavar="REF", help="A model to start from.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the settings and the model's size, and stop.")
    ] = False,
) -> None:
    """Train or fine-tune a model. The same command resumes a run that was stopped."""
    from dragoman_training import training_plan
    from dragoman_training.settings import parse_overrides

    check_minutes(max_minutes)
    if not dry_run:
        _require(**{"from": source}, to=target, train=train, out=out)
    source, language = language_code(source or "en"), language_code(target or "de")
    changes = parse_overrides(overrides or []) | ({"max_steps": max_steps} if max_steps else {})
    if dry_run:
        print(training_plan.describe(training_plan.plan(recipe, language, changes, init)))
        return

    with needing_torch():
        from dragoman_training import processes
        from dragoman_training.adapting.adapt import TrainingOrder, train_and_score

    assert target and train and out
    order = TrainingOrder(
        recipe_name=recipe,
        source=source,
        target=target,
        train=_data("--train", train),
        valid=_data("--valid", valid) if valid else None,
        general=_data("--general", general) if general else None,
        plan=training_plan.plan(recipe, language, changes, init),
        out=out,
        max_minutes=max_minutes,
    )
    processes.tune_process()
    with processes.join_processes() as joined:
        scores = train_and_score(order, joined)
    if scores:
        _report(scores)
    logger.info("Next: dragoman export %s BUNDLE", out)


def _is_memory(name: str) -> bool:
    """Whether a name is a memory or one side of it, and not a file of lines."""
    from dragoman.translating.memory.memory_names import stands_alone

    return stands_alone(name) or Path(name).is_dir() or format_for_name(name).name != "text"


def _continues_data(values: Sequence[str], argument: str) -> bool:
    from dragoman.translating.memory.memory_names import awaits_translation

    return awaits_translation(values) or _is_memory(argument)


def _data(flag: str, names: Sequence[str]) -> "Data":
    from dragoman.translating.memory.memory_names import awaits_translation
    from dragoman_training.data.text import ParallelText

    if all(map(_is_memory, names)) and not awaits_translation(names):
        return names
    if len(names) != 2 or any(map(_is_memory, names)):
        raise InputError(f"{flag} cannot take {' '.join(names)}. {_DATA}")
    return ParallelText(*map(Path, names))


def _report(changes: Sequence["Change"]) -> None:
    rows = [["", "Pairs", "BLEU before", "after", "chrF before", "after"]]
    for change in changes:
        scores = (change.before.bleu, change.after.bleu, change.before.chrf, change.after.chrf)
        rows.append([change.text, str(change.pairs), *(f"{each:.1f}" for each in scores)])
    print_table(rows)
    for change in changes:
        if change.is_worse:
            logger.warning(
                "%s, the tuned model is worse than the one that it started from: "
                "BLEU fell from %.1f to %.1f",
                *(change.text, change.before.bleu, change.after.bleu),
            )


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The folder given to train --out.")],
    bundle: Annotated[str, typer.Argument(metavar="BUNDLE", help="A folder, or a name to store.")],
    average: Annotated[
        int | None,
        typer.Option(min=1, help="Checkpoints to average. By default, as many as validate best."),
    ] = None,
) -> None:
    """Turn a run into a bundle that can be served, and check its graphs against PyTorch."""
    with needing_torch():
        from dragoman.models.store import bundle_destination
        from dragoman_training import export as exporting
        from dragoman_training.run import open_run

    destination = bundle_destination(bundle)
    exported = exporting.export(open_run(run), destination, destination.resolve().name, average)
    logger.info("Exported %s (%s)", exported.name, exported.manifest.origin)
    reference = bundle if destination != Path(bundle).expanduser() else str(exported.path)
    command = "serve" if exported.manifest.task == "translation" else "parse"
    logger.info("Next: dragoman %s --model %s", command, shlex.quote(reference))
    print(exported.path)


def table3(
    source: Source = None,
    target: Target = None,
    train: Files = None,
    valid: Files = None,
    out: Annotated[Path | None, typer.Option(help="A folder, to hold a run for each row.")] = None,
    scale: Annotated[int, typer.Option(help="Divide widths, vocabulary and batch by this.")] = 1,
    max_steps: Annotated[int | None, typer.Option(min=1, help="For base; big gets thrice.")] = None,
    rows: Annotated[
        list[str] | None, typer.Option("--row", help="A row, or a group from a to e. Default: all.")
    ] = None,
    overrides: Overrides = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the rows, and stop.")] = False,
) -> None:
    """Train the variations in the paper's Table 3, and print their scores beside the paper's."""
    with needing_torch():
        from dragoman_training import processes
        from dragoman_training import table3 as table
        from dragoman_training.data.text import ParallelText
        from dragoman_training.preparation import TrainingJob
        from dragoman_training.settings import Recipe, parse_overrides

    changes = parse_overrides(overrides or [])
    chosen = table.choose_rows(rows or [])
    recipes = {row.name: table.scaled(row, scale, max_steps, changes) for row in chosen}
    if dry_run:
        print(*table.preview(recipes), sep="\n")
        return
    _require(**{"from": source}, to=target, train=train, valid=valid, out=out)
    assert source and target and train and valid and out
    job = TrainingJob(
        recipe_name="table3",
        recipe=Recipe(),
        source=language_code(source),
        target=language_code(target),
        train=ParallelText(*train),
        valid=ParallelText(*valid),
        out=out,
    )
    processes.tune_process()
    with processes.join_processes() as joined:
        for line in table.run_table(recipes, job, joined):
            print(line, flush=True)


def attention(
    sentence: Annotated[str, typer.Argument(metavar="SENTENCE")],
    model: flags.Model,
    source: Source = None,
    target: Target = None,
    translation: Annotated[str | None, typer.Option(help="By default, the model's own.")] = None,
    kinds: Annotated[
        list[AttentionKind] | None, typer.Option("--kind", help="Default: all.")
    ] = None,
    layers: Annotated[
        list[int] | None, typer.Option("--layer", help="From 1. Default: last.")
    ] = None,
    heads: Annotated[list[int] | None, typer.Option("--head", help="From 1. Default: all.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("attention.svg"),
) -> None:
    """Draw a model's self- and cross-attention for a sentence, as an SVG file."""
    with needing_torch():
        from dragoman.pulling import obtain
        from dragoman_training import attention_maps as maps
        from dragoman_training.heat_maps import draw

    if output.suffix.lower() != ".svg":
        raise InputError(f"the picture is an SVG file, so name it {output.stem}.svg")
    check_writable(output)
    bundle = obtain(model)
    direction = maps.choose_direction(bundle, source, target)
    sites = maps.choose_sites(bundle.spec, [kind.value for kind in kinds or []], layers or [])
    grid = maps.attention_maps(bundle, direction, sentence, translation, sites, heads or [])
    with open_output(output) as stream:
        stream.write(draw(grid))
    print(output)


def _require(**given: object) -> None:
    if missing := [f"--{name}" for name, value in given.items() if not value]:
        raise InputError(f"training needs {', '.join(missing)}")


def check_minutes(max_minutes: float | None) -> None:
    if max_minutes is not None and not max_minutes > 0:
        raise InputError(f"--max-minutes must be above zero, not {max_minutes}")


def language_code(code: str) -> str:
    if not (language := normalise_code(code)).isalnum() or language == AUTO:
        raise InputError(f"{code!r} is not a language code, such as en or de")
    return language


@contextmanager
def needing_torch() -> Iterator[None]:
    if os.environ.get("RANK", "0") != "0":  # under torchrun, one process speaks for all
        logger.setLevel(logging.ERROR)
    try:
        yield
    except ImportError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _TRAINING_PACKAGES:
            raise
        raise DragomanError(
            f"this command needs {package}; in Dragoman's folder, run: pip install '.[train]'"
        ) from None
