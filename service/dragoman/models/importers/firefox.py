"""Firefox Translations models: Marian's Transformer, with an SSRU for decoder self-attention."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from dragoman.common.validation import describe_faults
from dragoman.errors import ModelError
from dragoman.models.bundle import Bundle, write_bundle
from dragoman.models.importers.firefox_checks import check_shortlist, check_vocabulary
from dragoman.models.importers.firefox_weights import canonical_weights, read_spec
from dragoman.models.importers.marian_binary import (
    read_items,
    read_lexical_shortlist,
    read_unpacked,
)
from dragoman.models.manifest import Direction, Manifest, SearchDefaults, VocabularyFiles
from dragoman.models.vocabulary import Vocabulary
from dragoman.models.weights import Weights, check_finite

# Mozilla decodes greedily, up to twice the length of a batch's longest source. We go by each
# sentence's own length, so a short one needs a margin instead.
_SEARCH = SearchDefaults(beam_size=1, length_factor=2, extra_length=10)
_PAIR = re.compile(r"([a-z]{2,3}(?:[-_][A-Z][a-z]{3})?)[-_]([a-z]{2,3}(?:[-_][A-Z][a-z]{3})?)")
_JOINED_PAIR = re.compile(r"([a-z]{2}(?:_han[st])?)([a-z]{2}(?:_han[st])?)")


def import_firefox(
    folder: Path,
    destination: Path,
    *,
    name: str,
    origin: str = "",
    languages: tuple[str, str] | None = None,
    licence: str | None = None,
) -> Bundle:
    """Write a bundle from a folder with a model, its vocabularies and perhaps a shortlist."""
    try:
        model_file = _required(folder, "model*.bin")
        source, target = languages or _languages(model_file)
        items = read_items(model_file)
        spec = read_spec(items)
        weights = canonical_weights(spec, items)
        check_finite(weights)

        files = _vocabulary_files(folder)
        vocabularies = [_vocabulary(*file) for file in files.items()]
        embedding = weights["source_embedding.weight"]
        check_vocabulary(vocabularies[0].sentencepiece, embedding)
        if len(vocabularies) > 1 or not spec.shared_embeddings:
            embedding = weights.get("target_embedding.weight", embedding)
            check_vocabulary(vocabularies[-1].sentencepiece, embedding)
        shortlist = _shortlist(folder, vocabularies[0], vocabularies[-1], weights)

        sides = [VocabularyFiles(sentencepiece=file) for file in files]
        manifest = Manifest(
            name=name,
            spec=spec,
            directions=(Direction(source=source, target=target),),
            search=_SEARCH,
            source_vocabulary=sides[0],
            target_vocabulary=sides[-1],
            origin=origin,
            licence=licence,
        )
        return write_bundle(destination, manifest, weights, files, shortlist)
    except ValidationError as error:
        faults = describe_faults(error)
        raise ModelError(f"cannot import {name}: it is not supported ({faults})") from None
    except ModelError as error:
        raise ModelError(f"cannot import {name}: {error}") from None


def _optional(folder: Path, pattern: str) -> Path | None:
    """The file that matches, or else the gzipped one."""
    found = sorted(folder.glob(pattern)) or sorted(folder.glob(f"{pattern}.gz"))
    if len(found) > 1:
        raise ModelError(f"it holds both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def _required(folder: Path, pattern: str) -> Path:
    if (path := _optional(folder, pattern)) is None:
        raise ModelError(f"it has no file named {pattern} or {pattern}.gz")
    return path


def _languages(model_file: Path) -> tuple[str, str]:
    """The pair in a name such as model.enpt.intgemm.alphas.bin, or else in its folder's."""
    for part in (model_file.name.split(".")[1], model_file.absolute().parent.name):
        if match := _PAIR.fullmatch(part) or _JOINED_PAIR.fullmatch(part):
            source, target = (re.sub("[-_][Hh]an", "-Han", code) for code in match.groups())
            return source, target
    raise ModelError("its languages are unknown: name the model's file as in model.en-pt.bin")


def _vocabulary_files(folder: Path) -> dict[str, bytes]:
    """One that both sides share, or the source's and then the target's."""
    if _optional(folder, "srcvocab*.spm") or _optional(folder, "trgvocab*.spm"):
        patterns = {"source.spm": "srcvocab*.spm", "target.spm": "trgvocab*.spm"}
    else:
        patterns = {"vocabulary.spm": "vocab*.spm"}
    return {name: read_unpacked(_required(folder, pattern)) for name, pattern in patterns.items()}


def _vocabulary(name: str, content: bytes) -> Vocabulary:
    try:
        return Vocabulary(content)
    except RuntimeError:
        raise ModelError(f"its {name} is damaged, or is not a SentencePiece model") from None


def _shortlist(
    folder: Path, source: Vocabulary, target: Vocabulary, weights: Weights
) -> NDArray[Any] | None:
    """The table that `Bundle.read_shortlist` describes."""
    if (path := _optional(folder, "lex*.bin")) is None:
        return None
    lexicon = read_lexical_shortlist(path)
    sources, targets = len(source.sentencepiece), len(target.sentencepiece)
    counts = np.diff(lexicon.offsets)
    if len(counts) > sources or lexicon.targets.max(initial=0) >= targets:
        raise ModelError(f"{path.name} was made for another vocabulary")
    embedding, bias = weights["source_embedding.weight"], weights.get("output.bias")
    check_shortlist(lexicon, source.sentencepiece, embedding, bias)
    if targets > 2**16 or counts.max(initial=0) > 1000:  # too large to be worth its memory
        return None

    # A token also allows its own spelling, so that names and placeholders can be copied.
    pieces = source.sentencepiece.id_to_piece(list(range(sources)))
    table = np.empty((sources, counts.max(initial=0) + 1), np.uint16)
    table[:] = np.array(target.sentencepiece.piece_to_id(pieces))[:, None]
    table[: len(counts)][np.arange(table.shape[1]) < counts[:, None]] = lexicon.targets
    return table
