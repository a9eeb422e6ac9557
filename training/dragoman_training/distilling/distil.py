"""The whole job: the teacher translates, the student learns, and the two are compared."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from dragoman.common.languages import normalise_code
from dragoman.engine.settings import EngineSettings
from dragoman.errors import InputError
from dragoman_training import trainer
from dragoman_training.checkpoints import Checkpoints, DamagedCheckpointError
from dragoman_training.data.text import ParallelText, read_lines, survey_file
from dragoman_training.distilling import pools
from dragoman_training.distilling.comparison import Comparison, compare
from dragoman_training.distilling.folder import DistillationFolder, DistillationRecord
from dragoman_training.distilling.teacher import Teacher
from dragoman_training.distilling.teaching import Teaching
from dragoman_training.log import logger
from dragoman_training.preparation import TrainingJob, check_claimable
from dragoman_training.processes import Hardware
from dragoman_training.recipes import find_recipe
from dragoman_training.run import DISTILLATION_FOLDER, RUN_FILE, exclusive, open_run
from dragoman_training.schedule import Budget
from dragoman_training.served_scores import even_sample

# The most of --max-minutes that the teacher gets. What it leaves goes to the student.
_VALIDATION_SHARE = 0.1
_TEACHER_SHARE = 0.5
_COMPARED_SENTENCES = 3000
_LEAST_PAIRS_FOR_TINY = 500_000  # fewer could not fill its vocabulary and 17M parameters


@dataclass(frozen=True, kw_only=True)
class DistillationJob:
    """What `dragoman distil` was asked to do."""

    teacher: Sequence[str]
    source: str
    target: str  # may name a variety, such as pt-BR, which the teacher is asked for
    text: Sequence[Path]
    splices: int  # made for each sentence of the text
    valid: ParallelText
    out: Path
    started: float  # by `time.monotonic`
    settings: EngineSettings
    recipe_name: str | None
    changes: Mapping[str, object]
    max_minutes: float | None

    @property
    def max_seconds(self) -> float:
        return math.inf if self.max_minutes is None else self.max_minutes * 60

    @property
    def folder(self) -> DistillationFolder:
        return DistillationFolder(self.out / DISTILLATION_FOLDER)

    def compared_pairs(self) -> list[tuple[str, str]]:
        return even_sample([pair for pair in self.valid if pair[0].strip()], _COMPARED_SENTENCES)


def distil(job: DistillationJob, hardware: Hardware) -> Comparison | None:
    """Start the job or resume it. Only the leading process gets the comparison."""
    recipe = find_recipe(job.recipe_name or "student-micro", job.target).but(**job.changes)
    if recipe.task != "translation":
        raise InputError("a student translates, and this recipe trains a parser")
    with closing(Teacher(job.teacher, job.source, job.target, job.settings)) as teacher:
        _teach(job, teacher, hardware)
    record = job.folder.read_record()
    assert record
    _train_student(job, record, hardware)
    if not hardware.leads:
        return None
    with exclusive(job.out):
        run = open_run(job.out)
        return compare(run, job.folder, record, teacher, job.compared_pairs(), job.settings)


def _teach(job: DistillationJob, teacher: Teacher, hardware: Hardware) -> None:
    folder = job.folder
    with ExitStack() as held:
        if hardware.leads:
            files = [survey_file(file).digest for file in job.text]
            digest = ":".join([*files, job.valid.survey.digest, str(job.splices)])
            held.enter_context(exclusive(job.out))
            _prepare_text(job, teacher, digest)
        hardware.wait_for_all()
        if _student_has_begun(job):
            return
        record = folder.read_record()
        assert record
        teaching = Teaching(teacher, folder, record, hardware, job.started)
        hardware.wait_for_all()  # all have read the clock before it moves
        if hardware.leads:
            sentences = [source for source, _ in job.compared_pairs()]
            teaching.translate_validation(sentences, _VALIDATION_SHARE * job.max_seconds)
        teaching.translate_text(_TEACHER_SHARE * job.max_seconds)
        hardware.wait_for_all()
        if hardware.leads:
            teaching.write_pairs()
            teaching.save_clock()
    hardware.wait_for_all()


def _prepare_text(job: DistillationJob, teacher: Teacher, digest: str) -> None:
    folder = job.folder
    record = folder.read_record()
    if not record:
        if (job.out / RUN_FILE).exists():
            raise InputError(f"{job.out} holds a run of `dragoman train`; choose another --out")
        check_claimable(job.out)
        record = DistillationRecord(teacher=teacher.name, source=job.source, target=job.target)
        folder.save_record(record)
    if (record.teacher, record.source, record.target) != (teacher.name, job.source, job.target):
        raise InputError(
            f"{job.out} holds the work of {record.teacher}, --from {record.source} "
            f"--to {record.target}; repeat its command to resume it, or choose another --out"
        )
    if record.text_digest == digest and folder.text.exists():
        return
    if _student_has_begun(job):
        raise InputError(f"{job.out} holds a student of other text; {_how_to_restart(job)}")
    withheld = read_lines(job.valid.source)
    if not (count := pools.deal(job.text, job.source, folder.text, withheld, job.splices)):
        raise InputError("--text holds no sentence, other than those of --valid")
    logger.info("Text: %d different sentences for %s to translate", count, teacher.name)
    folder.save_record(record.model_copy(update={"text_digest": digest}))


def _train_student(job: DistillationJob, record: DistillationRecord, hardware: Hardware) -> None:
    name = job.recipe_name or _default_recipe(job, hardware)
    # Exporting and comparing take about a minute, and longer for the models of longer jobs.
    kept_back = min(job.max_seconds / 5, 60 + job.max_seconds / 100) if job.max_minutes else 0
    seconds = max(job.max_seconds - kept_back - record.seconds, 1)
    training = TrainingJob(
        recipe_name=name,
        recipe=find_recipe(name, job.target).but(**job.changes),
        source=job.source,
        target=normalise_code(job.target),
        train=job.folder.pairs,
        valid=job.valid,
        out=job.out,
        max_minutes=seconds / 60 if job.max_minutes else None,
        restart_advice=_how_to_restart(job),
    )
    if not _is_trained(training):
        logger.info("Student: %s", name)
        trainer.train(training, hardware)


def _default_recipe(job: DistillationJob, hardware: Hardware) -> str:
    if _student_has_begun(job):
        return open_run(job.out).record.recipe_name
    is_large = hardware.device.type == "cuda" and (
        job.folder.pairs.survey.lines >= _LEAST_PAIRS_FOR_TINY
    )
    return "student-tiny" if is_large else "student-micro"


def _is_trained(training: TrainingJob) -> bool:
    """Whether the time is used up. `train` would start its clock anew, and train as long again."""
    newest = Checkpoints(training.out).newest_first()[:1]
    if not newest or open_run(training.out).recipe != training.recipe:
        return False
    try:
        progress = newest[0].progress()
    except DamagedCheckpointError:
        return False
    budget = Budget(training.recipe.max_steps, training.max_minutes)
    return budget.is_over(progress.step, progress.seconds)


def _student_has_begun(job: DistillationJob) -> bool:
    return bool(Checkpoints(job.out).newest_first())


def _how_to_restart(job: DistillationJob) -> str:
    checkpoints = Checkpoints(job.out).folder
    return f"delete {checkpoints} to train a new student, which keeps the teacher's work"
