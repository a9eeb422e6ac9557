"""The package's one logger. It is named under `dragoman`, whose messages the command line shows."""

import logging

logger = logging.getLogger("dragoman.training")
