"""What a teacher has translated, kept so that no kill makes it do the same work again."""

from pathlib import Path

from pydantic import BaseModel, ValidationError


class TeacherAnswer(BaseModel):
    """A teacher's translation of one sentence."""

    source: str
    translation: str
    faults: tuple[str, ...] = ()  # the codes of its warnings


class Journal:
    """A file of answers, one on each line, that is only ever added to."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> dict[str, TeacherAnswer]:
        """The answers by their sources. A line that a kill or a power cut tore is left out."""
        answers = {}
        for line in self.path.read_bytes().split(b"\n") if self.path.exists() else ():
            try:
                answer = TeacherAnswer.model_validate_json(line)
            except ValidationError:
                continue
            answers[answer.source] = answer
        return answers

    def add(self, answer: TeacherAnswer) -> None:
        # The line feed comes first, so that it also ends a torn line.
        with self.path.open("ab") as file:
            file.write(b"\n" + answer.model_dump_json(exclude_defaults=True).encode())
