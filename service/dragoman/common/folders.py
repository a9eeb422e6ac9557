"""The user's folders. `DRAGOMAN_HOME` stands for both the data folder and the cache folder."""

import os
from pathlib import Path

from platformdirs import user_cache_path, user_data_path, user_state_path


def data_folder() -> Path:
    """The folder for what cannot be had again: the database, and the user's own models."""
    return _home() or user_data_path("dragoman", appauthor=False)


def cache_folder() -> Path:
    """The folder for what can be downloaded or derived again."""
    return _home() or user_cache()


def user_cache() -> Path:
    return user_cache_path("dragoman", appauthor=False)


def state_folder() -> Path:
    """The folder that outlives a lost data folder. `DRAGOMAN_HOME` does not move it."""
    return user_state_path("dragoman", appauthor=False)


def _home() -> Path | None:
    home = os.environ.get("DRAGOMAN_HOME")
    return Path(home).expanduser() if home else None
