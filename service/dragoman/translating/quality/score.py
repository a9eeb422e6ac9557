"""What is asked of the quality score, and what it answers."""

from dataclasses import dataclass

from dragoman.text.core.words import excerpt
from dragoman.text.results import TextWarning

# About a tenth of our models' own output scores lower, in three pairs.
LOW_QUALITY = 0.55


@dataclass(frozen=True)
class SentencePair:
    source: str
    translation: str
    log_probability: float | None = None  # the translating model's mean for a token, if known


@dataclass(frozen=True)
class Estimate:
    score: float  # from 0 to 1
    too_short: bool = False  # the source has so few words that the score means little

    @property
    def doubtful(self) -> bool:
        return self.score < LOW_QUALITY and not self.too_short

    def warning(self, source: str, untuned: str = "") -> TextWarning | None:
        """Warn of a low or meaningless score. `untuned` names languages whose scores run low."""
        if self.too_short:
            return TextWarning("too_short_to_judge", f"{excerpt(source)} is too short to judge")
        if self.doubtful:
            message = f"the translation of {excerpt(source)} is doubtful (quality {self.score:.2f})"
            if untuned:
                message += f", though scores run low for {untuned}"
            return TextWarning("low_quality", message, quality=self.score)
        return None


def mean_log_probability(score: float, tokens: int, length_penalty: float) -> float:
    """Turn the search's score, a sum divided by its length penalty, into a mean."""
    return float(score * ((5 + tokens) / 6) ** length_penalty / max(tokens, 1))
