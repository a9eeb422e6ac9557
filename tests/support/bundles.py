"""Tiny bundles with random weights. They write nonsense, but quickly and always the same."""

import io
import string
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from dragoman.models.bundle import Bundle, write_bundle
from dragoman.models.manifest import Direction, Manifest, SearchDefaults, VocabularyFiles
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import Weights, random_weights

VOCABULARY_SIZE = 160
PAD_ID, END_ID, UNKNOWN_ID = 0, 1, 2

ENGLISH = (
    "The house is wonderful.",
    "My brother bought it on Friday.",
    "A quick brown fox jumps over the lazy dog!",
    "Where is the nearest station, and when does the next train leave?",
    "We planted 12 apple trees behind the old school in 1987.",
    "Please close the window before you go to bed.",
    "It costs 3.45 or 60, but I don't know why (yet).",
    "translate English to German: French; Romanian",
    "Hello, good morning - and thank you very much.",
)
GERMAN = (
    "Das Haus ist wunderbar.",
    "Mein Bruder hat es am Freitag gekauft.",
    "Zwölf Jäger laufen quer über die große Wiese.",
    "Wo ist der nächste Bahnhof, und wann fährt der Zug?",
    "Bitte schließe das Fenster, bevor du schlafen gehst.",
    "Vielen Dank und guten Morgen, liebe Nachbarn!",
)
_MORE_TO_SPELL = (
    string.ascii_letters + '$%/"[]',
    "The small green cat often runs near a white table, and the dog works.",
    "A dog runs, the white cat works near, small house table green often",
    "Él, tú y él. 好的名字",
)


@cache
def tiny_sentencepiece(
    lines: tuple[str, ...] = ENGLISH + GERMAN, size: int = VOCABULARY_SIZE
) -> bytes:
    """A SentencePiece model of exactly `size` pieces, with T5's special ids."""
    return _trained_pieces(lines, vocab_size=size)


@cache
def byte_fallback_sentencepiece() -> bytes:
    """A small vocabulary with byte fallback and split digits, as Mozilla's current ones have."""
    lines = 2 * (*ENGLISH, *GERMAN, *_MORE_TO_SPELL)
    return _trained_pieces(
        lines, vocab_size=800, hard_vocab_limit=False, byte_fallback=True, split_digits=True
    )


def _trained_pieces(lines: tuple[str, ...], **settings: Any) -> bytes:
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        character_coverage=1.0,
        pad_id=PAD_ID,
        eos_id=END_ID,
        unk_id=UNKNOWN_ID,
        bos_id=-1,
        num_threads=1,
        minloglevel=2,
        **settings,
    )
    return model.getvalue()


def tiny_spec(**overrides: Any) -> ModelSpec:
    """The paper's architecture, very small."""
    sizes = {"d_model": 32, "d_ff": 64, "heads": 2, "d_k": 16, "d_v": 16}
    layers = {"encoder_layers": 2, "decoder_layers": 2}
    rows = {"source_vocabulary_size": VOCABULARY_SIZE, "target_vocabulary_size": VOCABULARY_SIZE}
    ids = {"pad_id": PAD_ID, "start_id": PAD_ID, "end_id": END_ID, "unknown_id": UNKNOWN_ID}
    return ModelSpec(**(sizes | layers | rows | ids | overrides))


def tiny_bundle(
    path: Path,
    *,
    name: str = "tiny",
    pairs: Sequence[str] = ("en-de",),
    seed: int = 0,
    weights: Weights | None = None,
    search: SearchDefaults | None = None,
    task: str = "translation",
    vocabulary: bytes | None = None,
    **spec_overrides: Any,
) -> Bundle:
    """Write a bundle at `path`. Keywords other than those named here go to its `ModelSpec`."""
    vocabulary = vocabulary or tiny_sentencepiece()
    size = len(SentencePieceProcessor(model_proto=vocabulary))
    spec = tiny_spec(
        **{"source_vocabulary_size": size, "target_vocabulary_size": size} | spec_overrides
    )
    files = VocabularyFiles(sentencepiece="vocabulary.spm")
    manifest = Manifest(
        name=name,
        task=task,
        spec=spec,
        directions=[Direction(source=s, target=t) for s, t in (p.split("-") for p in pairs)],
        search=search or SearchDefaults(),
        source_vocabulary=files,
        target_vocabulary=files,
    )
    tokenizer = {files.sentencepiece: vocabulary}
    return write_bundle(path, manifest, weights or random_weights(spec, seed), tokenizer)


def parrot_bundle(path: Path, piece: str = "▁the", **options: Any) -> Bundle:
    """A bundle that translates every sentence as one fixed word, and then stops.

    Random weights seldom stop, which sends the text layer into all its retries.
    """
    spec = tiny_spec(tied_output=False)
    weights = {name: 0 * tensor for name, tensor in random_weights(spec).items()}
    for name in weights:
        if name.endswith("norm.weight"):
            weights[name] += 1
    # With every sublayer silent, the output depends on the last token alone.
    word = SentencePieceProcessor(model_proto=tiny_sentencepiece()).piece_to_id(piece)
    assert word != UNKNOWN_ID, f"{piece} is not in the tiny vocabulary"
    weights["source_embedding.weight"][:, 1] = 10
    weights["source_embedding.weight"][spec.start_id, :2] = (10, 0)
    weights["output.weight"][word, 0] = 5
    weights["output.weight"][spec.end_id, 1] = 5
    return tiny_bundle(path, weights=weights, tied_output=False, **options)
