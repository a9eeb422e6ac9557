"""The package's one logger, and its progress bars.

The logger is named under `dragoman`, whose messages the command line shows.
"""

import logging
import sys
from typing import NoReturn

from tqdm import tqdm

logger = logging.getLogger("dragoman.training")


def progress_bar(title: str, total: int, unit: str, *, shown: bool = True) -> "tqdm[NoReturn]":
    """A bar for a long stage. In a log file each redrawing stays, so there it happens seldom."""
    interval = 0.2 if sys.stderr.isatty() else 30.0
    return tqdm(
        desc=title,
        total=total,
        unit=f" {unit}",
        delay=1,
        mininterval=interval,
        maxinterval=2 * interval + 10,
        disable=not shown,
    )
