"""From what the user asked for to a run folder: a new one, or the one to resume."""

import logging
import os
import shutil
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from dragoman.common.atomic import atomic_file
from dragoman.errors import InputError
from dragoman.models.bundle import WEIGHTS_FILE, Bundle
from dragoman.models.manifest import Direction, Manifest, VocabularyFiles
from dragoman.models.vocabulary import Vocabulary
from dragoman.translating.routing.router import directions_by_pair
from dragoman_training.borrowed_encoder import borrows_encoder, parser_spec, source_vocabulary_files
from dragoman_training.checkpoints import Checkpoints
from dragoman_training.data.corpus import PairEncoder, write_corpus
from dragoman_training.data.subwords import learn_pieces, learn_symbols, sample
from dragoman_training.data.text import ParallelText
from dragoman_training.log import logger
from dragoman_training.parsing import in_order
from dragoman_training.run import (
    DISTILLATION_FOLDER,
    INIT_FILE,
    LOCK_FILE,
    PAIRS_FOLDER,
    RUN_FILE,
    Run,
    RunRecord,
    open_run,
    tokenizer_files,
)
from dragoman_training.settings import Architecture, Batching, Recipe

_PREPARING = ".preparing"  # marks a folder as ours until it has its run.json
_JOINT, _SOURCE, _TARGET = "joint.spm", "source.spm", "target.spm"
_SOURCE_IDS = "source.json"
_USUAL_SHARE_KEPT = 0.9  # less suggests a mistake, such as a file in Latin-1


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    """What `dragoman train` was asked to do."""

    recipe_name: str
    recipe: Recipe
    source: str
    target: str
    train: ParallelText
    valid: ParallelText
    out: Path
    init: Bundle | None = None
    max_minutes: float | None = None
    sibling: Run | None = None  # a run whose vocabulary and encoded data may serve this one too
    restart_advice: str = "choose another --out"

    @property
    def digests(self) -> tuple[str, str]:
        return self.train.survey.digest, self.valid.survey.digest


def prepare(job: TrainingJob) -> Run:
    if not job.recipe.init_share:
        return _open_or_create(job)
    if not job.init or borrows_encoder(job.recipe, job.init):
        raise InputError("init_share needs an --init whose whole model is tuned")
    run = _open_or_create(job)
    if not (job.out / INIT_FILE).exists():
        with atomic_file(job.out / INIT_FILE) as temporary:
            shutil.copyfile(job.init.path / WEIGHTS_FILE, temporary)
    return run


def _open_or_create(job: TrainingJob) -> Run:
    if not (job.out / RUN_FILE).exists():
        return _create(job)
    run = open_run(job.out)
    if not (conflicts := _conflicts(run.record, job)):
        return _with_recipe(run, job.recipe)
    if not Checkpoints(job.out).newest_first():
        return _create(job)  # nothing was learned, so nothing is lost
    raise InputError(
        f"{job.out} holds a run with {', '.join(conflicts)}; repeat its command to resume it, "
        f"or {job.restart_advice}"
    )


def _conflicts(record: RunRecord, job: TrainingJob) -> list[str]:
    """How a job differs from a run, in ways that resuming can't absorb."""
    fixed = (*Architecture.model_fields, *Batching.model_fields)
    old, new = record.recipe.model_dump(), job.recipe.model_dump()
    conflicts = [f"{name}={old[name]}" for name in fixed if old[name] != new[name]]
    direction = record.manifest.directions[0]
    if (direction.source, direction.target) != (job.source, job.target):
        conflicts.append(f"--from {direction.source} --to {direction.target}")
    if record.init != (job.init.name if job.init else None):
        conflicts.append(f"--init {record.init}" if record.init else "no --init")
    if (record.train_digest, record.valid_digest) != job.digests:
        conflicts.append("other data")
    return conflicts


def _with_recipe(run: Run, recipe: Recipe) -> Run:
    """Take on the settings that may change on resuming, such as `max_steps`."""
    if run.recipe.max_epochs is None:  # a run that began without that limit is not cut short
        recipe = recipe.but(max_epochs=None)
    if recipe == run.recipe:
        return run
    for (name, old), (_, new) in zip(run.recipe, recipe, strict=True):
        if old != new:
            logger.info("%s changes from %s to %s", name, old, new)
    manifest = run.record.manifest.model_copy(update={"search": recipe.search})
    run = Run(run.path, run.record.model_copy(update={"recipe": recipe, "manifest": manifest}))
    run.save()
    return run


def _create(job: TrainingJob) -> Run:
    _claim(job.out)
    donor = job.sibling if job.sibling and _encodes_alike(job.sibling, job) else None
    if job.init and borrows_encoder(job.recipe, job.init):
        manifest = _new_parser(job, job.init)
    elif job.init:
        manifest = _adopt_model(job, job.init)
    else:
        manifest = _new_model(job, tokenizer_files(donor.model) if donor else _learn_tokenizer(job))
    record = RunRecord(
        recipe_name=job.recipe_name,
        recipe=job.recipe,
        manifest=manifest,
        init=job.init.name if job.init else None,
        train_digest=job.digests[0],
        valid_digest=job.digests[1],
    )
    run = Run(job.out, record)
    if donor:
        shutil.copytree(
            donor.path / "data", job.out / "data", copy_function=_link, dirs_exist_ok=True
        )
    else:
        _encode(run, "valid", job.valid)
        _encode(run, "train", job.train)
    run.save()  # last, so that a run.json means that all else is there
    (job.out / _PREPARING).unlink()
    return run


def _encodes_alike(run: Run, job: TrainingJob) -> bool:
    fields = {"task", "vocabulary_size", "max_length", "linearisation"}
    return (
        not (job.init or run.record.init)
        and (run.record.train_digest, run.record.valid_digest) == job.digests
        and run.recipe.model_dump(include=fields) == job.recipe.model_dump(include=fields)
    )


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:  # some file systems have no hard links
        shutil.copyfile(source, destination)


def check_claimable(folder: Path) -> None:
    """Refuse to write among files that aren't ours."""
    names = {path.name for path in folder.iterdir()} - {
        LOCK_FILE,
        DISTILLATION_FOLDER,
        PAIRS_FOLDER,
    }
    if names and not names & {_PREPARING, RUN_FILE}:
        raise InputError(f"{folder} is not empty and is not a training run; choose another --out")


def _claim(folder: Path) -> None:
    """Clear away an earlier attempt."""
    check_claimable(folder)
    (folder / _PREPARING).touch()
    for name in (RUN_FILE, INIT_FILE):
        (folder / name).unlink(missing_ok=True)
    for corpus in ("train", "valid"):
        shutil.rmtree(folder / "data" / corpus, ignore_errors=True)


def _learn_tokenizer(job: TrainingJob) -> dict[str, bytes]:
    logger.info("Learning the vocabulary")
    size = job.recipe.vocabulary_size
    if job.recipe.task == "translation":
        return {_JOINT: learn_pieces(chain.from_iterable(sample(job.train)), size)}
    return {
        _SOURCE: learn_pieces((words for words, _ in sample(job.train)), size),
        _TARGET: _learn_tree_symbols(job),
    }


def _learn_tree_symbols(job: TrainingJob) -> bytes:
    trees = (tree for _, tree in sample(job.train))
    return learn_symbols(in_order.symbols_in(trees) if job.recipe.pace else trees)


def _new_model(job: TrainingJob, models: dict[str, bytes]) -> Manifest:
    for name, model in models.items():
        (job.out / name).write_bytes(model)
    source, target = (_JOINT, _JOINT) if _JOINT in models else (_SOURCE, _TARGET)
    return Manifest(
        name=job.recipe_name,
        task=job.recipe.task,
        spec=job.recipe.spec(*(len(Vocabulary(models[name]).ids) for name in (source, target))),
        directions=(Direction(source=job.source, target=job.target),),
        search=job.recipe.search,
        source_vocabulary=VocabularyFiles(sentencepiece=source),
        target_vocabulary=VocabularyFiles(sentencepiece=target),
        origin=f"recipe {job.recipe_name}",
    )


def _new_parser(job: TrainingJob, init: Bundle) -> Manifest:
    """A parser that reads as `init` does, and writes symbols of its own."""
    pieces, ids = source_vocabulary_files(init)
    (job.out / _SOURCE_IDS).write_bytes(ids)
    manifest = _new_model(job, {_SOURCE: pieces, _TARGET: _learn_tree_symbols(job)})
    changes = {
        "spec": parser_spec(job.recipe, init, manifest.spec.target_vocabulary_size),
        "source_vocabulary": VocabularyFiles(sentencepiece=_SOURCE, ids=_SOURCE_IDS),
        "origin": f"the encoder of {init.name}, with recipe {job.recipe_name}",
        "licence": init.manifest.licence,
    }
    return manifest.model_copy(update=changes)


def _adopt_model(job: TrainingJob, init: Bundle) -> Manifest:
    """Start from a bundle's model, for the one pair that it is tuned on: it forgets the others."""
    for name in init.manifest.tokenizer_files:
        shutil.copyfile(init.path / name, job.out / name)
    changes = {
        "directions": (Direction(source=job.source, target=job.target, prefix=_prefix(job, init)),),
        "search": job.recipe.search,
        "origin": f"{init.name}, tuned with recipe {job.recipe_name}",
        "checksums": {},
    }
    return init.manifest.model_copy(update=changes)


def _prefix(job: TrainingJob, init: Bundle) -> tuple[str, ...]:
    """The prefix that serving gives this pair."""
    if known := directions_by_pair(init).get((job.source, job.target)):
        return known.prefix
    logger.warning("%s has to learn %s-%s, which is new to it", init.name, job.source, job.target)
    return ()


def _encode(run: Run, name: str, text: ParallelText) -> None:
    spec, max_length = run.model.spec, run.recipe.max_length
    if spec.positions == "learned":
        max_length = min(max_length, spec.learned_positions)
    encoder = PairEncoder(run.model, max_length)
    lines = text.survey.lines
    with tqdm(text, f"Encoding {name}", lines, leave=False, disable=None, unit=" pairs") as pairs:
        folder = run.path / "data" / name
        kept = write_corpus(folder, encoder.encode(pairs), references=name == "valid")
    reasons = ", ".join(f"{count} for {reason}" for reason, count in encoder.dropped.most_common())
    report = f"kept {kept} of {lines} pairs" + (f"; dropped {reasons}" if reasons else "")
    if not kept:
        raise InputError(f"{text.source} and {text.target} are unusable: {report}")
    level = logging.INFO if kept >= _USUAL_SHARE_KEPT * lines else logging.WARNING
    logger.log(level, "%s: %s", name, report)
