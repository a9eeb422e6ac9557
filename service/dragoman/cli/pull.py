"""`dragoman pull`."""

from pathlib import Path
from typing import Annotated

import typer

from dragoman.cli import flags
from dragoman.common.pairs import is_pair
from dragoman.engine.settings import EngineSettings


def pull(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="REF|PAIR...",
            help="A pair like en-de; firefox:en-de; a hub id, perhaps with @revision; or a folder.",
        ),
    ],
    device: flags.Device = "auto",
    precision: flags.Precision = "auto",
) -> None:
    """Download models, or import them, into the store."""
    from dragoman import pulling
    from dragoman.pulling.references import holds_checkpoint

    settings = EngineSettings(device=device, precision=precision)
    names = [part for name in names for part in _split_pairs(name)]
    pairs = [name for name in names if is_pair(name) and not holds_checkpoint(Path(name))]
    bundles = [pulling.pull(name, settings) for name in names if name not in pairs]
    bundles += pulling.pull_pairs(pairs, settings)
    for path, name in {bundle.path: bundle.name for bundle in bundles}.items():
        print(f"{name} is in {path}")


def _split_pairs(name: str) -> list[str]:
    """Split "en-de,en-fr", as `serve --pairs` does."""
    return [name] if Path(name).exists() else name.split(",")
