"""Dragoman, a self-hosted machine-translation service.

Only the names in `__all__` are public. Every submodule is internal and may change.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from dragoman.errors import DragomanError

if TYPE_CHECKING:
    from dragoman.text.results import Segment, TextWarning
    from dragoman.translating.files.file_translation import FileTranslation
    from dragoman.translating.reports import Translation
    from dragoman.translator import Translator

__all__ = [
    "DragomanError",
    "FileTranslation",
    "Segment",
    "TextWarning",
    "Translation",
    "Translator",
]

_MODULES = {
    "FileTranslation": "dragoman.translating.files.file_translation",
    "Segment": "dragoman.text.results",
    "TextWarning": "dragoman.text.results",
    "Translation": "dragoman.translating.reports",
    "Translator": "dragoman.translator",
}

# Each library reads its variable once, as it loads, so they are set before any import leads there.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> object:
    """Load the engine on first use, which keeps `import dragoman` and `dragoman --help` quick."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
