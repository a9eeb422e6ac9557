"""What a distillation keeps, in the folder `distillation` of its student's run.

distillation.json    whose answers these are, to which text, and the time that they took
text/                the source sentences: see `pools.py`
answers/             a journal for each pool, and one for the validation sentences
train.src, .tgt      the pairs that passed the checks
student/             the bundle that was compared with the teacher
"""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from dragoman.common.atomic import atomic_file
from dragoman.common.files import read_text
from dragoman_training.data.text import ParallelText
from dragoman_training.distilling.journal import Journal
from dragoman_training.run import TrainingError, check_version

FORMAT_VERSION = 1  # of all of the above


class DistillationRecord(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: int = FORMAT_VERSION
    teacher: str
    source: str
    target: str
    text_digest: str = ""  # of what `text/` was dealt from
    seconds: float = 0.0  # on the clock of --max-minutes, before the student began
    timed_sentences: int = 0  # the teacher's pace, on the validation sentences
    timed_seconds: float = 0.0


@dataclass(frozen=True)
class DistillationFolder:
    path: Path

    @property
    def text(self) -> Path:
        return self.path / "text"

    @property
    def pairs(self) -> ParallelText:
        return ParallelText(self.path / "train.src", self.path / "train.tgt")

    @property
    def student(self) -> Path:
        return self.path / "student"

    def journal(self, pool: int) -> Journal:
        return Journal(self.path / "answers" / f"{pool:02}.jsonl")

    @property
    def validation_journal(self) -> Journal:
        return Journal(self.path / "answers" / "valid.jsonl")

    def read_record(self) -> DistillationRecord | None:
        if not self._record_file.exists():
            return None
        try:
            fields = json.loads(read_text(self._record_file))
            check_version(self.path, fields["format_version"], FORMAT_VERSION)
            return DistillationRecord.model_validate(fields)
        except (json.JSONDecodeError, KeyError, TypeError, ValidationError):
            raise TrainingError(f"{self._record_file} is damaged") from None

    def save_record(self, record: DistillationRecord) -> None:
        (self.path / "answers").mkdir(parents=True, exist_ok=True)
        with atomic_file(self._record_file) as temporary:
            temporary.write_text(record.model_dump_json(indent=2), encoding="utf-8")

    @property
    def _record_file(self) -> Path:
        return self.path / "distillation.json"
