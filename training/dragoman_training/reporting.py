"""What a run shows as it goes: a progress bar, lines for a log file, and TensorBoard."""

import threading
import time
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from dragoman_training.learner import StepResult
from dragoman_training.log import logger
from dragoman_training.validation_scores import perplexity

_SUMMARY_SECONDS = 30
_BAR_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Reporter:
    def __init__(self, folder: Path, step: int, spent: float) -> None:
        self._usual_excepthook = threading.excepthook
        # purge_step hides what a killed run wrote after the checkpoint that we resume from.
        self._board = SummaryWriter(str(folder), purge_step=step + 1)
        threading.excepthook = self._excepthook
        self._bar = tqdm(total=1.0, initial=spent, bar_format=_BAR_FORMAT, disable=None)
        self._recent: list[StepResult] = []
        self._recent_seconds = 0.0
        self._summarised = float("-inf")  # so that the first step is reported

    def stepped(
        self, step: int, epoch: int, spent: float, rate: float, result: StepResult, seconds: float
    ) -> None:
        scalars = {
            "loss": result.loss,
            "perplexity": perplexity(result.surprise),
            "learning_rate": rate,
            "gradient_norm": result.gradient_norm,
            "tokens_per_second": result.tokens / seconds,
        }
        self._write("train", step, scalars)
        self._bar.set_postfix_str(f"step {step}, loss {result.loss:.2f}", refresh=False)
        self._bar.update(min(spent, 1.0) - self._bar.n)
        self._recent.append(result)
        self._recent_seconds += seconds
        if time.monotonic() - self._summarised >= _SUMMARY_SECONDS:
            self.summarise(step, epoch)

    def summarise(self, step: int, epoch: int) -> None:
        """Log the means over the steps since the last summary."""
        if not (tokens := sum(result.tokens for result in self._recent)):
            return
        loss = sum(result.loss * result.tokens for result in self._recent) / tokens
        speed = tokens / self._recent_seconds
        self._log(f"step {step}, epoch {epoch + 1}: loss {loss:.3f}, {speed:.0f} target tokens/s")
        self._recent, self._recent_seconds, self._summarised = [], 0.0, time.monotonic()

    def validated(self, step: int, scores: dict[str, float]) -> None:
        self._write("valid", step, scores)
        self._board.flush()
        figures = ", ".join(f"{name} {value:.2f}" for name, value in scores.items())
        self._log(f"step {step}: validation {figures}")

    def close(self) -> None:
        self._bar.close()
        self._board.close()
        # Not if closing failed, since the failed thread may have yet to report.
        threading.excepthook = self._usual_excepthook

    def _excepthook(self, failure: threading.ExceptHookArgs) -> None:
        """Hide the traceback of TensorBoard's thread on a full disk: our next write reports it."""
        from_board = type(failure.thread).__module__.startswith("tensorboard.")
        if not (from_board and isinstance(failure.exc_value, OSError)):
            self._usual_excepthook(failure)

    def _write(self, group: str, step: int, scalars: dict[str, float]) -> None:
        for name, value in scalars.items():
            self._board.add_scalar(f"{group}/{name}", value, step)

    def _log(self, message: str) -> None:
        self._bar.clear()
        logger.info("%s", message)
        self._bar.refresh()
