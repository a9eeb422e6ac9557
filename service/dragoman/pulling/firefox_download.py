"""Pulls a Firefox Translations model, named as `firefox:en-pt` or `firefox:en-pt@tiny`."""

import logging
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from dragoman.common.pairs import Pair, parse_pair
from dragoman.engine.settings import EngineSettings
from dragoman.errors import ModelError
from dragoman.models import store
from dragoman.models.bundle import Bundle
from dragoman.pulling.firefox_registry import Registry, RegistryEntry, RegistryFile
from dragoman.pulling.installing import install
from dragoman.pulling.published import FIREFOX_LICENCE, FIREFOX_PREFIX, firefox_name

logger = logging.getLogger(__name__)

_LARGEST_WEIGHTS_BYTES = 256_000_000  # the largest published have 59 MB
_LARGEST_OTHER_BYTES = 64_000_000
_TIMEOUT_SECONDS = 30
_WEIGHTS = "model.bin"


def standard_name(ref: str) -> str:
    """Spell a REF as the store does: `firefox:EN-zh_Hans` is `firefox:en-zh`."""
    pair, architecture = _parse(ref)
    return _with_architecture(firefox_name(pair), architecture)


def pull_firefox(ref: str, registry: Registry, settings: EngineSettings) -> Bundle:
    pair, architecture = _parse(ref)
    try:
        entry = _choose(registry, pair, architecture)
    except ModelError as error:
        raise ModelError(f"cannot pull {standard_name(ref)}: {error}") from None
    name = _with_architecture(entry.name, architecture)
    origin = f"Mozilla {entry.architecture} ({entry.files.model.uncompressed_hash[:16]})"
    packed: dict[str, IO[bytes]] = {}

    def fetch(scratch: Path) -> None:
        logger.info("pulling %s into %s", name, store.store_folder())
        for file_name, file in _files(entry).items():
            # Without a name on the disk, so that even a killed download leaves nothing behind.
            unnamed = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
            packed[file_name] = opened.enter_context(unnamed)
            _download(entry.url(file), packed[file_name], _size_limit(file_name))

    def convert(scratch: Path, destination: Path) -> Bundle:
        from dragoman.models.importers.firefox import import_firefox

        _unpack(entry, packed, scratch)
        languages = entry.source_language, entry.target_language
        return import_firefox(
            scratch,
            destination,
            name=name,
            origin=origin,
            languages=languages,
            licence=FIREFOX_LICENCE,
        )

    with ExitStack() as opened:
        return install(store.stored_path(name), origin, convert, settings, fetch)


def _parse(ref: str) -> tuple[Pair, str]:
    pair, _, architecture = ref.removeprefix(FIREFOX_PREFIX).partition("@")
    return parse_pair(pair), architecture


def _with_architecture(name: str, architecture: str) -> str:
    return f"{name}@{architecture}" if architecture else name


def _choose(registry: Registry, pair: Pair, architecture: str) -> RegistryEntry:
    entries = registry.releases().get(pair)
    if not entries:
        raise ModelError("the Firefox registry has no released model for this pair")
    for entry in entries:
        if architecture in ("", entry.architecture):
            return entry
    raise ModelError(f"it is released only as {' and '.join(e.architecture for e in entries)}")


def _files(entry: RegistryEntry) -> dict[str, RegistryFile]:
    """Name the files ourselves, so that the registry has no say in where they are written."""
    files = entry.files
    if files.src_vocab and files.trg_vocab:
        vocabularies = {"srcvocab.spm": files.src_vocab, "trgvocab.spm": files.trg_vocab}
    elif files.vocab:
        vocabularies = {"vocab.spm": files.vocab}
    else:
        raise ModelError(f"the Firefox registry lists no vocabulary for {entry.name}")
    shortlist = {"lex.bin": files.lexical_shortlist} if files.lexical_shortlist else {}
    return {**vocabularies, **shortlist, _WEIGHTS: files.model}


def _size_limit(file_name: str) -> int:
    return _LARGEST_WEIGHTS_BYTES if file_name == _WEIGHTS else _LARGEST_OTHER_BYTES


def _download(url: str, file: IO[bytes], limit: int) -> None:
    from dragoman.pulling.downloading import download

    file.writelines(download(url, limit=limit, timeout=_TIMEOUT_SECONDS, progress=True))


def _unpack(entry: RegistryEntry, packed: dict[str, IO[bytes]], folder: Path) -> None:
    from dragoman.pulling.downloading import unpack

    subject = f"cannot pull {entry.name}"
    try:
        hashes = {
            name: unpack(file, folder / name, limit=_size_limit(name))
            for name, file in packed.items()
        }
    except ModelError as error:
        raise ModelError(f"{subject}: {error}") from None
    if hashes[_WEIGHTS] != entry.files.model.uncompressed_hash.lower():
        raise ModelError(f"{subject}: the downloaded model does not match the registry's hash")
