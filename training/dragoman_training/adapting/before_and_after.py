"""What fine-tuning gained and lost, as the model is served."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dragoman.engine.settings import EngineSettings
from dragoman.models.bundle import Bundle
from dragoman_training.export import export
from dragoman_training.run import Run
from dragoman_training.served_scores import Scores, ServedModelTest, even_sample, score

Pairs = Sequence[tuple[str, str]]

_MOST_PAIRS = 2000


@dataclass(frozen=True)
class Change:
    """One test set's scores."""

    text: str
    pairs: int
    before: Scores
    after: Scores

    @property
    def is_worse(self) -> bool:
        return round(self.after.bleu, 1) < round(self.before.bleu, 1)


def measure(run: Run, init: Bundle, test_sets: Mapping[str, Pairs]) -> list[Change]:
    samples = {text: even_sample(pairs, _MOST_PAIRS) for text, pairs in test_sets.items()}
    with tempfile.TemporaryDirectory(prefix=".scoring-", dir=run.path) as folder:
        tuned = export(run, Path(folder, "bundle"), "the tuned model")
        before, after = (_scores(run, bundle, samples) for bundle in (init, tuned))
    return [Change(text, len(pairs), before[text], after[text]) for text, pairs in samples.items()]


def _scores(run: Run, bundle: Bundle, test_sets: Mapping[str, Pairs]) -> dict[str, Scores]:
    direction = run.record.manifest.directions[0]
    scores = {}
    with ServedModelTest(bundle, direction.source, direction.target, EngineSettings()) as test:
        for text, pairs in test_sets.items():
            translations, _ = test.translate([source for source, _ in pairs], split=True)
            references = [" ".join(target.split()) for _, target in pairs]
            scores[text] = score(translations, references, direction.target)
    return scores
