"""`dragoman languages`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from dragoman.cli.tables import print_table
from dragoman.common.languages import language_name, normalise_code
from dragoman.common.pairs import Pair, find_route, reachable_pairs
from dragoman.errors import InputError

logger = logging.getLogger(__name__)

_HEADINGS = ("PAIR", "LANGUAGES", "MODEL", "SIZE", "LICENCE", "COMET", "BLEU", "STORED")


@dataclass(frozen=True)
class _Choice:
    """The model that a direct pair gets."""

    name: str
    licence: str
    stored: bool
    megabytes: float | None = None
    scores: tuple[float | None, float | None] = (None, None)


def languages(
    source: Annotated[
        str | None, typer.Option("--from", metavar="CODE", help="Only pairs from this language.")
    ] = None,
    target: Annotated[
        str | None, typer.Option("--to", metavar="CODE", help="Only pairs into this language.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list every pair that goes through English.")
    ] = False,
) -> None:
    """List the language pairs that can be had, and their models. Needs no network."""
    from dragoman.pulling.firefox_registry import VARIABLE, Registry

    choices = _choices()
    reachable = reachable_pairs(choices)
    pairs = [
        pair
        for pair in sorted(reachable if everything or source or target else choices)
        if normalise_code(source or pair[0]) == pair[0]
        and normalise_code(target or pair[1]) == pair[1]
    ]
    if not pairs:
        raise InputError("no model is known for that; `dragoman languages` lists the codes")
    print_table([_HEADINGS, *(_row(pair, find_route(pair, choices.get) or ()) for pair in pairs)])
    if not (everything or source or target):
        more, codes = len(reachable) - len(pairs), {code for pair in pairs for code in pair}
        logger.info(
            "%d languages; %d more pairs go through English, and --all lists them", len(codes), more
        )
    if Registry().url is None:
        logger.warning("%s is off, so no Firefox model will be pulled", VARIABLE)


def _choices() -> dict[Pair, _Choice]:
    from dragoman.pulling.defaults import is_fallback, stored_translators
    from dragoman.pulling.firefox_registry import Registry
    from dragoman.pulling.published import firefox_models, opus_models

    firefox, opus = firefox_models(), opus_models()
    choices = {
        pair: _Choice(each.name, each.licence, False, each.megabytes, (each.comet, each.bleu))
        for pair, each in (opus | firefox).items()
    }
    replaceable = set(firefox) if Registry().url else set()
    taken: set[Pair] = set()
    for bundle in stored_translators():
        for pair in bundle.manifest.pairs - taken:
            taken.add(pair)
            if not (is_fallback(bundle) and pair in replaceable):
                known = [table[pair] for table in (firefox, opus) if pair in table]
                facts = next((each for each in known if each.name == bundle.name), None)
                choices[pair] = _Choice(
                    bundle.name,
                    bundle.manifest.licence or "unknown",
                    stored=True,
                    megabytes=_megabytes(bundle.path),
                    scores=(facts.comet, facts.bleu) if facts else (None, None),
                )
    return choices


def _row(pair: Pair, route: Sequence[_Choice]) -> Sequence[str]:
    sizes = [choice.megabytes for choice in route if choice.megabytes]
    scores = route[0].scores if len(route) == 1 else (None, None)
    return (
        "-".join(pair),
        " to ".join(map(language_name, pair)),
        "+".join(choice.name for choice in route),
        f"{sum(sizes):,.0f} MB" if len(sizes) == len(route) else "-",
        "; ".join(dict.fromkeys(choice.licence for choice in route)),
        *("-" if score is None else f"{score:.1f}" for score in scores),
        "yes" if all(choice.stored for choice in route) else "no",
    )


def _megabytes(bundle: Path) -> float:
    """Add up a bundle's stored files, without the graphs that are derived from them."""
    return sum(file.stat().st_size for file in bundle.iterdir() if file.is_file()) / 1e6
