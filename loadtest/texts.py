"""Text for load tests that hardly ever repeats, so that the sentence cache cannot flatter them."""

import random
from collections.abc import Sequence
from pathlib import Path

# fmt: off
_WHO = (
    "the mayor", "our neighbour", "a young engineer", "the committee", "my sister", "the company",
    "an elderly farmer", "the new director", "a group of students", "the police", "her lawyer",
    "the government", "a local newspaper", "the owner of the hotel", "his former teacher",
)
_DID = (
    "discussed", "photographed", "criticised", "visited", "described", "paid for", "inspected",
    "wrote about", "defended", "asked about", "forgot", "praised", "found", "examined", "sold",
)
_WHAT = (
    "the old bridge", "a small bakery", "the plans for the harbour", "two empty houses",
    "the damaged roof", "a collection of maps", "the new library", "the football stadium",
    "a factory near the river", "the children's hospital", "several paintings", "the night train",
    "a forest in the north", "the last cinema in town", "an expensive machine",
)
_WHEN = (
    "on Monday", "last winter", "after the election", "before breakfast", "during the storm",
    "early in the morning", "a few weeks ago", "at the end of the year", "for the first time",
    "without any warning", "on the way to work", "shortly after the meeting",
)
# fmt: on
_LINKS = (", and", ", but", ", although", " because", " while", ", even though")


class Texts:
    """English sentences of one to four clauses, or the lines of a file in random order."""

    def __init__(self, lines: Sequence[str] = (), seed: int | None = None) -> None:
        self._lines = lines
        self._unused: list[str] = []
        self._random = random.Random(seed)

    @classmethod
    def from_file(cls, path: Path | None, seed: int | None = None) -> "Texts":
        if path is None:
            return cls(seed=seed)
        data = path.read_bytes()
        encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
        lines = [line.strip() for line in data.decode(encoding).splitlines() if line.strip()]
        if not lines:
            raise ValueError(f"{path} holds no text")
        return cls(lines, seed)

    def sentence(self) -> str:
        if not self._lines:
            return self._invent()
        self._unused = self._unused or self._random.sample(self._lines, len(self._lines))
        return self._unused.pop()

    def sentences(self, fewest: int, most: int) -> list[str]:
        return [self.sentence() for _ in range(self._random.randint(fewest, most))]

    def document(self, characters: int) -> str:
        """Paragraphs, ending with the first that reaches this length."""
        text = ""
        while len(text) < characters:
            text += " ".join(self.sentences(2, 6)) + "\n\n"
        return text.rstrip()

    def _invent(self) -> str:
        choose = self._random.choice
        text = f"In {self._random.randint(1950, 2030)}, {self._clause()}"
        for _ in range(choose((0, 0, 0, 1, 1, 1, 1, 2, 3))):
            text += f"{choose(_LINKS)} {self._clause()} {choose(_WHEN)}"
        return text + "."

    def _clause(self) -> str:
        return " ".join(self._random.choice(words) for words in (_WHO, _DID, _WHAT))
