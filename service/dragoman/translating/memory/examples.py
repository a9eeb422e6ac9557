"""Chooses the near matches that a large model is shown beside a sentence."""

from dragoman.text.core.content import OBJECT_CHARACTER
from dragoman.translating.memory.entries import Memory, without_codes
from dragoman.translating.memory.varieties import Fit, fit, names_variety

_MOST_EXAMPLES = 3
_MOST_CHARACTERS = 1_500  # of all the examples, so that the prompt suits a small context


def find_examples(
    memory: Memory, text: str, source: str, target: str
) -> tuple[tuple[str, str], ...]:
    examples, room = [], _MOST_CHARACTERS
    for entry in memory.near(text.replace(OBJECT_CHARACTER, "{}"), source, target, _MOST_EXAMPLES):
        is_foreign = (
            names_variety(target) and fit(entry.target_language, target) is Fit.OTHER_REGION
        )
        bare = without_codes(entry)
        if not is_foreign and (size := len(bare.source) + len(bare.target)) <= room:
            examples.append((bare.source, bare.target))
            room -= size
    return tuple(examples)
