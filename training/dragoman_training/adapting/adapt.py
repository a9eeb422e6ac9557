"""The whole of `dragoman train`: gather the pairs, train, and score a model that was tuned."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from dragoman.common.languages import normalise_code
from dragoman.errors import InputError
from dragoman_training import trainer
from dragoman_training.adapting.before_and_after import Change, Pairs, measure
from dragoman_training.adapting.gathering import Data, Gathering
from dragoman_training.checkpoints import Checkpoints
from dragoman_training.data.text import ParallelText
from dragoman_training.preparation import TrainingJob, check_claimable
from dragoman_training.processes import Hardware
from dragoman_training.run import PAIRS_FOLDER, exclusive
from dragoman_training.training_plan import TrainingPlan

IN_DOMAIN, GENERAL = "In the domain", "On general text"


@dataclass(frozen=True, kw_only=True)
class TrainingOrder:
    """What the command was given. Its data may not be parallel text yet."""

    recipe_name: str
    plan: TrainingPlan
    source: str
    target: str  # may name a variety, such as pt-BR
    train: Data
    valid: Data | None
    general: Data | None
    out: Path
    max_minutes: float | None

    @property
    def is_scored(self) -> bool:
        """Whether there is a score before tuning, with which to compare that after it."""
        init, recipe = self.plan.init, self.plan.recipe
        if not (init and recipe.task == "translation" and recipe.bleu_sentences):
            return False
        return (self.source, normalise_code(self.target)) in init.manifest.pairs


def train_and_score(order: TrainingOrder, hardware: Hardware) -> list[Change]:
    """Train, and score the model before and after. Only the leading process gets the scores."""
    if order.general and not order.is_scored:
        raise InputError(
            "--general compares a model before and after tuning, so it needs an --init that "
            "serves the pair, and bleu_sentences above 0"
        )
    has_begun = bool(Checkpoints(order.out).newest_first())
    gathering = Gathering(
        order.out / PAIRS_FOLDER, order.source, order.target, order.plan.init, has_begun
    )
    test_sets = _gather(order, gathering) if hardware.leads else {}
    hardware.wait_for_all()
    train, valid = gathering.locate(order.train, order.valid)
    job = TrainingJob(
        recipe_name=order.recipe_name,
        recipe=order.plan.recipe,
        init=order.plan.init,
        source=order.source,
        target=normalise_code(order.target),
        train=train,
        valid=valid,
        out=order.out,
        max_minutes=order.max_minutes,
    )
    run = trainer.train(job, hardware)
    return measure(run, job.init, test_sets) if job.init and order.is_scored and test_sets else []


def _gather(order: TrainingOrder, gathering: Gathering) -> dict[str, Pairs]:
    """Write the pairs, and return those to score on. A bad `--general` is refused now, too."""
    given = [data for data in (order.train, order.valid, order.general) if data]
    for files in (data for data in given if isinstance(data, ParallelText)):
        _ = files.survey  # refuses bad files before a folder is made for them
    with ExitStack() as held:
        if not order.valid or not all(isinstance(data, ParallelText) for data in given):
            held.enter_context(exclusive(order.out))
            check_claimable(order.out)
        test_sets: dict[str, Pairs] = {IN_DOMAIN: gathering.write(order.train, order.valid)}
        if order.general:
            test_sets[GENERAL] = gathering.read(order.general)
    return test_sets
