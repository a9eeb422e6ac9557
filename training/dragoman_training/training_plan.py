"""A recipe, the user's changes and a starting model, settled into what will be trained."""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass

from dragoman.errors import InputError
from dragoman.models.bundle import Bundle
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import weight_shapes
from dragoman_training.borrowed_encoder import (
    DECODER_SETTINGS,
    around_encoder,
    borrows_encoder,
    parser_spec,
)
from dragoman_training.log import logger
from dragoman_training.recipes import find_recipe, for_students
from dragoman_training.settings import Architecture, Recipe

_TREE_SYMBOLS = 100  # about as many as a treebank's brackets and tags come to
_NEEDING_INIT = ("fine-tune", "pretrained-parser")


@dataclass(frozen=True)
class TrainingPlan:
    recipe: Recipe
    init: Bundle | None = None

    @property
    def spec(self) -> ModelSpec:
        """The model's spec, supposing for a new one that the text fills its vocabulary."""
        if self.init and borrows_encoder(self.recipe, self.init):
            return parser_spec(self.recipe, self.init, _TREE_SYMBOLS)
        if self.init:
            return self.init.spec
        size = self.recipe.vocabulary_size
        return self.recipe.spec(size, _TREE_SYMBOLS if self.recipe.task == "parsing" else size)


def plan(name: str, target: str, changes: Mapping[str, object], init: str | None) -> TrainingPlan:
    recipe = find_recipe(name, target)
    if "max_steps" in changes:
        changes = {"max_epochs": None, **changes}
    if init is None:
        if name in _NEEDING_INIT:
            raise InputError(f"the recipe {name} needs a model to start from: add --init REF")
        return TrainingPlan(recipe.but(**changes))
    _refuse_fixed(changes, free=DECODER_SETTINGS if recipe.pace else ())
    recipe.but(**changes)  # refuses a wrong setting before any download
    if name not in _NEEDING_INIT:
        logger.warning("%s has the learning rate of a new model; fine-tune is gentler", name)

    from dragoman.pulling import obtain  # loads the engine, which training has no other use for

    bundle = obtain(init)
    if borrows_encoder(recipe, bundle):
        return TrainingPlan(around_encoder(recipe, bundle).but(**changes), bundle)
    _refuse_fixed(changes)
    if name == "fine-tune" and bundle.spec.history == "ssru":
        recipe = for_students(recipe)
    return TrainingPlan(_shaped_like(recipe, bundle).but(**changes), bundle)


def _refuse_fixed(changes: Mapping[str, object], free: Container[str] = ()) -> None:
    fixed = [name for name in changes if name in Architecture.model_fields and name not in free]
    if fixed:
        raise InputError(f"the model given by --init fixes {', '.join(fixed)}")


def _shaped_like(recipe: Recipe, bundle: Bundle) -> Recipe:
    return recipe.but(
        **bundle.spec.model_dump(include=set(Architecture.model_fields)),
        **bundle.manifest.search.model_dump(include=set(Recipe.model_fields)),
        linearisation="in_order" if bundle.spec.pace else "brackets",
        task=bundle.manifest.task,
        vocabulary_size=bundle.spec.source_vocabulary_size,
    )


def parameter_count(spec: ModelSpec) -> int:
    return sum(math.prod(shape) for shape in weight_shapes(spec).values())


def describe(plan: TrainingPlan) -> str:
    """Each setting as `--set` takes it, and the size of the model."""
    spec = plan.spec
    derived = {"d_k": spec.d_k, "d_v": spec.d_v, "learning_rate": plan.recipe.peak_learning_rate}
    settings = plan.recipe.model_dump() | derived
    lines = [f"{name} = {str(value).lower()}" for name, value in settings.items()]
    return "\n".join([*lines, "", f"parameters: {parameter_count(spec):,}"])
