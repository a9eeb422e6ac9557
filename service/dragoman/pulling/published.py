"""The models that others publish for each pair, from two tables that need no network."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dragoman.common.languages import TRADITIONAL_CHINESE
from dragoman.common.pairs import Pair

FIREFOX_PREFIX = "firefox:"
FIREFOX_LICENCE = "MPL-2.0"
FIREFOX_TABLE = Path(__file__).with_name("firefox_models.tsv")  # written by a script in scripts/
_OPUS_TABLE = Path(__file__).with_name("opus_models.tsv")
_OPUS_OWNER = "Helsinki-NLP/"
_OPUS_LICENCES = "CC-BY-4.0 or Apache-2.0"  # each model's card says which
# Its vocabulary does not fit its weights, and it writes nonsense.
_BROKEN = frozenset({f"{_OPUS_OWNER}opus-mt-tc-big-en-ko"})


@dataclass(frozen=True, kw_only=True)
class PublishedModel:
    name: str  # a REF
    licence: str
    megabytes: float | None
    comet: float | None  # on FLORES, times 100, as Mozilla measured it
    bleu: float | None


def firefox_name(pair: Pair) -> str:
    """Name the pair's model, which may serve other pairs too: `firefox:hbs-en` for hr-en."""
    known = firefox_models().get(pair)
    return known.name if known else FIREFOX_PREFIX + "-".join(pair)


@cache
def firefox_models() -> dict[Pair, PublishedModel]:
    rows = _read_table(FIREFOX_TABLE)
    return {
        pair: _describe(FIREFOX_PREFIX + row["model"], FIREFOX_LICENCE, row)
        for pair, row in rows.items()
    }


@cache
def opus_models() -> dict[Pair, PublishedModel]:
    rows = _read_table(_OPUS_TABLE)
    return {
        pair: _describe(_OPUS_OWNER + row["model"], _OPUS_LICENCES, row)
        for pair, row in rows.items()
    }


def opus_names(pair: Pair) -> list[str]:
    """List the hub ids under which Opus-MT may have this pair, likeliest first."""
    known = [opus_models()[pair].name] if pair in opus_models() else []
    if TRADITIONAL_CHINESE in pair:  # a code that Opus-MT never uses
        return known
    usual = [f"{_OPUS_OWNER}opus-mt-{size}{'-'.join(pair)}" for size in ("", "tc-big-")]
    return [name for name in dict.fromkeys(known + usual) if name not in _BROKEN]


def _read_table(path: Path) -> dict[Pair, dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t")
        return {(row["source"], row["target"]): row for row in rows}


def _describe(name: str, licence: str, row: dict[str, str]) -> PublishedModel:
    figures = {
        column: float(row[column]) if row.get(column) else None
        for column in ("megabytes", "comet", "bleu")
    }
    return PublishedModel(name=name, licence=licence, **figures)
