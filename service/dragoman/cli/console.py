"""Messages and progress bars. They go to standard error, which leaves the output for results."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_BAR_DELAY_SECONDS = 1.0  # short work shows no bar at all


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            warn(record.getMessage())
        elif not record.name.startswith("dragoman.engine"):  # its notes are for a server's log
            tqdm.write(record.getMessage(), file=sys.stderr)


@contextmanager
def show_logs() -> Iterator[None]:
    logger, handler = logging.getLogger("dragoman"), _ConsoleHandler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def warn(message: str) -> None:
    """Prints a warning. It may quote the user's text, so it does not go through `logging`."""
    tqdm.write(f"warning: {message}", file=sys.stderr)


def note(message: str) -> None:
    tqdm.write(f"note: {message}", file=sys.stderr)


def show_error(message: str) -> None:
    """Prints an error after which the command goes on."""
    tqdm.write(f"error: {message}", file=sys.stderr)


@contextmanager
def progress_bar(unit: str = "sentences") -> Iterator[Callable[[float, float], None]]:
    """Yield a function that takes how much is done, and how much there is."""
    # In a log file each redrawing stays, so there it happens seldom.
    interval = 0.2 if sys.stderr.isatty() else 10.0
    is_rounded = unit != "sentences"
    with tqdm(
        unit=f" {unit}", unit_scale=is_rounded, delay=_BAR_DELAY_SECONDS, mininterval=interval
    ) as bar:

        def update(done: float, total: float) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield update
