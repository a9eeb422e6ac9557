"""The paper's Table 3 at a chosen scale: train each variation, score it, and compare."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman_training.engine_search import search
from dragoman_training.export import export
from dragoman_training.log import logger
from dragoman_training.model.transformer import Transformer
from dragoman_training.preparation import TrainingJob
from dragoman_training.processes import Hardware
from dragoman_training.recipes import TABLE_3, Variation, base
from dragoman_training.run import Run
from dragoman_training.settings import Recipe
from dragoman_training.trainer import train
from dragoman_training.training_plan import parameter_count
from dragoman_training.validation_scores import bleu, losses, perplexity

SCALES = (1, 2, 4, 8, 16)  # at 16, the smallest heads have one dimension left
_COLUMNS = ("row", "parameters", "steps", "PPL", "paper's PPL", "BLEU", "paper's BLEU")
_WIDTHS = (20, 12, 7, 9, 12, 6, 13)


@dataclass(frozen=True)
class Score:
    perplexity: float
    bleu: float


def choose_rows(names: Sequence[str]) -> list[Variation]:
    """The rows with these names or group letters, or all of them."""

    def matches(row: Variation, name: str) -> bool:
        return name.lower() in (row.name, row.name.partition("-")[0])

    for name in names:
        if not any(matches(row, name) for row in TABLE_3):
            known = ", ".join(row.name for row in TABLE_3)
            raise InputError(f"Table 3 has no row {name!r}; give a to e, or one of {known}")
    return [row for row in TABLE_3 if not names or any(matches(row, name) for name in names)]


def scaled(row: Variation, scale: int, steps: int | None, changes: Mapping[str, object]) -> Recipe:
    """A row with its widths, vocabulary and batch divided by `scale`, and base run for `steps`.

    Warm-up keeps its share of base's steps, and big still gets three times as many.
    """
    if scale not in SCALES:
        raise InputError(f"--scale must be one of {', '.join(map(str, SCALES))}, not {scale}")
    paper = row()
    sizes = paper.model_dump(include={"d_model", "d_ff", "d_k", "vocabulary_size", "batch_tokens"})
    narrow = paper.but(**{name: size // scale for name, size in sizes.items() if size})
    share = (steps or base().max_steps) / base().max_steps
    return narrow.but(
        max_steps=round(paper.max_steps * share),
        warmup_steps=max(round(paper.warmup_steps * share), 1),
        # The formula would answer a shorter warm-up with a higher peak, until training diverged.
        learning_rate=narrow.peak_learning_rate,
    ).but(**changes)


def preview(recipes: Mapping[str, Recipe]) -> Iterator[str]:
    yield _line(*_COLUMNS)
    for row in choose_rows(list(recipes)):
        recipe = recipes[row.name]
        size = parameter_count(recipe.spec(recipe.vocabulary_size, recipe.vocabulary_size))
        yield _row_line(row, size, recipe.max_steps, None)


def run_table(recipes: Mapping[str, Recipe], job: TrainingJob, hardware: Hardware) -> Iterator[str]:
    """The table's lines, each as soon as it is known. `job` gives the data and the folder."""
    if hardware.leads:
        yield _line(*_COLUMNS)
    run = None
    for row in choose_rows(list(recipes)):
        logger.info("Row %s", row.name)
        name, recipe, out = f"table3-{row.name}", recipes[row.name], job.out / row.name
        run = train(replace(job, recipe_name=name, recipe=recipe, out=out, sibling=run), hardware)
        if hardware.leads:
            size = parameter_count(run.model.spec)
            yield _row_line(row, size, recipe.max_steps, _score(run, hardware))


def _score(run: Run, hardware: Hardware) -> Score:
    """Score as the paper does: on the validation set, by beam search, with no averaging."""
    bundle = export(run, run.path / "bundle", run.record.recipe_name, average=1)
    _, surprise = losses(Transformer.from_bundle(bundle).to(hardware.device), run)
    sources = run.valid.source.sentences(np.arange(len(run.valid), dtype=np.int64))
    # int8 might hurt one row more than another.
    beams = search(
        bundle, [ids[:-1].tolist() for ids in sources], EngineSettings(precision="float32")
    )
    outputs = [bundle.target_vocabulary.decode(beam[0].tokens) for beam in beams]
    language = bundle.manifest.directions[0].target
    return Score(perplexity(surprise), bleu(outputs, run.valid.references(), language))


def _row_line(row: Variation, parameters: int, steps: int, score: Score | None) -> str:
    ours = (f"{score.perplexity:.2f}", f"{score.bleu:.1f}") if score else ("-", "-")
    paper = (f"{row.perplexity:.2f}", f"{row.bleu:.1f}")
    return _line(row.name, f"{parameters:,}", str(steps), ours[0], paper[0], ours[1], paper[1])


def _line(name: str, *cells: str) -> str:
    figures = (cell.rjust(width) for cell, width in zip(cells, _WIDTHS[1:], strict=True))
    return " ".join([name.ljust(_WIDTHS[0]), *figures])
