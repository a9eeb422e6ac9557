"""Teacher and student side by side, on the validation sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.engine.settings import EngineSettings
from dragoman.models.bundle import WEIGHTS_FILE, Bundle
from dragoman_training.distilling.folder import DistillationFolder, DistillationRecord
from dragoman_training.distilling.teacher import Teacher
from dragoman_training.export import export
from dragoman_training.run import Run
from dragoman_training.served_scores import Scores, ServedModelTest, score
from dragoman_training.training_plan import parameter_count

_UNKNOWN = "-"


@dataclass(frozen=True)
class Comparison:
    rows: list[list[str]]  # the first holds the headings
    sentences: int


def compare(
    run: Run,
    folder: DistillationFolder,
    record: DistillationRecord,
    teacher: Teacher,
    pairs: Sequence[tuple[str, str]],
    settings: EngineSettings,
) -> Comparison:
    """Score both models on the pairs that the teacher had time for, or the student alone on all."""
    answers = folder.validation_journal.read()
    pairs = [pair for pair in pairs if pair[0] in answers] or pairs
    sources, references = [source for source, _ in pairs], [target for _, target in pairs]
    taught = [answers[source].translation for source in sources if source in answers]
    teacher_scores = score(taught, references, record.target) if taught else None
    teacher_pace = record.timed_sentences / record.timed_seconds if record.timed_seconds else 0

    name = run.record.recipe_name
    student = export(run, folder.student, name)
    with ServedModelTest(student, record.source, record.target, settings) as test:
        learned, seconds = test.translate(sources, split=False)
    student_scores = score(learned, references, record.target)
    rows = [
        ["", "Model", "BLEU", "chrF", "Sentences/s", "Parameters", "MB"],
        ["Teacher", teacher.name, *_cells(teacher_scores, teacher_pace, teacher.bundles)],
        ["Student", name, *_cells(student_scores, len(sources) / seconds, [student])],
    ]
    return Comparison(rows, len(pairs))


def _cells(scores: Scores | None, pace: float, bundles: Sequence[Bundle]) -> list[str]:
    parameters = sum(parameter_count(bundle.spec) for bundle in bundles)
    size = sum((bundle.path / WEIGHTS_FILE).stat().st_size for bundle in bundles)
    return [
        *([f"{scores.bleu:.1f}", f"{scores.chrf:.1f}"] if scores else [_UNKNOWN] * 2),
        f"{pace:.1f}" if pace else _UNKNOWN,
        *([f"{parameters / 1e6:.1f}M", f"{size / 1e6:.1f}"] if bundles else [_UNKNOWN] * 2),
    ]
