"""Reads `models.json`, Mozilla's registry of Firefox Translations models."""

import json
import os
import threading
import time
from collections import defaultdict
from contextlib import suppress
from urllib.parse import quote, urljoin

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError
from pydantic.alias_generators import to_camel

from dragoman.common.languages import member_languages, normalise_code
from dragoman.common.pairs import Pair
from dragoman.errors import ModelError
from dragoman.pulling.published import FIREFOX_PREFIX

VARIABLE = "DRAGOMAN_FIREFOX_REGISTRY"
MOZILLA_REGISTRY = (
    "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data"
    "/db/models.json"
)

_LARGEST_BYTES = 16_000_000
_TIMEOUT_SECONDS = 3  # short, since a fall-back may be waiting behind a host that never answers
_REMEMBERED_SECONDS = 5  # so that pulling several pairs asks, or waits in vain, only once
# Best first. base-memory scores about as well as base, and is a quarter smaller.
_RELEASES = ("Release", "Release Desktop", "Release Android")
_ARCHITECTURES = ("base-memory", "base", "tiny")


class _RegistryEntry(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel)


class RegistryFile(_RegistryEntry):
    path: str


class WeightsFile(RegistryFile):
    uncompressed_size: PositiveInt | None = None
    uncompressed_hash: str  # SHA-256


class RegistryFiles(_RegistryEntry):
    model: WeightsFile
    lexical_shortlist: RegistryFile | None = None
    vocab: RegistryFile | None = None
    src_vocab: RegistryFile | None = None
    trg_vocab: RegistryFile | None = None


class RegistryEntry(_RegistryEntry):
    """One architecture of one pair."""

    base_url: str
    architecture: str
    release_status: str | None = None
    source_language: str
    target_language: str
    files: RegistryFiles

    @property
    def pairs(self) -> list[Pair]:
        sources = map(normalise_code, member_languages(self.source_language))
        return [(source, normalise_code(self.target_language)) for source in sources]

    @property
    def name(self) -> str:
        """The model's name in the store. A model of several languages keeps their joint code."""
        (source, target), *others = self.pairs
        return f"{FIREFOX_PREFIX}{self.source_language if others else source}-{target}"

    def url(self, file: RegistryFile) -> str:
        return f"{self.base_url.rstrip('/')}/{quote(file.path.lstrip('/'), safe='/%')}"


Releases = dict[Pair, list[RegistryEntry]]  # each pair's released models, best first


class Registry:
    """The registry that the environment names. Safe to share between threads."""

    def __init__(self) -> None:
        url = os.environ.get(VARIABLE, "").strip() or MOZILLA_REGISTRY
        self.url = None if url.lower() == "off" else url
        self._lock = threading.Lock()
        self._answer: Releases | str = {}  # or what went wrong
        self._asked_at = -float("inf")

    def releases(self) -> Releases:
        if self.url is None:
            raise ModelError(f"{VARIABLE} is off")
        with self._lock:
            if time.monotonic() - self._asked_at > _REMEMBERED_SECONDS:
                try:
                    self._answer = parse_registry(read_registry(self.url), self.url)
                except ModelError as error:
                    self._answer = f"the Firefox registry is not available ({error})"
                self._asked_at = time.monotonic()
            if isinstance(self._answer, str):
                raise ModelError(self._answer)
            return self._answer


def read_registry(url: str) -> bytes:
    from dragoman.pulling.downloading import download

    return b"".join(download(url, limit=_LARGEST_BYTES, timeout=_TIMEOUT_SECONDS))


def parse_registry(content: bytes, url: str) -> Releases:
    """Keep the released models. An entry that cannot be read does not hide the others."""
    try:
        registry = json.loads(content)
        base_url = urljoin(url, registry.get("baseUrl") or ".")
        records = [record for listed in registry["models"].values() for record in listed]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ModelError("it is not JSON with a table of models") from None
    entries = []
    for record in records:
        with suppress(ValidationError, TypeError):
            entries.append(RegistryEntry.model_validate({**record, "baseUrl": base_url}))
    releases = defaultdict(list)
    for entry in sorted((e for e in entries if e.release_status in _RELEASES), key=_preference):
        for pair in entry.pairs:
            releases[pair].append(entry)
    return dict(releases)


def _preference(entry: RegistryEntry) -> tuple[bool, int]:
    """Put what only phones get last: it is the smaller of a pair's two models."""
    known = entry.architecture in _ARCHITECTURES
    rank = _ARCHITECTURES.index(entry.architecture) if known else len(_ARCHITECTURES)
    return entry.release_status == "Release Android", rank
