"""Writes a model of Mozilla's base-memory size, whose real weights cannot be had for benchmarks.

The weights are random, and the vocabulary and the shortlist are the real model's. Every translation
is the same 20 tokens with its end mark, so that any engine does the same work.
"""

import re
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from benchmarks.marian_files import Tensors, firefox_config, model_file, random_tensors

# Such a model copies no number or name, which Dragoman would retry. So it gets only these.
PLAIN_SENTENCE = re.compile(r"[A-Z][a-z ,'-]{50,}\.")

_WIDTH, _LAYERS = 384, 4
_SIZES = {
    "dim-emb": _WIDTH,
    "enc-depth": 6,
    "dec-depth": _LAYERS,
    "transformer-heads": 8,
    "transformer-dim-ffn": 1536,
}
_OUTPUT = range(10, 29)  # among the commonest tokens, which every shortlist has
_END = 0


def write_base_memory(real: Path, folder: Path) -> None:
    shutil.copytree(real, folder)
    (model,), (vocabulary,) = folder.glob("model.*.bin"), folder.glob("vocab.*.spm")
    size = len(SentencePieceProcessor(model_file=str(vocabulary)))
    config = firefox_config([size, size]) | _SIZES
    tensors = random_tensors(config, np.random.default_rng(0))
    _force_output(tensors)
    model.write_bytes(model_file(config, tensors))


def _force_output(tensors: Tensors) -> None:
    """The last layer gets one unit for each token of the output, which writes the next token."""
    for name, values in tensors.items():  # the decoder's layers run, but change little
        if name.startswith("decoder") and name.endswith(("_Wo", "_W2", "_rnn_W", "_bo", "_b2")):
            values *= 0.01
    embeddings, last = tensors["Wemb"], f"decoder_l{_LAYERS}_ffn"
    tensors[f"{last}_b2"][:] = 40 * embeddings[_OUTPUT[0]]  # unless a unit says otherwise
    for unit, (token, following) in enumerate(pairwise([*_OUTPUT, _END])):
        tensors[f"{last}_W1"][unit] = embeddings[token]
        tensors[f"{last}_b1"][unit] = -6
        tensors[f"{last}_W2"][:, unit] = 20 * embeddings[following]
