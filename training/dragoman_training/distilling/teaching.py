"""The teacher's stages: translate the validation sentences, then the text, and keep the good."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NoReturn

from tqdm import tqdm

from dragoman.errors import InputError
from dragoman.text.sentence.masking import STYLES
from dragoman_training.data.text import write_parallel
from dragoman_training.distilling.folder import DistillationFolder, DistillationRecord
from dragoman_training.distilling.journal import TeacherAnswer
from dragoman_training.distilling.pools import POOLS, read_pool
from dragoman_training.distilling.teacher import Assignment, Teacher
from dragoman_training.log import logger, progress_bar
from dragoman_training.processes import Hardware

_SAVE_SECONDS = 2.0
_STAND_IN = re.compile(STYLES[0].format(r"\d+"))


class Teaching:
    """Runs the stages on the job's clock, which the leading process keeps in the record."""

    def __init__(
        self,
        teacher: Teacher,
        folder: DistillationFolder,
        record: DistillationRecord,
        hardware: Hardware,
        started: float,
    ) -> None:
        self._teacher, self._folder, self._record = teacher, folder, record
        self._hardware = hardware
        self._zero = started - record.seconds  # when an unbroken job would have started
        self._saved = time.monotonic()

    def save_clock(self) -> None:
        self._saved = time.monotonic()
        self._record.seconds = self._saved - self._zero
        if self._hardware.leads:
            self._folder.save_record(self._record)

    def translate_validation(self, sentences: Sequence[str], most_seconds: float) -> None:
        """Take the teacher's translations and its pace, for the comparison at the end."""
        journal, record = self._folder.validation_journal, self._record
        done = journal.read()
        missing = [sentence for sentence in dict.fromkeys(sentences) if sentence not in done]
        if not missing or record.timed_seconds >= most_seconds:
            return
        _ = self._teacher.service  # loading is no part of its pace
        started = time.monotonic() - record.timed_seconds
        with progress_bar("Validating the teacher", len(missing), "sentences") as bar:

            def on_answer() -> None:
                record.timed_sentences += 1
                record.timed_seconds = time.monotonic() - started
                self._advance(bar)

            assignments = ((sentence, journal) for sentence in missing)
            self._teacher.translate(assignments, started + most_seconds, on_answer)
        record.timed_seconds = time.monotonic() - started
        self.save_clock()

    def translate_text(self, until_seconds: float) -> None:
        """Translate this process's pools, up to a time on the job's clock."""
        pools = range(self._hardware.rank, POOLS, self._hardware.processes)
        missing = sum(1 for _ in self._assignments(pools))
        if not missing or time.monotonic() >= self._zero + until_seconds:
            return
        with progress_bar("Translating", missing, "sentences", shown=self._hardware.leads) as bar:
            self._teacher.translate(
                self._assignments(pools), self._zero + until_seconds, lambda: self._advance(bar)
            )

    def write_pairs(self) -> None:
        """Write the answers that pass the checks as parallel text."""
        dropped, missing = Counter[str](), 0

        def good_pairs() -> Iterator[tuple[str, str]]:
            nonlocal missing
            for pool in tqdm(range(POOLS), "Checking", leave=False, disable=None, unit=" pools"):
                answers = self._folder.journal(pool).read()
                for sentence in read_pool(self._folder.text, pool):
                    if not (answer := answers.get(sentence)):
                        missing += 1
                    elif fault := _fault(answer):
                        dropped[fault] += 1
                    else:
                        yield sentence, answer.translation

        kept = write_parallel(self._folder.pairs, good_pairs())
        reasons = ", ".join(f"{count} for {reason}" for reason, count in dropped.most_common())
        report = f"kept {kept} of the teacher's {kept + dropped.total()} translations"
        report += f"; dropped {reasons}" if reasons else ""
        report += f"; --max-minutes left no time for {missing} more" if missing else ""
        if not kept:
            raise InputError(f"the student has nothing to learn from: {report}")
        logger.info("Checks: %s", report)

    def _assignments(self, pools: range) -> Iterator[Assignment]:
        for pool in pools:
            journal = self._folder.journal(pool)
            done = journal.read()
            sentences = read_pool(self._folder.text, pool)
            yield from ((sentence, journal) for sentence in sentences if sentence not in done)

    def _advance(self, bar: "tqdm[NoReturn]") -> None:
        bar.update()
        if time.monotonic() - self._saved >= _SAVE_SECONDS:
            self.save_clock()


def _fault(answer: TeacherAnswer) -> str | None:
    if answer.faults:
        return answer.faults[0]
    given, returned = (Counter(_STAND_IN.findall(s)) for s in (answer.source, answer.translation))
    return None if given == returned else "placeholder_changed"
