"""Writes untrained files of the shape that an entry of Mozilla's registry describes."""

import gzip
import hashlib
import io
import string
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sentencepiece import SentencePieceTrainer
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

from benchmarks.marian_files import firefox_config, model_file, random_tensors, shortlist_file
from dragoman.pulling.firefox_registry import RegistryEntry

_ARCHITECTURES = {  # the width, the feed-forward width and the decoder's layers
    "tiny": (256, 1536, 2),
    "base-memory": (384, 1536, 4),
    "base": (512, 2048, 2),
}
_ENCODER_LAYERS = 6
_PIECES_STEP = 16_000  # every vocabulary has a multiple of it
_END = 0


class Shape(NamedTuple):
    architecture: str
    pieces: int  # in each vocabulary
    split: bool


def shape_of(entry: RegistryEntry) -> Shape:
    """Infer the vocabulary's size from the file's, in which each weight takes a byte."""
    width, hidden, layers = _ARCHITECTURES[entry.architecture]
    feed_forward = 2 * width * hidden
    body = _ENCODER_LAYERS * (4 * width**2 + feed_forward) + layers * (6 * width**2 + feed_forward)
    split, size = entry.files.src_vocab is not None, entry.files.model.uncompressed_size or 0
    steps = (size - body) / width / (1 + split) / _PIECES_STEP
    if abs(steps - round(steps)) > 0.15:
        raise SystemExit(f"{entry.name} has {size:,} bytes, which fits no known shape")
    return Shape(entry.architecture, round(steps) * _PIECES_STEP, split)


def write_stand_in(folder: Path, shape: Shape, letters: str) -> tuple[dict[str, Path], str]:
    """Return the gzipped files, by their fields in `RegistryFiles`, and the weights' hash."""
    width, hidden, layers = _ARCHITECTURES[shape.architecture]
    config = firefox_config([shape.pieces] * 2, split=shape.split)
    config |= {"dim-emb": width, "transformer-dim-ffn": hidden, "transformer-heads": 8}
    config |= {"enc-depth": _ENCODER_LAYERS, "dec-depth": layers}
    generator = np.random.default_rng(0)
    tensors = random_tensors(config, generator)
    tensors["decoder_ff_logit_out_b"][_END] = 100  # a pull refuses a model that never stops
    contents = {
        "model": model_file(config, tensors),
        "lexical_shortlist": shortlist_file(shape.pieces, shape.pieces, generator),
        **dict.fromkeys(("vocab", "src_vocab", "trg_vocab"), _vocabulary(shape.pieces, letters)),
    }
    folder.mkdir()
    for kind, content in contents.items():
        (folder / kind).write_bytes(gzip.compress(content, 0))
    return {kind: folder / kind for kind in contents}, hashlib.sha256(contents["model"]).hexdigest()


def _vocabulary(size: int, letters: str) -> bytes:
    """Give each letter a piece, fall back to bytes, and fill up with pieces that no text has."""
    trained = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([*letters.split(), string.printable]),
        model_writer=trained,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        byte_fallback=True,
        split_digits=True,
        eos_id=_END,
        unk_id=1,
        bos_id=-1,
        minloglevel=2,
    )
    model = ModelProto.FromString(trained.getvalue())
    for index in range(len(model.pieces), size):
        model.pieces.add(piece=f"<{index}>", score=-20)
    return bytes(model.SerializeToString())
