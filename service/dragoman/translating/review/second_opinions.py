"""Hands some sentences to a second model: the doubtful ones, or those that a large model failed."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from dragoman.common.threads import off_the_loop
from dragoman.text.core.marked import Marked
from dragoman.text.core.rendering import Rendering
from dragoman.text.prompted.prompted_task import rejection
from dragoman.text.results import TextWarning
from dragoman.translating.quality.score import SentencePair
from dragoman.translating.review.answers import Answer
from dragoman.translating.review.judge import Judge

# The second model is meant to be the stronger, so it also wins a near tie. The score cannot tell
# two close rivals apart: trusting it fully gave up a third of what t5-base gains over t5-small.
_NEAR_TIE = 0.8


@dataclass(frozen=True)
class SecondModel:
    name: str
    translate: Callable[[Sequence[Marked]], Awaitable[list[Rendering]]]


async def fall_back(failed: Sequence[Answer], local: SecondModel) -> None:
    """Replace the sentences whose replies were rejected, and say so."""
    renderings = await local.translate([answer.sentence for answer in failed])
    for answer, rendering in zip(failed, renderings, strict=True):
        fault, checks = rejection(answer.renderings[0]), answer.renderings[0].checks
        assert fault is not None
        message = f"the reply of {answer.writer} {fault.value}, so {local.name} was used instead"
        repaired = [(name, "repaired") for name, _ in checks]
        answer.rewrite(replace(rendering, checks=[*repaired, *rendering.checks]), local.name)
        answer.warn(TextWarning("fallback", message))


def second_wins(first: float, second: float) -> bool:
    return second > _NEAR_TIE * first


async def escalate(
    answers: Sequence[Answer], second: SecondModel, judge: Judge, below: float, owner: str
) -> Counter[str]:
    """Ask again for the answers that score `below` this, and keep the better of each two.

    Returns how many were "replaced", "kept", or "failed" at the second model.
    """
    pairs = await off_the_loop(lambda: [SentencePair(*a.texts, a.log_probability) for a in answers])
    doubtful = [
        answer
        for answer, estimate in zip(answers, await judge.estimate(pairs, owner), strict=True)
        # A copy of the source scores well, since it means just what the source does.
        if answer.is_untranslated or (estimate.score < below and not estimate.too_short)
    ]
    if not doubtful:
        return Counter()
    renderings = await second.translate([answer.sentence for answer in doubtful])
    rivals = [
        Answer(answer.sentence, [rendering], second.name)
        for answer, rendering in zip(doubtful, renderings, strict=True)
    ]
    contests = [pair for pair in zip(doubtful, rivals, strict=True) if not pair[1].is_untranslated]
    # Without the models' own probabilities, which cannot be compared.
    estimates = await judge.estimate(
        [SentencePair(*each.texts) for pair in contests for each in pair], owner
    )
    outcomes = Counter(failed=len(doubtful) - len(contests))
    for (answer, rival), old, new in zip(contests, estimates[::2], estimates[1::2], strict=True):
        is_better = answer.is_untranslated or second_wins(old.score, new.score)
        outcomes["replaced" if is_better else "kept"] += 1
        if is_better:
            answer.rewrite(rival.renderings[0], second.name)
    return +outcomes
